// The stage, which shows all the views of a character side by side.

import { byId, dot, make, makeSvg, segments } from "./dom.js";
import {
  boxAround, fittingZoom, outlinePath, paint, partColor, pictureOf, pixelsFrom, pixelsOf, placeOf, shaded, tokensShown,
} from "./pixels.js";
import { change, on, state } from "./state.js";

const stage = byId("stage");
const views = byId("views");

// These lengths are in pixels of the page.
const MARGIN = 12;
const GAP = 10;
const CAPTION = 20;
const SMALLEST_VIEW = 120; // The stage scrolls rather than show a view that is too small to point in.
const LARGEST_VIEW = 6000;
const LARGEST_ZOOM = 24;
const DIMMED = 0.55; // The opacity of what lies outside the spotlight.

let tiles = []; // For each drawing: its elements, and the box of it that they show.
let magnified = 1;

// A sheet may have thousands of cells, so only the tiles in sight are painted.
const inSight = new Set();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const tile = tiles[target.dataset.number];
    if (tile?.figure !== target) continue;
    if (isIntersecting) {
      inSight.add(tile);
      paintTile(tile);
    } else {
      inSight.delete(tile);
    }
  }
}, { root: stage, rootMargin: "100px" });

/** The names without the words that they all begin with: "front" and "back" for `elf_front` and `elf_back`. */
function shortNames(drawings) {
  let start = drawings.length > 1 ? drawings[0].name.match(/^.*[-_. ]/)?.[0] ?? "" : "";
  while (!drawings.every(({ name }) => name.startsWith(start))) start = start.replace(/[^-_. ]*[-_. ]$/, "");
  return drawings.map(({ name }) => name.slice(start.length));
}

function makeTile(drawing, box, caption) {
  const canvas = make("canvas");
  const lines = makeSvg("svg", { viewBox: `${box.left} ${box.top} ${box.width} ${box.height}` });
  const style = { "--across": box.width, "--down": box.height };
  const figure = make(
    "figure",
    { "data-number": drawing.number, "data-name": drawing.name, style },
    canvas,
    lines,
    make("figcaption", { title: drawing.name }, caption),
  );
  return { number: drawing.number, box, figure, canvas, lines };
}

function makeTiles() {
  const { drawings } = state.view;
  const sizeOf = (drawing) => `${drawing.width}x${drawing.height}`;
  const boxes = new Map();
  for (const size of new Set(drawings.map(sizeOf))) {
    boxes.set(size, boxAround(drawings.filter((drawing) => sizeOf(drawing) === size)));
  }
  const captions = shortNames(drawings);
  const made = drawings.map((drawing) => makeTile(drawing, boxes.get(sizeOf(drawing)), captions[drawing.number]));

  // A correction changes no tile's shape. Keeping the tiles then spares a flicker, and a stroke that has begun.
  const shapeOf = (tile) => `${tile.figure.dataset.name} ${Object.values(tile.box)}`;
  if (made.map(shapeOf).join() === tiles.map(shapeOf).join()) return;
  watcher.disconnect();
  inSight.clear();
  tiles = made;
  views.replaceChildren(...tiles.map((tile) => tile.figure));
  for (const tile of tiles) watcher.observe(tile.figure);
  layOut();
  showActive();
}

/** Choose the number of columns that lets the views be largest. */
function layOut() {
  if (!tiles.length) return;
  const width = Math.max(...tiles.map((tile) => tile.box.width));
  const height = Math.max(...tiles.map((tile) => tile.box.height));
  function zoomFor(columns, rows) {
    const roomWidth = (stage.offsetWidth - 2 * MARGIN + GAP) / columns - GAP;
    const roomHeight = (stage.offsetHeight - 2 * MARGIN + GAP) / rows - GAP - CAPTION;
    return fittingZoom(width, height, roomWidth, roomHeight);
  }
  const leastZoom = Math.min(zoomFor(1, 1), Math.ceil(SMALLEST_VIEW / Math.max(width, height)));
  let best = { columns: tiles.length, zoom: leastZoom };
  for (let rows = 1; rows <= tiles.length; rows++) {
    const columns = Math.ceil(tiles.length / rows);
    const zoom = Math.min(zoomFor(columns, rows), LARGEST_ZOOM);
    if (zoom > best.zoom) best = { columns, zoom };
  }
  const zoom = Math.min(best.zoom * magnified, LARGEST_VIEW / Math.max(width, height));
  views.style.setProperty("--zoom", `${zoom}px`);
  views.style.setProperty("--row", `${best.columns * (width * zoom + GAP)}px`);
}

function colorOf(token, drawing) {
  return state.mode === "roles" ? state.vocabulary.roles[token.role] : partColor(token.part, drawing.tokens);
}

function freshPicture(drawing) {
  if (state.mode === "roles") return pictureOf(drawing, (token) => colorOf(token, drawing));
  if (state.mode === "parts") return pictureOf(drawing, (token) => shaded(colorOf(token, drawing), token.role));
  const tried = state.tried?.[drawing.number];
  return tried ? new ImageData(tried.data.slice(), tried.width) : pictureOf(drawing);
}

/** The pixels that stand out in this drawing, or null if all of it is shown alike. */
function spotlightOn(drawing) {
  const { tokens, finding } = state.lit ?? {};
  if (tokens) return pixelsOf(drawing, (token) => tokens.has(token.name));
  if (finding?.drawing != null && finding.pixels.length) {
    return pixelsFrom(drawing, finding.drawing === drawing.number ? finding.pixels : []);
  }
  return state.selection ? state.selected[drawing.number] ?? new Set() : null;
}

function paintTile(tile) {
  const drawing = state.view.drawings[tile.number];
  const picture = freshPicture(drawing);
  tile.spotlight = spotlightOn(drawing);
  for (let place = 0; tile.spotlight && place < drawing.map.length; place++) {
    if (!tile.spotlight.has(place)) picture.data[4 * place + 3] *= DIMMED;
  }
  paint(tile.canvas, picture, tile.box);
  drawLines(tile);
}

function drawLines(tile) {
  const drawing = state.view.drawings[tile.number];
  const outlines = [["spotlight", tile.spotlight ?? new Set()]];
  for (const finding of state.view.findings) {
    if (finding.drawing === tile.number && !finding.accepted) {
      outlines.push([finding.severity, pixelsFrom(drawing, finding.pixels)]);
    }
  }
  if (state.cursor?.drawing === tile.number) {
    outlines.push(["hovered", state.hovered]);
    if (state.cursor.isByKeys) outlines.push(["cursor", new Set([placeOf(drawing, state.cursor.point)])]);
  }
  tile.lines.replaceChildren();
  for (const [kind, pixels] of outlines.filter(([, pixels]) => pixels.size)) {
    const d = outlinePath(drawing, pixels);
    tile.lines.append(makeSvg("path", { d, class: "halo" }), makeSvg("path", { d, class: kind }));
  }
}

function showActive() {
  views.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const figure = tiles[state.active]?.figure;
  figure?.setAttribute("aria-current", "true");
  const isUnderMouse = state.cursor?.drawing === state.active && !state.cursor.isByKeys;
  if (!isUnderMouse) figure?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function drawLegend() {
  const entries = new Map();
  for (const drawing of state.mode === "colours" ? [] : state.view?.drawings ?? []) {
    for (const token of tokensShown([drawing])) {
      entries.set(state.mode === "roles" ? token.role : token.part ?? "unnamed", colorOf(token, drawing));
    }
  }
  // The buttons below the stage have the colours of the named parts.
  const shown = [...entries].filter(([label]) => state.mode === "roles" || label === "unnamed");
  byId("legend").replaceChildren(...shown.map(([label, color]) => make("span", {}, dot(color), label)));
}

function drawNotices() {
  const { broken, drawings, swatches } = state.view;
  byId("broken").hidden = !(broken && drawings.length);
  views.hidden = !drawings.length;
  byId("empty").hidden = drawings.length > 0;
  byId("empty").replaceChildren(
    make("div", { class: "swatches" }, ...swatches.map(dot)),
    make("p", {}, broken ? "This cannot be shown. Its findings say why." : "This file has no sprite."),
  );
}

/** The pixel of a drawing at which the mouse is. It may lie off the canvas. */
export function pointOfEvent(event, number) {
  const { box, canvas } = tiles[number];
  const { left, top, width } = canvas.getBoundingClientRect();
  const zoom = width / box.width;
  return {
    x: box.left + Math.floor((event.clientX - left) / zoom),
    y: box.top + Math.floor((event.clientY - top) / zoom),
  };
}

export const shownBox = (number) => tiles[number].box;

export function magnify(factor) {
  magnified = Math.min(16, Math.max(1, magnified * factor));
  layOut();
  tiles[state.active]?.figure.scrollIntoView({ block: "center", inline: "center" });
}

const MODES = { colours: "Colours", parts: "Parts", roles: "Roles" };
byId("modes").append(...segments(MODES, state.mode, (mode) => change("mode", { mode })));

const BACKDROPS = { dark: "", grey: "", light: "" };
byId("backdrops").append(...segments(BACKDROPS, "grey", (shade) => (document.body.dataset.backdrop = shade)));
for (const button of byId("backdrops").children) button.ariaLabel = button.title = `A ${button.value} backdrop`;

new ResizeObserver(layOut).observe(stage, { box: "border-box" });
on("name", () => magnify(0));
on("view facts", drawNotices);
on("view", makeTiles);
on("active", showActive);
on("view mode", drawLegend);
on("view facts mode tried lit selected", () => inSight.forEach(paintTile));
on("hovered", () => inSight.forEach(drawLines));
