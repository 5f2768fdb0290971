// What the page shows, and the changes that its panels ask for.

import { ask, oneAtATime } from "./api.js";
import { toast } from "./dom.js";
import { unpacked } from "./pixels.js";

export const state = {
  vocabulary: { parts: [], roles: {} },
  name: null, // Of the file that is open.
  view: null, // Its last good picture, with its newest findings.
  clip: 0,
  frame: 0,
  playing: false,
  mode: "colours",
  colors: new Map(), // Those being tried, by token.
  variant: null,
  lit: null, // The tokens or the finding that a panel points at.
};

const listeners = new EventTarget();

export function on(topics, listener) {
  for (const topic of topics.split(" ")) listeners.addEventListener(topic, () => listener());
}

export function change(topic, values = {}) {
  Object.assign(state, values);
  listeners.dispatchEvent(new Event(topic));
}

export const currentClip = () => state.view?.clips[state.clip];
export const currentDrawing = () => state.view?.drawings[currentClip()?.frames[state.frame].drawing];
export const ofView = () => ({ name: state.view.name, version: state.view.version });

/** Stop on a drawing, in this clip if it is there. */
export function showDrawing(number) {
  const has = (clip) => clip.frames.some((frame) => frame.drawing === number);
  const clip = has(currentClip()) ? state.clip : state.view.clips.findIndex(has);
  const frame = state.view.clips[clip].frames.findIndex((one) => one.drawing === number);
  change(clip === state.clip ? "frame" : "clip", { clip, frame, playing: false });
}

export function open(name) {
  state.name = name;
  history.replaceState(null, "", `#${new URLSearchParams({ file: name })}`);
  change("name");
  return reload();
}

export const reload = oneAtATime(async () => {
  const { name } = state;
  if (name === null) return;
  const view = await ask("view", { name }).catch((error) => toast([error.message], true));
  if (!view || name !== state.name) return;
  const old = state.view?.name === name ? state.view : null;
  if (old?.drawings.length && (view.broken || view.version === old.version)) {
    const { broken, findings, variants, undo, redo } = view;
    const placed = broken ? findings.map((finding) => ({ ...finding, drawing: null })) : findings;
    Object.assign(old, { broken, findings: placed, variants, undo, redo });
    return change("facts");
  }
  view.drawings = unpacked(view);
  if (!old) Object.assign(state, { colors: new Map(), variant: null });
  if (!old || !view.clips[state.clip]?.frames[state.frame]) {
    const first = view.clips[0];
    const frame = Math.max(0, first?.frames.findIndex((one) => one.drawing === view.first) ?? 0);
    const isCalm = matchMedia("(prefers-reduced-motion)").matches;
    Object.assign(state, { clip: 0, frame, playing: Boolean(first?.plays) && !isCalm });
  }
  change("view", { view, lit: null });
});

let saving = Promise.resolve();

/** Ask for a change to the files, after any that is under way. `fields` is a function, called when its turn comes. */
export function save(request, fields = () => ({})) {
  saving = saving.then(async () => {
    document.body.setAttribute("aria-busy", "true");
    let isSaved = false;
    try {
      const { news, saved } = await ask(request, fields());
      isSaved = saved.length > 0;
      toast([...news.slice(0, 4), isSaved ? `Saved ${saved.join(", ")}` : "Nothing was changed"]);
    } catch (error) {
      toast([error.message], true);
    }
    await reload();
    document.body.removeAttribute("aria-busy");
    return isSaved;
  });
  return saving;
}

/** Ask for a change to the art that is shown now. A save from elsewhere makes the server refuse it. */
export function saveShown(request, fields, shown = ofView()) {
  // The page's own earlier changes are no conflict, so after one of those the newer version counts.
  const isQueued = document.body.hasAttribute("aria-busy");
  return save(request, () => ({ ...(isQueued && state.view.name === shown.name ? ofView() : shown), ...fields }));
}

export const edit = (edits, drawing = currentDrawing(), shown = ofView()) =>
  saveShown("edit", { drawing: drawing.number, edits }, shown);
