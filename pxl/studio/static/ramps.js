// Each part's ramp: its colour picker, its name, and its shades, which can be dragged to another.

import { byId, make, refill } from "./dom.js";
import { colorAt, findToken, tokensShown } from "./pixels.js";
import { editsFor, select } from "./selection.js";
import { activeDrawing, change, edit, on, state } from "./state.js";

const list = byId("ramps");
const MOST_RAMPS = 200;

let ramps = [];
let dragged = null;

/** Materials come first, and pxl's own parts in their usual order, so that a row is where one expects it. */
function rank({ base }) {
  const { parts } = state.vocabulary;
  const ofRole = { anchor: 1, boundary: 2 }[base.role] ?? 0;
  const ofPart = parts.includes(base.part) ? parts.indexOf(base.part) : parts.length;
  return 100 * ofRole + ofPart;
}

function findRamps() {
  const { drawings, tables } = state.view;
  const tokens = new Map(tables.flat().map((token) => [token.name, token]));
  const found = new Map();
  for (const token of tokensShown(drawings)) {
    if (!found.has(token.base)) found.set(token.base, { base: tokens.get(token.base) ?? token, shades: [] });
    found.get(token.base).shades.push(token);
  }
  for (const { shades } of found.values()) shades.sort((a, b) => a.lightness - b.lightness);
  const byName = [...found.values()].sort((a, b) => a.base.name.localeCompare(b.base.name, "en"));
  return byName.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_RAMPS);
}

/** Where a token shows: in the active drawing if it can be, and else in one that can be pointed at. */
function placeOfToken({ name }) {
  const { drawings, unpointable } = state.view;
  const pointable = [activeDrawing(), ...drawings].filter((drawing) => !unpointable.includes(drawing.number));
  return findToken([...pointable, ...drawings], (token) => token.name === name);
}

function selectionOf(token, extent) {
  const { drawing, point } = placeOfToken(token);
  return { drawing: drawing.number, points: [point], extent };
}

/** Listeners that show these tokens on the stage. */
function lighting(tokens) {
  const light = () => change("lit", { lit: { tokens: new Set(tokens.map((token) => token.name)) } });
  const dim = () => change("lit", { lit: null });
  return { onpointerenter: light, onpointerleave: dim, onfocus: light, onblur: dim };
}

/** In a named part, a shade takes the part's name too. */
function moveShade(token, base) {
  const selection = selectionOf(token, "token");
  if (base.part === base.name && !state.view.unpointable.includes(selection.drawing)) {
    edit(selection.drawing, editsFor(selection, base.name));
  } else {
    edit(selection.drawing, [{ op: "parent", token: token.name, parent: base.name }]);
  }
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
    onclick: () => select(selectionOf(token, "token")),
    ...lighting([token]),
  });
}

function rampRow({ base, shades }) {
  const alpha = base.color.slice(7);
  const picker = make("input", {
    type: "color",
    "aria-label": `Colour of ${base.name}`,
    title: `Try another colour for ${base.name}`,
    "data-key": `picker ${base.name}`,
    oninput: () => change("colors", { colors: new Map(state.colors).set(base.name, picker.value + alpha) }),
  });
  const name = make("button", {
    class: base.part ? "name" : "name unnamed",
    title: `Say what all of ${base.name} is`,
    "data-key": `ramp ${base.name}`,
    onclick: () => select(selectionOf(shades.find((shade) => shade.name === base.name) ?? shades[0], "ramp")),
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

function triedColor(token) {
  const place = state.tried && placeOfToken(token);
  return place ? colorAt(state.tried[place.drawing.number], place.point) : token.color;
}

/** In place, so that a picker that is open stays open. */
function showTried() {
  ramps.forEach(({ base, shades }, index) => {
    const row = list.children[index];
    row.querySelector("input").value = (state.colors.get(base.name) ?? triedColor(base)).slice(0, 7);
    const buttons = row.querySelectorAll(".shade");
    shades.forEach((shade, place) => buttons[place].style.setProperty("--tried", triedColor(shade)));
  });
}

on("view", () => {
  ramps = findRamps();
  refill(list, ramps.map(rampRow));
  showTried();
});
on("tried", showTried);
