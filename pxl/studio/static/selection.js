// What is about to be named, and the pixels of every view that naming it will change.

import { ask, oneAtATime } from "./api.js";
import { pixelsFrom, pixelsOf, placeOf, rampOf, tokenAt } from "./pixels.js";
import { activate, change, ofView, on, state } from "./state.js";

const MOST_VIEWS_SEARCHED = 64; // Finding a piece in more would hold up the answer.

/** Whether the server finds the pixels. A whole token or ramp is the same in every view. */
export const isOfPixels = (selection) => selection?.extent === "piece" || selection?.extent === "pixels";

/** An `extent` is "pixels", "piece", "token" or "ramp". */
export function editsFor({ points, extent }, part = "") {
  if (extent === "pixels") return [{ op: "paint", places: points.map(({ x, y }) => [x, y]), part }];
  return points.map(({ x, y }) => ({ op: "piece", x, y, part, extent }));
}

export function tokensOf(selection) {
  return selection.points.map((point) => tokenAt(state.view.drawings[selection.drawing], point));
}

export function select(selection) {
  if (selection) activate(selection.drawing);
  change("selection", { selection });
}

/** Choose whether the selection also takes the same pixels in the other views. */
export function spread(spreads) {
  select({ ...state.selection, spreads });
}

function showPixels() {
  const { selection, view } = state;
  if (!selection) return change("selected", { selected: [] });
  if (!isOfPixels(selection)) {
    const nameOf = selection.extent === "ramp" ? rampOf : (token) => token.name;
    const names = new Set(tokensOf(selection).map(nameOf));
    const selected = view.drawings.map((drawing) => pixelsOf(drawing, (token) => names.has(nameOf(token))));
    return change("selected", { selected });
  }
  // Until the server answers, the page shows what it knows.
  const drawing = view.drawings[selection.drawing];
  const selected = [];
  const known = selection.extent === "piece" ? [...state.hovered, ...(state.selected[drawing.number] ?? [])] : [];
  selected[drawing.number] = new Set([...known, ...selection.points.map((point) => placeOf(drawing, point))]);
  change("selected", { selected });
  findPixels();
}

/** The server works the pixels out with the code that will make the edit, so the two cannot differ. */
const findPixels = oneAtATime(async () => {
  const { selection, view } = state;
  if (!isOfPixels(selection)) return;
  const fields = { ...ofView(), drawing: selection.drawing, edits: editsFor(selection) };
  const isStillWanted = () => selection === state.selection && view === state.view;

  const own = await ask("preview", fields).catch(() => null);
  if (!own || !isStillWanted()) return;
  const ownPixels = pixelsFrom(view.drawings[selection.drawing], own.pixels);
  const withOwn = (selected) => Object.assign([...selected], { [selection.drawing]: ownPixels });
  change("selected", { selected: withOwn(state.selected) });

  if (selection.isGrowing || view.drawings.length < 2 || view.drawings.length > MOST_VIEWS_SEARCHED) return;
  const all = await ask("reach", { ...fields, spreads: selection.spreads }).catch(() => null);
  if (!all || !isStillWanted()) return;
  const everywhere = view.drawings.map((drawing) => pixelsFrom(drawing, all.pixels[drawing.number]));
  change("selected", { selected: withOwn(everywhere) });
});

on("selection", showPixels);
on("view", () => {
  // The user's own choice outlasts a save, if all of it is still drawn. A question is asked anew.
  const { selection } = state;
  const lasts = selection && !selection.question && tokensOf(selection).every(Boolean);
  select(lasts ? selection : null);
});
