// The sprite at other sizes, in the colours being tried, and keeping those as a variant.

import { ask, oneAtATime } from "./api.js";
import { byId, dot, make, refill } from "./dom.js";
import { fittingZoom, paint, unpacked } from "./pixels.js";
import { change, currentClip, currentDrawing, ofView, on, saveShown, state } from "./state.js";

const panel = byId("previews");
const FACTORS = [0.5, 0.75, 1, 1.5];
const OUTDATED = 409;
const [GAPS, TALLEST] = [44, 150];
const canvases = FACTORS.map((factor) => make("canvas", { "data-factor": factor }));
const captions = FACTORS.map((factor) => make("figcaption", {}, `×${factor}`));
panel.append(...canvases.map((canvas, index) => make("figure", {}, canvas, captions[index])));

let scaled = { name: null, key: null, sizes: new Map() };
let newColors = []; // For each drawing, by token.

/** An animation is scaled as a whole. Of other pictures, only the one that is shown. */
const wantedDrawings = () =>
  currentClip().plays ? currentClip().frames.map((frame) => frame.drawing) : [currentDrawing().number];
const wantedKey = () => `${state.view.name} ${state.view.version} ${wantedDrawings()}`;

export const triedColor = (token) => newColors[currentDrawing().number]?.get(token.name) ?? token.color;

function draw() {
  const drawing = currentDrawing();
  document.querySelector("aside").inert = !drawing;
  if (!drawing) return;
  const zoomFor = (row) => {
    const across = row.reduce((sum, factor) => sum + factor * drawing.width, 0);
    return fittingZoom(across, drawing.height * FACTORS.at(-1), panel.clientWidth - GAPS, TALLEST);
  };
  const isInOneRow = zoomFor(FACTORS) >= Math.min(1, zoomFor(FACTORS.slice(2)));
  const zoom = zoomFor(isInOneRow ? FACTORS : FACTORS.slice(2));
  panel.classList.toggle("two-rows", !isInOneRow);
  FACTORS.forEach((factor, index) => {
    const known = scaled.name === state.view.name ? scaled.sizes.get(factor)?.get(drawing.number) : null;
    const shown = factor === 1 ? drawing : known;
    const [width, height] = shown ? [shown.width, shown.height] : [drawing.width * factor, drawing.height * factor];
    const canvas = canvases[index];
    if (shown) paint(canvas, shown, triedColor);
    else canvas.width = 0;
    Object.assign(canvas.style, { width: `${width * zoom}px`, height: `${height * zoom}px` });
    canvas.title = `${width} × ${height}`;
  });
}

/** One factor at a time, so that a click never waits for all of them. The old pictures stay until then. */
const fetchSizes = oneAtATime(async () => {
  if (!currentDrawing() || scaled.key === wantedKey()) return;
  const [key, drawings, shown] = [wantedKey(), wantedDrawings(), ofView()];
  scaled = { name: shown.name, key: null, sizes: scaled.name === shown.name ? scaled.sizes : new Map() };
  for (const [index, factor] of FACTORS.entries()) {
    if (factor === 1) continue;
    const size = await ask("scale", { ...shown, drawings, factor }).catch((error) => error);
    if (!currentDrawing() || key !== wantedKey() || size.status === OUTDATED) return;
    const { losses = [], message = "" } = size;
    scaled.sizes.set(factor, new Map(message ? [] : unpacked(size).map((one, at) => [drawings[at], one])));
    byId("preview-note").textContent = message;
    captions[index].className = losses.length ? "flagged" : "";
    captions[index].title = losses.slice(0, 8).join("\n");
    draw();
  }
  scaled.key = key;
});

const fetchColors = oneAtATime(async () => {
  const { view, variant } = state;
  let colors = [];
  if (currentDrawing() && (state.colors.size || variant)) {
    try {
      ({ colors } = await ask("recolor", { ...ofView(), colors: Object.fromEntries(state.colors), variant }));
    } catch (error) {
      if (error.status === OUTDATED) return; // A newer view is on its way.
      byId("preview-note").textContent = error.message;
    }
  }
  if (view !== state.view) return;
  newColors = colors.map((own) => new Map(Object.entries(own)));
  change("recolored");
});

function tryVariant(variant) {
  byId("variant-name").value = variant ?? "";
  change("colors", { variant, colors: new Map() });
}

function drawVariants() {
  byId("reset").hidden = !(state.colors.size || state.variant);
  byId("keep").querySelector("button").disabled = !state.colors.size;
  refill(byId("variants"), state.view.variants.map(([name, colors]) => {
    const isShown = name === state.variant;
    const attributes = { onclick: () => tryVariant(isShown ? null : name), "aria-pressed": isShown, "data-key": name };
    return make("button", attributes, ...Object.values(colors).slice(0, 4).map(dot), name);
  }));
}

byId("reset").addEventListener("click", () => tryVariant(null));
byId("keep").addEventListener("submit", async (event) => {
  event.preventDefault();
  const variant = byId("variant-name").value.trim();
  const [, below] = state.view.variants.find(([name]) => name === state.variant) ?? [];
  if (await saveShown("keep", { variant, colors: { ...below, ...Object.fromEntries(state.colors) } })) {
    tryVariant(variant);
  }
});

addEventListener("resize", draw);
on("name", () => {
  newColors = [];
  byId("variant-name").value = "";
});
on("view", () => {
  const names = new Set(state.view.tables.flat().map((token) => token.name));
  state.colors = new Map([...state.colors].filter(([name]) => names.has(name)));
});
on("view facts colors", fetchColors);
on("view clip frame", fetchSizes);
on("view clip frame recolored", draw);
on("view facts colors", drawVariants);
