// The large picture, and pointing at it.

import { ask, oneAtATime } from "./api.js";
import { ARROWS, byId, dot, make } from "./dom.js";
import { closeMenu, isMenuOpen, openMenu, partChoices, segments } from "./menu.js";
import { fittingZoom, paint, partColor, pixelsOf, pointOfToken, shaded, tokenAt, tokensShown } from "./pixels.js";
import { change, currentClip, currentDrawing, edit, ofView, on, state } from "./state.js";

const [stage, board, picture, overlay] = ["stage", "board", "picture", "overlay"].map(byId);
const EXTENTS = { pixels: "Pixels", piece: "Piece", token: "Whole colour", ramp: "Whole ramp" };
const PADDING = 88;
const LARGEST_ZOOM = 40;
const LARGEST_SIDE = 6000;

let zoom = 1;
let magnified = 1;
let extent = "piece";
let cursor = null; // The pixel under the mouse, or where the arrow keys have led.
let chosen = []; // The pixels that a click or a stroke has passed over.
let considered = ""; // The part that is about to be chosen in the menu.
let preview = { pixels: new Set(), points: [] }; // What the server says would be taken, and a point in each piece.
let isStroking = false;
let isByKeys = false;

function colorOf(token) {
  if (state.mode === "roles") return state.vocabulary.roles[token.role];
  return state.mode === "parts" ? partColor(token.part, currentDrawing().tokens) : token.color;
}

function draw() {
  const drawing = currentDrawing();
  board.hidden = !drawing;
  if (!drawing) return;
  const frames = currentClip().plays ? currentClip().frames.map((one) => state.view.drawings[one.drawing]) : [drawing];
  const [width, height] = ["width", "height"].map((side) => Math.max(...frames.map((one) => one[side])));
  const fitting = fittingZoom(width, height, stage.offsetWidth - PADDING / 2, stage.offsetHeight - PADDING);
  zoom = Math.min(Math.min(fitting, LARGEST_ZOOM) * magnified, LARGEST_SIDE / Math.max(width, height));
  board.style.width = `${drawing.width * zoom}px`;
  board.style.height = `${drawing.height * zoom}px`;
  paint(picture, drawing, state.mode === "parts" ? (token) => shaded(colorOf(token), token.role) : colorOf);
  drawOverlay();
}

function editsFor(points, part) {
  if (extent === "pixels") return [{ op: "paint", places: points.map(({ x, y }) => [x, y]), part }];
  return points.map(({ x, y }) => ({ op: "piece", x, y, part, extent }));
}

/** The server works the pixels out with the code that will make the edit, so the two cannot differ. */
const updatePreview = oneAtATime(async () => {
  const drawing = currentDrawing();
  const [asked, part] = [chosen, considered];
  const points = (asked.length ? asked : [cursor]).filter((point) => point && drawing && tokenAt(drawing, point));
  const fields = () => ({ ...ofView(), drawing: drawing.number, edits: editsFor(points, part) });
  const answer = points.length ? await ask("preview", fields()).catch(() => null) : null;
  preview = {
    pixels: new Set(answer?.pixels.map(([x, y]) => y * drawing.width + x)),
    points: answer?.needed.map((index) => points[index]) ?? points,
    chosen: asked,
    part,
  };
  drawOverlay();
});

function drawOverlay() {
  const drawing = currentDrawing();
  if (!drawing) return;
  const cell = zoom * devicePixelRatio;
  [overlay.width, overlay.height] = [drawing.width * cell, drawing.height * cell];
  const pen = overlay.getContext("2d");
  const corner = (at) => [(at % drawing.width) * cell, Math.floor(at / drawing.width) * cell];

  function outline(pixels, color) {
    const edges = new Path2D();
    for (const at of pixels) {
      const [x, y] = corner(at);
      const column = at % drawing.width;
      if (!pixels.has(at - drawing.width)) edges.rect(x, y, cell, 0);
      if (!pixels.has(at + drawing.width)) edges.rect(x, y + cell, cell, 0);
      if (column === 0 || !pixels.has(at - 1)) edges.rect(x, y, 0, cell);
      if (column === drawing.width - 1 || !pixels.has(at + 1)) edges.rect(x + cell, y, 0, cell);
    }
    for (const [ink, width] of [["#120f18", 4], [color, 2]]) {
      Object.assign(pen, { strokeStyle: ink, lineWidth: width * devicePixelRatio, lineJoin: "round" });
      pen.stroke(edges);
    }
  }

  function spotlight(pixels, color) {
    pen.fillStyle = "#2a263666";
    for (const at of pixelsOf(drawing, () => true)) if (!pixels.has(at)) pen.fillRect(...corner(at), cell, cell);
    outline(pixels, color);
  }

  const placesOf = (finding) => new Set(finding.pixels
    .filter(([x, y]) => x >= 0 && y >= 0 && x < drawing.width && y < drawing.height)
    .map(([x, y]) => y * drawing.width + x));
  const findings = state.view.findings.filter((one) => one.drawing === drawing.number && one.pixels.length);
  if (chosen.length) spotlight(preview.pixels, "#fff");
  else if (state.lit?.tokens) spotlight(pixelsOf(drawing, (token) => state.lit.tokens.has(token.name)), "#fff");
  else if (findings.includes(state.lit?.finding)) spotlight(placesOf(state.lit.finding), "#fff");
  else if (cursor) outline(preview.pixels, "#fff");
  for (const finding of findings) outline(placesOf(finding), finding.error ? "#ff6b7d" : "#ffc15e");
  if (cursor && isByKeys) outline(new Set([cursor.y * drawing.width + cursor.x]), "#7fe6f0");
  describeCursor(drawing);
}

function describeCursor(drawing) {
  const token = cursor && tokenAt(drawing, cursor);
  const hint = "Click a piece to say what it is";
  const words = token
    ? [dot(token.color), make("b", {}, token.name), `${token.role.replace("none", "")} at ${cursor.x}, ${cursor.y}`]
    : [hint];
  const line = byId("pointed");
  if (token || line.textContent !== hint) line.replaceChildren(...words);
}

function drawLegend() {
  const drawing = currentDrawing();
  const tokens = drawing && state.mode !== "colours" ? tokensShown([drawing]) : [];
  const labelOf = (token) => (state.mode === "roles" ? token.role : token.part ?? "unnamed");
  const entries = new Map(tokens.map((token) => [labelOf(token), colorOf(token)]));
  byId("legend").replaceChildren(...[...entries].map(([label, color]) => make("span", {}, dot(color), label)));
}

function drawNotices() {
  const { broken, drawings, swatches } = state.view;
  byId("broken").hidden = !(broken && drawings.length);
  byId("broken").textContent = "This file has an error now. Here is the last picture that could be drawn.";
  byId("empty").hidden = drawings.length > 0;
  byId("empty").replaceChildren(
    make("div", { class: "swatches" }, ...swatches.map(dot)),
    make("p", {}, broken ? "This file cannot be shown. Its findings say why." : "This file has no sprite."),
  );
}

/** Go on to the largest ramp that has no name yet, so that each further part takes one click. */
function askNext(skipped = []) {
  const drawing = currentDrawing();
  const unnamed = tokensShown([drawing]).filter((token) => isUnnamed(token) && !skipped.includes(token.base));
  const areaOf = ({ base }) => pixelsOf(drawing, (token) => token.base === base).size;
  const [next] = unnamed.map((token) => [token, areaOf(token)]).sort((a, b) => b[1] - a[1])[0] ?? [];
  if (!next || isMenuOpen() || isStroking) return;
  [chosen, extent] = [[pointOfToken(drawing, next)], "ramp"];
  askWhat("And this is", [...skipped, next.base]);
}

const isUnnamed = (token) => !token.part && token.role !== "anchor" && token.role !== "boundary";

function askWhat(title = "This is", asked = []) {
  const [drawing, points, shown] = [currentDrawing(), chosen, ofView()];
  if (!points.length) return;
  const { left, top } = board.getBoundingClientRect();
  const columns = [...points.map(({ x }) => x), ...[...preview.pixels].map((at) => at % drawing.width)];
  const y = top + points.at(-1).y * zoom;
  const box = {
    left: left + columns.reduce((a, b) => Math.min(a, b)) * zoom,
    right: left + (columns.reduce((a, b) => Math.max(a, b)) + 1) * zoom,
    top: y,
    bottom: y + zoom,
  };
  const widen = (value) => {
    extent = value;
    updatePreview();
  };
  const consider = (part) => {
    considered = part;
    updatePreview();
  };
  const token = tokenAt(drawing, points[0]);
  const name = async (part) => {
    const isPreviewed = preview.chosen === points && preview.part === part;
    const needed = isPreviewed && extent !== "pixels" ? preview.points : points;
    const isSaved = await edit(editsFor(needed, part), drawing, shown);
    if (isSaved && isUnnamed(token) && state.name === shown.name) askNext(asked.slice(0, -1));
  };
  const skip = () => {
    closeMenu();
    askNext(asked);
  };
  const children = [
    asked.length > 0 && make("button", { class: "quiet skip", onclick: skip }, "Skip"),
    make("div", { class: "segments", role: "group", "aria-label": "How much" }, ...segments(EXTENTS, extent, widen)),
    ...partChoices(drawing.tokens, token.part, name, consider),
  ];
  openMenu(title, box, children.filter(Boolean), () => {
    [chosen, extent, considered] = [[], "piece", ""];
    updatePreview();
  });
  updatePreview();
}

function gather(point) {
  const drawing = currentDrawing();
  const isNew = !chosen.some(({ x, y }) => x === point.x && y === point.y);
  if (tokenAt(drawing, point) && isNew) chosen = [...chosen, point];
}

/** A quick stroke skips pixels. It passes over outlines, unless it began on one. */
function gatherAlong(from, to) {
  const drawing = currentDrawing();
  const takesOutlines = chosen.length > 0 && tokenAt(drawing, chosen[0]).part === "outline";
  const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
  for (let step = 1; step <= steps; step++) {
    const [x, y] = ["x", "y"].map((axis) => Math.round(from[axis] + ((to[axis] - from[axis]) * step) / steps));
    if (takesOutlines || tokenAt(drawing, { x, y })?.part !== "outline") gather({ x, y });
  }
}

function pointOfEvent(event) {
  const { left, top } = board.getBoundingClientRect();
  return { x: Math.floor((event.clientX - left) / zoom), y: Math.floor((event.clientY - top) / zoom) };
}

function pause() {
  if (state.playing) change("frame", { playing: false });
}

board.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  closeMenu();
  pause();
  board.setPointerCapture(event.pointerId);
  [isStroking, isByKeys, chosen, cursor] = [true, false, [], pointOfEvent(event)];
  gather(cursor);
  updatePreview();
});
board.addEventListener("pointermove", (event) => {
  const point = pointOfEvent(event);
  if (isMenuOpen() || (point.x === cursor?.x && point.y === cursor?.y)) return;
  const from = cursor ?? point;
  [cursor, isByKeys] = [point, false];
  if (isStroking) gatherAlong(from, point);
  updatePreview();
});
board.addEventListener("click", () => {
  isStroking = false;
  askWhat();
});
board.addEventListener("pointercancel", () => ([isStroking, chosen] = [false, []]));
board.addEventListener("pointerleave", () => {
  if (!isByKeys) cursor = null;
  drawOverlay();
});
board.addEventListener("blur", () => {
  if (!isMenuOpen()) cursor = null;
  drawOverlay();
});
board.addEventListener("keydown", (event) => {
  const { width, height } = currentDrawing();
  const step = ARROWS[event.key];
  if (!step && event.key !== "Enter") return;
  event.preventDefault();
  pause();
  isByKeys = true;
  const { x, y } = cursor ?? { x: width >> 1, y: height >> 1 };
  const [dx, dy] = step ?? [0, 0];
  cursor = { x: Math.min(width - 1, Math.max(0, x + dx)), y: Math.min(height - 1, Math.max(0, y + dy)) };
  if (!step) {
    gather(cursor);
    askWhat();
  }
  updatePreview();
});

/** Name the piece under the cursor, with no menu. */
export function nameAtCursor(part) {
  const drawing = currentDrawing();
  if (state.view?.name !== state.name || !drawing || !cursor) return;
  if (tokenAt(drawing, cursor)) edit(editsFor([cursor], part), drawing);
}

export function magnify(factor) {
  magnified = Math.min(16, Math.max(1, magnified * factor));
  draw();
}

const MODES = { colours: "Colours", roles: "Roles", parts: "Parts" };
byId("modes").append(...segments(MODES, state.mode, (mode) => change("mode", { mode })));

const BACKDROPS = { dark: "", grey: "", light: "" };
byId("backdrops").append(...segments(BACKDROPS, "grey", (shade) => (document.body.dataset.backdrop = shade)));
for (const button of byId("backdrops").children) button.ariaLabel = button.title = `A ${button.value} backdrop`;

new ResizeObserver(draw).observe(stage, { box: "border-box" });
on("name", () => (magnified = 1));
on("view", closeMenu);
on("view clip frame mode", draw);
on("view clip frame mode", drawLegend);
on("view facts", drawNotices);
on("view clip frame", () => (cursor || chosen.length) && updatePreview());
on("facts lit", drawOverlay);
