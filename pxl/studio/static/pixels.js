// Drawings: a grid of token numbers, painted through any choice of colours.

const PART_COLORS = new Map(Object.entries({
  skin: "#ffc89a", hair: "#ff7a59", hat: "#c58bff", shirt: "#4fa3ff", legs: "#3ecf9a", shoes: "#f2d24b",
  cloak: "#ff7ac0", item: "#7fe6f0", eye: "#ffffff", mouth: "#e0344f", outline: "#1a1622",
}));
const OTHER_COLORS = ["#a8d94a", "#8f8bff", "#d99a4a", "#2fb5b0", "#e6a3e0", "#b5654a", "#5f7fc9", "#d8e6a3"];
const UNNAMED = "#8a8794";

/** `map` holds 0 for an empty pixel, or a place in `tokens`, counted from 1. */
export function unpacked({ drawings, tables }) {
  return drawings.map(({ map, table, ...drawing }, number) => {
    const bytes = Uint8Array.from(atob(map), (letter) => letter.charCodeAt(0));
    return { ...drawing, number, map: new Uint16Array(bytes.buffer), tokens: tables[table] };
  });
}

export function tokenAt(drawing, { x, y }) {
  const isInside = x >= 0 && y >= 0 && x < drawing.width && y < drawing.height;
  return isInside ? drawing.tokens[drawing.map[y * drawing.width + x] - 1] : undefined;
}

/** One of the pixels that show a token, if any does. */
export function pointOfToken(drawing, token) {
  const at = drawing.map.findIndex((number) => drawing.tokens[number - 1]?.name === token.name);
  return at < 0 ? null : { x: at % drawing.width, y: Math.floor(at / drawing.width) };
}

export function tokensShown(drawings) {
  const found = new Map();
  for (const { map, tokens } of drawings) {
    const used = new Set(map);
    tokens.forEach((token, index) => used.has(index + 1) && found.set(token.name, token));
  }
  return [...found.values()];
}

/** The parts that an artist has added to pxl's own. */
export const ownParts = (tokens) =>
  [...new Set(tokens.map((token) => token.part))].filter((part) => part && !PART_COLORS.has(part));

export function partColor(part, tokens) {
  if (!part) return UNNAMED;
  return PART_COLORS.get(part) ?? OTHER_COLORS[Math.max(0, ownParts(tokens).indexOf(part)) % OTHER_COLORS.length];
}

const channels = (color) => color.padEnd(9, "f").match(/\w\w/g).map((pair) => parseInt(pair, 16));

/** A part's colour, a little darker in its shadows and lighter in its highlights, so that its form still shows. */
export function shaded(color, role) {
  const [toward, share] = { shadow: [0, 0.2], boundary: [0, 0.35], highlight: [255, 0.3] }[role] ?? [0, 0];
  const mixed = channels(color).slice(0, 3).map((level) => Math.round(level + (toward - level) * share));
  return `#${mixed.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
}

export function paint(canvas, drawing, colorOf = (token) => token.color) {
  const inks = drawing.tokens.map((token) => channels(colorOf(token)));
  const image = new ImageData(drawing.width, drawing.height);
  drawing.map.forEach((number, at) => number && image.data.set(inks[number - 1], at * 4));
  [canvas.width, canvas.height] = [drawing.width, drawing.height];
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** The greatest whole zoom that fits, or a fraction if not even 1 does. */
export function fittingZoom(width, height, roomWidth, roomHeight) {
  const zoom = Math.min(roomWidth / width, roomHeight / height);
  return zoom >= 1 ? Math.floor(zoom) : zoom;
}

/** The places in `map` of the tokens that pass a test. */
export function pixelsOf(drawing, test) {
  const passes = [false, ...drawing.tokens.map(test)];
  const found = new Set();
  drawing.map.forEach((number, at) => passes[number] && found.add(at));
  return found;
}
