// What the page shows, and the changes that its panels ask for.

import { NEEDS_CONSENT, ask, oneAtATime } from "./api.js";
import { hideToast, toast } from "./dom.js";
import { unpackDrawings, unpackPicture } from "./pixels.js";

export const state = {
  vocabulary: { parts: [], roles: {} },
  settingsFindings: [],
  name: null, // One file of the character that is open.
  view: null, // Its last good pictures, with its newest findings.
  active: 0, // The number of the drawing that was last pointed in, whose sizes are shown.
  mode: "colours",
  tool: "piece",
  colors: new Map(), // Those being tried, by token.
  variant: null, // The name of the one that is shown.
  tried: null, // A picture of each drawing in that variant and those colours.
  lit: null, // The tokens or the finding that a panel points at.
  cursor: null, // { drawing, point, isByKeys }: the pixel under the mouse, or where the arrow keys have led.
  hovered: new Set(), // The pixels that a click there would choose.
  selection: null, // { drawing, points, extent, spreads, question }: what is about to be named.
  selected: [], // For each drawing, the pixels which that would change.
  pendingSaves: 0,
};

const listeners = new EventTarget();

/** A new `view` has other pictures. New `facts` are about the same pictures. */
export function on(topics, listener) {
  for (const topic of topics.split(" ")) listeners.addEventListener(topic, () => listener());
}

const topicsToTell = [];

/** A change that a listener makes is told only after every panel has heard of the one before. */
export function change(topic, values = {}) {
  Object.assign(state, values);
  topicsToTell.push(topic);
  if (topicsToTell.length > 1) return;
  while (topicsToTell.length) {
    listeners.dispatchEvent(new Event(topicsToTell[0]));
    topicsToTell.shift();
  }
}

export const activeDrawing = () => state.view?.drawings[state.active];
export const isLoading = () => state.view?.name !== state.name;
export const ofView = () => ({ name: state.view.name, version: state.view.version });

export function activate(number) {
  if (number !== state.active) change("active", { active: number });
}

export function open(name) {
  hideToast();
  history.replaceState(null, "", `#${new URLSearchParams({ file: name })}`);
  change("name", { name });
  return reload();
}

export const reload = oneAtATime(async () => {
  const { name } = state;
  if (name === null) return;
  const view = await ask("view", { name }).catch((error) => toast([error.message], true));
  if (!view || name !== state.name) return;
  const old = isLoading() ? null : state.view;
  if (old?.drawings.length && (view.broken || view.version === old.version)) {
    const { broken, notes, variants, undo, redo } = view;
    // The findings of a broken file do not lie on the old pictures.
    const findings = broken ? view.findings.map((finding) => ({ ...finding, drawing: null })) : view.findings;
    Object.assign(old, { broken, findings, notes, variants, undo, redo });
    change("facts");
    return;
  }
  view.drawings = unpackDrawings(view);
  const hasSameDrawings = old !== null && shapesOf(old) === shapesOf(view);
  if (!old) state.colors = new Map();
  if (!hasSameDrawings) Object.assign(state, { active: view.first, tried: null, cursor: null, selection: null });
  change("view", { view, lit: null, selected: [], hovered: new Set() });
});

const shapesOf = (view) => view.drawings.map(({ name, width, height }) => `${name} ${width} ${height}`).join();

/** Drawings as a build will make them. Unless `choices` say otherwise, they have the colours being tried. */
export async function askForPictures(drawings, choices = {}) {
  const fields = { ...ofView(), drawings, variant: state.variant, colors: Object.fromEntries(state.colors) };
  const { pictures, losses } = await ask("pictures", { ...fields, ...choices });
  return { pictures: pictures.map(unpackPicture), losses };
}

/** The stage shows what has changed, so a long list of names is cut to its first. */
const withShortLists = (text) => text.replace(/("[^"]*")(, ("[^"]*"|\.\.\.)){2,}/g, "$1…");

export function showNews({ saved, news }) {
  const outcome = saved.length ? `Saved ${saved.join(", ")}` : "Nothing was changed";
  toast([outcome, ...news.slice(0, 4).map(withShortLists)]);
}

let lastSave = Promise.resolve();

/**
 * Ask for a change to the files, after any that is under way. `fields` is called when its turn comes.
 * Resolves to the server's answer, or to the error, which has been shown unless it is a question for the user.
 */
export function save(request, fields = () => ({})) {
  change("saving", { pendingSaves: state.pendingSaves + 1 });
  lastSave = lastSave.then(async () => {
    const answer = await ask(request, fields()).catch((error) => error);
    if (answer.saved) {
      showNews(answer);
    } else if (answer.status !== NEEDS_CONSENT) {
      toast([answer.message], true);
    }
    await reload();
    change("saving", { pendingSaves: state.pendingSaves - 1 });
    return answer;
  });
  return lastSave;
}

/** Ask for a change to the art that is shown now. A save from elsewhere makes the server refuse it. */
export function saveShown(request, fields) {
  const shown = ofView();
  const isQueued = state.pendingSaves > 0;
  return save(request, () => {
    // The page's own earlier changes are no conflict, so after one of those the newer version counts.
    const version = isQueued && state.view.name === shown.name ? state.view.version : shown.version;
    return { name: shown.name, version, ...fields };
  });
}

export const edit = (drawing, edits) => saveShown("edit", { drawing, edits });
