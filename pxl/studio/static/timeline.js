// Animations, their frames, and playing them.

import { byId, make, moveByArrows, refill } from "./dom.js";
import { paint } from "./pixels.js";
import { change, currentClip, on, state } from "./state.js";

const [strip, clips, play] = ["frames", "clips", "play"].map(byId);
let timer;

function drawStrip() {
  const { view } = state;
  const clip = currentClip();
  byId("timeline").hidden = view.drawings.length < 2;
  if (!clip) return;
  clips.replaceChildren(...view.clips.map(({ name }) => make("option", {}, name)));
  clips.selectedIndex = state.clip;
  refill(strip, clip.frames.map(({ drawing, duration }, frame) => {
    const { name } = view.drawings[drawing];
    const title = clip.plays ? `${name}, ${duration} ms` : name;
    const onclick = () => change("frame", { frame, playing: false });
    const hasFindings = view.findings.some((finding) => finding.drawing === drawing);
    return make(
      "button",
      { onclick, title, "aria-label": title, "data-key": frame, class: hasFindings ? "backdrop flagged" : "backdrop" },
      paint(make("canvas"), view.drawings[drawing]),
    );
  }));
  showFrame();
}

function showFrame() {
  [...strip.children].forEach((button, frame) => {
    button.ariaCurrent = String(frame === state.frame);
    button.tabIndex = frame === state.frame ? 0 : -1;
  });
  play.ariaLabel = play.title = state.playing ? "Pause" : "Play";
  play.className = state.playing ? "playing" : "";
  clearTimeout(timer);
  if (state.playing) timer = setTimeout(() => step(1, true), currentClip().frames[state.frame].duration);
}

export function step(by, playing = false) {
  const count = currentClip()?.frames.length;
  if (count) change("frame", { frame: (state.frame + by + count) % count, playing });
}

export function togglePlaying() {
  if (currentClip()?.frames.length > 1) change("frame", { playing: !state.playing });
}

play.addEventListener("click", togglePlaying);
clips.addEventListener("change", () => {
  change("clip", { clip: clips.selectedIndex, frame: 0, playing: state.view.clips[clips.selectedIndex].plays });
});
moveByArrows(strip, (button) => button.click());
on("view facts clip", drawStrip);
on("frame", showFrame);
