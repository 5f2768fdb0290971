// Each part's ramp: its colour picker, its name, and its shades, which can be dragged to another.

import { byId, make, refill } from "./dom.js";
import { choice, choices, openMenu, partChoices } from "./menu.js";
import { pointOfToken, tokensShown } from "./pixels.js";
import { triedColor } from "./previews.js";
import { change, currentClip, currentDrawing, edit, on, state } from "./state.js";

const list = byId("ramps");
const MOST_RAMPS = 200;
let shown = { drawings: [], ramps: [] };
let dragged = null;

function rampsOf(drawings) {
  const { tokens } = drawings[0];
  const ramps = new Map();
  for (const token of tokensShown(drawings)) {
    if (!ramps.has(token.base)) {
      ramps.set(token.base, { base: tokens.find((one) => one.name === token.base) ?? token, shades: [] });
    }
    ramps.get(token.base).shades.push(token);
  }
  // Materials come first, and pxl's own parts in their usual order, so that a row is where one expects it.
  const { parts } = state.vocabulary;
  const rank = ({ base }) =>
    100 * ({ anchor: 1, boundary: 2 }[base.role] ?? 0) + (parts.includes(base.part) ? parts.indexOf(base.part) : 99);
  for (const { shades } of ramps.values()) shades.sort((a, b) => a.lightness - b.lightness);
  return [...ramps.values()].sort((a, b) => rank(a) - rank(b)).slice(0, MOST_RAMPS);
}

/** Listeners that show these tokens on the stage. */
function lighting(tokens) {
  const light = () => change("lit", { lit: { tokens: new Set(tokens.map((token) => token.name)) } });
  const dim = () => change("lit", { lit: null });
  const onfocus = (event) => event.target.matches(":focus-visible") && light();
  return { onpointerenter: light, onpointerleave: dim, onfocus, onblur: dim };
}

/** Name all of a token or a ramp, by pointing at one of its pixels. */
function nameAll(token, part, extent) {
  for (const drawing of [currentDrawing(), ...shown.drawings]) {
    const point = pointOfToken(drawing, token);
    if (point) return edit([{ op: "piece", ...point, part, extent }], drawing);
  }
}

/** In a named part, a shade takes the part's name too. */
function moveShade(token, base) {
  if (token.base === base.name) return;
  if (base.part === base.name && !state.view.unpointable.includes(currentDrawing().number)) {
    nameAll(token, base.name, "token");
  } else {
    edit([{ op: "parent", token: token.name, parent: base.name }]);
  }
}

function askAboutShade(token, button) {
  const others = shown.ramps.filter(({ base }) => base.name !== token.base);
  const moves = others.map(({ base }) => choice(base.name, base.color, () => moveShade(token, base)));
  if (token.base !== token.name) {
    moves.push(choice("a new ramp", token.color, () => edit([{ op: "parent", token: token.name, parent: null }])));
  }
  const roles = Object.entries(state.vocabulary.roles).map(([role, color]) => {
    const give = () => edit([{ op: "role", token: token.name, role: role === "none" ? null : role }]);
    return choice(role, color, give, { isCurrent: role === token.role });
  });
  const children = [choices(moves), make("h2", {}, "Its role is"), choices(roles)];
  openMenu(`${token.name} belongs to`, button.closest("li").getBoundingClientRect(), children);
}

function shadeButton(token) {
  return make("button", {
    class: token.base === token.name ? "shade base" : "shade",
    style: { "--color": token.color },
    title: `${token.name}, ${token.color.slice(0, 7)}`,
    "aria-label": `The shade ${token.name}`,
    "data-key": `shade ${token.name}`,
    draggable: "true",
    ondragstart: (event) => {
      dragged = token;
      event.dataTransfer.setData("text/plain", token.name);
    },
    ondragend: () => (dragged = null),
    onclick: (event) => askAboutShade(token, event.currentTarget),
    ...lighting([token]),
  });
}

function rampRow({ base, shades }) {
  const { tokens } = shown.drawings[0];
  const picker = make("input", {
    type: "color",
    "aria-label": `Colour of ${base.name}`,
    title: `Try another colour for ${base.name}`,
    "data-key": `picker ${base.name}`,
    oninput: () => change("colors", { colors: new Map(state.colors).set(base.name, picker.value + base.color.slice(7)) }),
  });
  const rename = (part) => nameAll(shades.find((one) => one.name === base.name) ?? shades[0], part, "ramp");
  const name = make("button", {
    class: base.part ? "name" : "name unnamed",
    title: "Say what this whole ramp is",
    "data-key": `ramp ${base.name}`,
    onclick: () => openMenu(`All of ${base.name} is`, row.getBoundingClientRect(), partChoices(tokens, base.part, rename)),
    ...lighting(shades),
  }, base.name);
  const row = make("li", {
    "data-ramp": base.name,
    ondragover: (event) => {
      if (!dragged || dragged.base === base.name) return;
      event.preventDefault();
      row.classList.add("target");
    },
    ondragleave: () => row.classList.remove("target"),
    ondrop: (event) => {
      event.preventDefault();
      row.classList.remove("target");
      moveShade(dragged, base);
    },
  }, picker, name, make("div", { class: "shades" }, ...shades.map(shadeButton)));
  return row;
}

function draw() {
  const drawing = currentDrawing();
  if (!drawing) return;
  const clip = currentClip();
  const frames = clip.plays ? clip.frames.map((frame) => state.view.drawings[frame.drawing]) : [drawing];
  if (frames.length === shown.drawings.length && frames.every((one, index) => one === shown.drawings[index])) return;
  shown = { drawings: frames, ramps: rampsOf(frames) };
  refill(list, shown.ramps.map(rampRow));
  showTried();
}

/** In place, so that a picker that is open stays open. */
function showTried() {
  if (!currentDrawing()) return;
  shown.ramps.forEach(({ base, shades }, index) => {
    const row = list.children[index];
    row.querySelector("input").value = (state.colors.get(base.name) ?? triedColor(base)).slice(0, 7);
    row.querySelectorAll(".shade").forEach((button, at) => button.style.setProperty("--tried", triedColor(shades[at])));
  });
}

on("view clip frame", draw);
on("recolored", showTried);
