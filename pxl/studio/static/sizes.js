// The active view at each size that the build makes, and playing its animation.

import { OUTDATED, oneAtATime, pause } from "./api.js";
import { byId, make, withCode } from "./dom.js";
import { fittingZoom, paint, pictureOf } from "./pixels.js";
import { activeDrawing, askForPictures, on, state } from "./state.js";

const panel = byId("previews");
const playButton = byId("play");
const GAP = 12;
const CAPTION = 30;
const SETTLING_MS = 150; // Scaling is slow, and should not hold up someone who is quick.

let previews = []; // For each size: its elements, and its pictures by the number of their drawing.
let frame = 0;
let isPlaying = !matchMedia("(prefers-reduced-motion)").matches;
let timer;
let changeCount = 0;

/** The frames of the active drawing's animation, if it is in one. */
const activeClip = () => state.view.clips.find((clip) => clip.some(({ drawing }) => drawing === state.active));

function makePreviews() {
  const { name, sizes } = state.view;
  const key = JSON.stringify([name, sizes]);
  if (panel.dataset.key === key) return;
  panel.dataset.key = key;
  previews = sizes.map(({ by, built }) => {
    const canvas = make("canvas", { "data-factor": by, width: 0 });
    const caption = make("figcaption", {}, `×${by}`);
    const title = built ? "As the build makes it" : `Not built: add ${by} to the sizes of an atlas in pxl.toml`;
    const figure = make("figure", { class: built ? "" : "unbuilt", title }, canvas, caption);
    return { by, canvas, caption, figure, pictures: new Map() };
  });
  panel.replaceChildren(...previews.map((preview) => preview.figure));
}

function showNote(error) {
  const built = state.view.sizes.filter((size) => size.built).map((size) => `×${size.by}`);
  const usual = built.length ? `The build makes ${built.join(", ")}` : "No atlas takes this";
  byId("sizes-note").replaceChildren(...withCode(error ?? usual));
}

function draw() {
  clearTimeout(timer);
  document.querySelector("aside").inert = !activeDrawing();
  if (!activeDrawing()) return;
  const clip = activeClip();
  playButton.hidden = !clip;
  playButton.ariaLabel = playButton.title = isPlaying ? "Pause" : "Play";
  playButton.className = isPlaying ? "playing" : "";
  let shown = state.active;
  if (clip && isPlaying) {
    const { drawing, duration } = clip[frame % clip.length];
    shown = drawing;
    timer = setTimeout(showNextFrame, duration);
  }
  panel.dataset.drawing = shown;

  const { width, height } = activeDrawing();
  const across = previews.reduce((sum, { by }) => sum + by * width, 0);
  const roomWidth = panel.clientWidth - GAP * (previews.length + 1);
  const zoom = fittingZoom(across, height * previews.at(-1).by, roomWidth, panel.clientHeight - CAPTION);
  for (const { by, canvas, pictures } of previews) {
    // The stage's picture stands in at full size, until the server's has come.
    const standIn = by === 1 ? state.tried?.[shown] ?? pictureOf(state.view.drawings[shown]) : null;
    const picture = pictures.get(shown) ?? standIn;
    if (picture) paint(canvas, picture);
    else canvas.width = 0;
    canvas.style.width = `${(picture?.width ?? width * by) * zoom}px`;
    canvas.style.height = `${(picture?.height ?? height * by) * zoom}px`;
  }
}

function showNextFrame() {
  frame++;
  draw();
}

export function togglePlaying() {
  isPlaying = !isPlaying;
  draw();
}

/** One size at a time, so that a click never waits for all of them. The old pictures stay until then. */
const fetchSizes = oneAtATime(async () => {
  const askedAt = changeCount;
  const isStillWanted = () => askedAt === changeCount && !state.pendingSaves;
  await pause(SETTLING_MS);
  if (!isStillWanted() || !activeDrawing()) return;
  const drawings = activeClip()?.map(({ drawing }) => drawing) ?? [state.active];
  let failure = null;
  for (const [size, preview] of previews.entries()) {
    const answer = await askForPictures(drawings, { size }).catch((error) => error);
    if (!isStillWanted() || answer.status === OUTDATED) return;
    const { pictures = [], losses = [], message = null } = answer;
    failure ??= message;
    preview.pictures = new Map(pictures.map((picture, index) => [drawings[index], picture]));
    preview.caption.className = losses.length ? "flagged" : "";
    preview.caption.title = losses.slice(0, 8).join("\n");
    draw();
  }
  showNote(failure);
});

playButton.addEventListener("click", togglePlaying);
addEventListener("resize", draw);
on("view", makePreviews);
on("view", showNote);
on("view active", draw);
on("name view facts active colors saving", () => {
  changeCount++;
  fetchSizes();
});
