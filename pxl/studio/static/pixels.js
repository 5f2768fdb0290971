// Drawings: a grid of token numbers, painted through any choice of colours.
// A set of pixels holds their places in the grid, which are counted row by row.

const PART_COLORS = new Map(Object.entries({
  skin: "#ffc89a", hair: "#ff7a59", hat: "#c58bff", shirt: "#4fa3ff", legs: "#3ecf9a", shoes: "#f2d24b",
  cloak: "#ff7ac0", item: "#7fe6f0", eye: "#ffffff", mouth: "#e0344f", outline: "#1a1622",
}));
const OTHER_COLORS = ["#a8d94a", "#8f8bff", "#d99a4a", "#2fb5b0", "#e6a3e0", "#b5654a", "#5f7fc9", "#d8e6a3"];
const UNNAMED = "#8a8794";

const bytesOf = (base64) => Uint8ClampedArray.from(atob(base64), (letter) => letter.charCodeAt(0));

/** A drawing's `map` holds 0 for an empty pixel, or a place in its `tokens`, counted from 1. */
export function unpackDrawings({ drawings, tables }) {
  return drawings.map(({ map, table, ...drawing }, number) => {
    return { ...drawing, number, map: new Uint16Array(bytesOf(map).buffer), tokens: tables[table] };
  });
}

export const unpackPicture = ({ rgba, width, height }) => new ImageData(bytesOf(rgba), width, height);

export const isInside = (drawing, { x, y }) => x >= 0 && y >= 0 && x < drawing.width && y < drawing.height;
export const placeOf = (drawing, { x, y }) => y * drawing.width + x;
export const pointOf = (drawing, place) => ({ x: place % drawing.width, y: Math.floor(place / drawing.width) });

/** From the server's list of [x, y]. */
export function pixelsFrom(drawing, pairs) {
  const points = pairs.map(([x, y]) => ({ x, y })).filter((point) => isInside(drawing, point));
  return new Set(points.map((point) => placeOf(drawing, point)));
}

export function tokenAt(drawing, point) {
  return isInside(drawing, point) ? drawing.tokens[drawing.map[placeOf(drawing, point)] - 1] : undefined;
}

/** The pixels of the tokens that pass a test. */
export function pixelsOf(drawing, test) {
  const passes = [false, ...drawing.tokens.map(test)];
  const found = new Set();
  drawing.map.forEach((number, place) => {
    if (passes[number]) found.add(place);
  });
  return found;
}

/** The first drawing that shows a token which passes the test, and a point at which it does. */
export function findToken(drawings, test) {
  for (const drawing of drawings) {
    const passes = [false, ...drawing.tokens.map(test)];
    const place = drawing.map.findIndex((number) => passes[number]);
    if (place >= 0) return { drawing, point: pointOf(drawing, place) };
  }
  return null;
}

export function tokensShown(drawings) {
  const found = new Map();
  for (const { map, tokens } of drawings) {
    for (const number of new Set(map)) {
      if (number) found.set(tokens[number - 1].name, tokens[number - 1]);
    }
  }
  return [...found.values()];
}

/** An anchor, such as an eye, is of no ramp but its own. */
export const rampOf = (token) => (token.role === "anchor" ? token.name : token.base);

/** The box round all that these drawings show, with a pixel to spare. They have one size. */
export function boxAround(drawings) {
  const { width, height } = drawings[0];
  let [left, top, right, bottom] = [width, height, 0, 0];
  for (const drawing of drawings) {
    drawing.map.forEach((number, place) => {
      if (!number) return;
      const { x, y } = pointOf(drawing, place);
      left = Math.min(left, x - 1);
      top = Math.min(top, y - 1);
      right = Math.max(right, x + 2);
      bottom = Math.max(bottom, y + 2);
    });
  }
  if (right === 0) return { left: 0, top: 0, width, height };
  left = Math.max(left, 0);
  top = Math.max(top, 0);
  return { left, top, width: Math.min(right, width) - left, height: Math.min(bottom, height) - top };
}

/** A line round the pixels, as an SVG path. */
export function outlinePath(drawing, pixels) {
  const has = (x, y) => isInside(drawing, { x, y }) && pixels.has(placeOf(drawing, { x, y }));
  let path = "";
  for (const place of pixels) {
    const { x, y } = pointOf(drawing, place);
    if (!has(x, y - 1)) path += `M${x} ${y}h1`;
    if (!has(x, y + 1)) path += `M${x} ${y + 1}h1`;
    if (!has(x - 1, y)) path += `M${x} ${y}v1`;
    if (!has(x + 1, y)) path += `M${x + 1} ${y}v1`;
  }
  return path;
}

/** The parts that an artist has added to pxl's own. */
export function ownParts(tokens) {
  const parts = new Set(tokens.map((token) => token.part));
  return [...parts].filter((part) => part && !PART_COLORS.has(part));
}

export function partColor(part, tokens) {
  if (!part) return UNNAMED;
  return PART_COLORS.get(part) ?? OTHER_COLORS[Math.max(0, ownParts(tokens).indexOf(part)) % OTHER_COLORS.length];
}

const channelsOf = (color) => color.padEnd(9, "f").match(/\w\w/g).map((pair) => parseInt(pair, 16));
const hexOf = (channels) => `#${channels.map((level) => level.toString(16).padStart(2, "0")).join("")}`;

/** A part's colour, a little darker in its shadows and lighter in its highlights, so that its form still shows. */
export function shaded(color, role) {
  const [toward, share] = { shadow: [0, 0.2], boundary: [0, 0.35], highlight: [255, 0.3] }[role] ?? [0, 0];
  return hexOf(channelsOf(color).slice(0, 3).map((level) => Math.round(level + (toward - level) * share)));
}

export function colorAt(picture, point) {
  const start = 4 * placeOf(picture, point);
  return hexOf([...picture.data.subarray(start, start + 4)]);
}

export function pictureOf(drawing, colorOf = (token) => token.color) {
  const inks = drawing.tokens.map((token) => channelsOf(colorOf(token)));
  const picture = new ImageData(drawing.width, drawing.height);
  drawing.map.forEach((number, place) => {
    if (number) picture.data.set(inks[number - 1], place * 4);
  });
  return picture;
}

/** With a `box`, the canvas shows only that part of the picture. */
export function paint(canvas, picture, box = { left: 0, top: 0, width: picture.width, height: picture.height }) {
  canvas.width = box.width;
  canvas.height = box.height;
  canvas.getContext("2d").putImageData(picture, -box.left, -box.top);
  return canvas;
}

/** The greatest whole zoom that fits, or a fraction if not even 1 does. */
export function fittingZoom(width, height, roomWidth, roomHeight) {
  const zoom = Math.min(roomWidth / width, roomHeight / height);
  return zoom >= 1 ? Math.floor(zoom) : zoom;
}
