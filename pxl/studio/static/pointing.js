// Choosing pixels on the stage: pieces by a click or a stroke, and any others with the brush.

import { ask, oneAtATime } from "./api.js";
import { ARROWS, byId, dot, make, segments } from "./dom.js";
import { isInside, pixelsFrom, placeOf, pointOf, rampOf, tokenAt } from "./pixels.js";
import { editsFor, isOfPixels, select, spread } from "./selection.js";
import { pointOfEvent, shownBox } from "./stage.js";
import { activate, activeDrawing, change, ofView, on, state } from "./state.js";

const views = byId("views");
const brushSize = byId("brush-size");
const RIGHT_BUTTON = 2;

let stroke = null; // { drawing, places, firstToken, erases, spreads }, while a button is held.

const hasBrush = () => state.tool === "brush";

/** The pixels that the tool covers at this point. */
function pointsUnder(drawing, { x, y }) {
  const size = hasBrush() ? Number(brushSize.value) : 1;
  const back = Math.floor((size - 1) / 2);
  const points = [];
  for (let down = 0; down < size; down++) {
    for (let across = 0; across < size; across++) points.push({ x: x - back + across, y: y - back + down });
  }
  return points.filter((point) => isInside(drawing, point));
}

/** With `adds`, the stroke goes on from what is chosen in this drawing already. */
function beginStroke(drawing, adds, erases) {
  const { selection } = state;
  const goesOn = adds && selection?.drawing === drawing.number && !selection.question
    && (selection.extent === "pixels") === hasBrush();
  const places = new Set(goesOn ? selection.points.map((point) => placeOf(drawing, point)) : []);
  if (!goesOn) state.selected = [];
  // A few brushed pixels look like too many others, so they spread to other views only when asked to.
  const spreads = goesOn ? selection.spreads ?? true : !hasBrush();
  stroke = { drawing, places, erases, spreads, firstToken: null };
}

/** The brush keeps to the ramp that it first touched, so that a cut needs no care at the piece's edges. */
function takes(token) {
  if (hasBrush()) return rampOf(token) === rampOf(stroke.firstToken);
  return token.part !== "outline" || stroke.firstToken.part === "outline";
}

function touch(center) {
  const { drawing, places } = stroke;
  stroke.firstToken ??= tokenAt(drawing, center);
  for (const point of pointsUnder(drawing, center)) {
    const token = tokenAt(drawing, point);
    if (stroke.erases) places.delete(placeOf(drawing, point));
    else if (token && stroke.firstToken && takes(token)) places.add(placeOf(drawing, point));
  }
}

/** A quick stroke skips pixels, so those between two points are touched too. */
function touchAlong(from, to) {
  const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
  for (let step = 1; step <= steps; step++) {
    const share = step / steps;
    touch({ x: Math.round(from.x + (to.x - from.x) * share), y: Math.round(from.y + (to.y - from.y) * share) });
  }
}

function showStroke(isGrowing) {
  const { drawing, places, spreads } = stroke;
  const points = [...places].map((place) => pointOf(drawing, place));
  const extent = hasBrush() ? "pixels" : "piece";
  select(points.length ? { drawing: drawing.number, points, extent, spreads, isGrowing } : null);
  if (!isGrowing) stroke = null;
}

function moveCursor(cursor) {
  const drawing = state.view.drawings[cursor?.drawing];
  const isOnSamePiece = cursor?.drawing === state.cursor?.drawing && drawing && isInside(drawing, cursor.point)
    && state.hovered.has(placeOf(drawing, cursor.point));
  if (drawing && hasBrush()) {
    const hovered = new Set(pointsUnder(drawing, cursor.point).map((point) => placeOf(drawing, point)));
    change("hovered", { cursor, hovered });
  } else {
    change("hovered", { cursor, hovered: isOnSamePiece ? state.hovered : new Set() });
    findHovered();
  }
}

const findHovered = oneAtATime(async () => {
  const { cursor, view } = state;
  const drawing = view.drawings[cursor?.drawing];
  if (!drawing || stroke || hasBrush() || !tokenAt(drawing, cursor.point)) return;
  const edits = editsFor({ points: [cursor.point], extent: "piece" });
  const answer = await ask("preview", { ...ofView(), drawing: drawing.number, edits }).catch(() => null);
  if (answer && cursor === state.cursor) change("hovered", { hovered: pixelsFrom(drawing, answer.pixels) });
});

function describeCursor() {
  const { cursor } = state;
  const token = cursor && tokenAt(state.view.drawings[cursor.drawing], cursor.point);
  const words = token ? [dot(token.color), make("b", {}, token.name), `at ${cursor.point.x}, ${cursor.point.y}`] : [];
  byId("pointed").replaceChildren(...words);
}

function cursorOfEvent(event) {
  const number = stroke?.drawing.number ?? event.target.closest("figure")?.dataset.number;
  if (number === undefined) return null;
  return { drawing: Number(number), point: pointOfEvent(event, number), isByKeys: false };
}

views.addEventListener("pointerdown", (event) => {
  const erases = hasBrush() && (event.button === RIGHT_BUTTON || event.altKey);
  const cursor = cursorOfEvent(event);
  if (!cursor || (event.button !== 0 && !erases)) return;
  const erasesInOtherView = erases && isOfPixels(state.selection) && cursor.drawing !== state.selection.drawing;
  if (erasesInOtherView) return spread(false);
  views.setPointerCapture(event.pointerId);
  moveCursor(cursor);
  activate(cursor.drawing);
  beginStroke(activeDrawing(), hasBrush() || event.shiftKey, erases);
  touch(cursor.point);
  showStroke(true);
});
views.addEventListener("pointermove", (event) => {
  const last = state.cursor;
  const cursor = cursorOfEvent(event);
  if (JSON.stringify(cursor) === JSON.stringify(last)) return;
  moveCursor(cursor);
  if (!stroke) return;
  touchAlong(last?.point ?? cursor.point, cursor.point);
  showStroke(true);
});
for (const end of ["pointerup", "pointercancel"]) {
  views.addEventListener(end, () => stroke && showStroke(false));
}
views.addEventListener("pointerleave", () => state.cursor && moveCursor(null));
views.addEventListener("blur", () => state.cursor?.isByKeys && moveCursor(null));
views.addEventListener("contextmenu", (event) => hasBrush() && event.preventDefault());

function moveByKey([across, down]) {
  const { left, top, width, height } = shownBox(state.active);
  const middle = { x: left + Math.floor(width / 2), y: top + Math.floor(height / 2) };
  const { x, y } = state.cursor?.point ?? middle;
  const point = {
    x: Math.min(left + width - 1, Math.max(left, x + across)),
    y: Math.min(top + height - 1, Math.max(top, y + down)),
  };
  moveCursor({ drawing: state.active, point, isByKeys: true });
}

views.addEventListener("keydown", (event) => {
  if (ARROWS[event.key]) {
    moveByKey(ARROWS[event.key]);
  } else if (event.key === "Enter" && state.cursor?.isByKeys) {
    beginStroke(activeDrawing(), hasBrush() || event.shiftKey, false);
    touch(state.cursor.point);
    showStroke(false);
  } else {
    return;
  }
  event.preventDefault();
  event.stopPropagation();
});

byId("tools").append(...segments({ piece: "Piece", brush: "Brush" }, state.tool, (tool) => change("tool", { tool })));
on("tool", () => {
  brushSize.hidden = !hasBrush();
  if (state.view) moveCursor(state.cursor);
});
on("name", () => (stroke = null));
on("view hovered", describeCursor);
on("active", () => state.cursor?.isByKeys && moveByKey([0, 0]));
