// The page of the preview. A click on a pixel asks the extension to show where it is written.
const editor = acquireVsCodeApi();
const SIDE = 256; // The room for one picture, in CSS pixels.

let shown = { items: [] };
let timers = [];

function figure(item, index) {
  const zoom = Math.max(1, Math.min(16, Math.floor(SIDE / Math.max(item.width, item.height))));
  const image = new Image(item.width * zoom, item.height * zoom);
  image.alt = item.name;
  image.onclick = (click) => {
    const x = Math.floor((click.offsetX / image.clientWidth) * item.width);
    const y = Math.floor((click.offsetY / image.clientHeight) * item.height);
    editor.postMessage({ pixel: { kind: item.kind, name: item.name, x, y } });
  };
  const play = (frame) => {
    image.src = item.frames[frame].image;
    if (item.frames.length > 1) timers[index] = setTimeout(play, item.frames[frame].duration, (frame + 1) % item.frames.length);
  };
  play(0);
  const caption = document.createElement("figcaption");
  caption.textContent = `${item.name} · ${item.kind === "animation" ? `${item.frames.length} frames` : `${item.width}×${item.height}`}`;
  const whole = document.createElement("figure");
  whole.append(image, caption);
  return whole;
}

window.addEventListener("message", ({ data }) => {
  const keepsOld = data.broken && data.uri === shown.uri && shown.items.length > 0;
  const leftOut = data.leftOut ? `${data.leftOut} more would not fit.` : "";
  const error = data.cause ?? (keepsOld ? "The text has an error. These pictures are from before it." : "The text has an error.");
  document.querySelector("p").textContent = data.broken ? error : leftOut || (data.items.length ? "" : "This file has no sprite.");
  if (keepsOld) return;
  shown = data;
  timers.forEach(clearTimeout);
  timers = [];
  document.querySelector("main").replaceChildren(...data.items.map(figure));
});

editor.postMessage({});
