// Starting the page, its keys, and following saves.

import { ask } from "./api.js";
import { byId, toast } from "./dom.js";
import "./findings.js";
import { firstPictures, openNeighbour, showArt } from "./gallery.js";
import { isMenuOpen } from "./menu.js";
import "./ramps.js";
import { magnify, nameAtCursor } from "./stage.js";
import { on, open, reload, save, state } from "./state.js";
import { step, togglePlaying } from "./timeline.js";

const RETRY_MS = 2000;

const showAs = (mode) => () => byId("modes").querySelector(`[value=${mode}]`).click();
const KEYS = new Map(Object.entries({
  c: showAs("colours"),
  r: showAs("roles"),
  p: showAs("parts"),
  " ": togglePlaying,
  ",": () => step(-1),
  ".": () => step(1),
  "[": () => openNeighbour(-1),
  "]": () => openNeighbour(1),
  "+": () => magnify(2),
  "=": () => magnify(2),
  "-": () => magnify(0.5),
  "/": () => byId("search").focus(),
  "?": () => byId("keys").togglePopover(),
}));

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.target.matches("input:not([type=color]), select") || byId("menu").contains(event.target)) return null;
  if (isMenuOpen() || (key === " " && event.target.matches("button, input"))) return null;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (isCommand) return key === "z" ? () => save(event.shiftKey ? "redo" : "undo") : null;
  return /^[1-9]$/.test(key) ? () => nameAtCursor(state.vocabulary.parts[key - 1]) : KEYS.get(key);
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

for (const request of ["undo", "redo"]) {
  const button = byId(request);
  button.addEventListener("click", () => save(request));
  on("view facts", () => {
    button.disabled = !state.view[request];
    button.title = state.view[request] ? `${button.textContent} ${state.view[request]}` : "";
  });
}

on("name", () => {
  byId("file").textContent = state.name;
  document.title = `${state.name} · pxl studio`;
});

on("name view facts", () => document.body.classList.toggle("loading", state.view?.name !== state.name));

function showLink(isLive) {
  byId("link").textContent = isLive ? "Following saves" : "The studio has stopped";
  byId("link").className = isLive ? "" : "lost";
}

async function refreshArt(changed) {
  const { art } = await ask("overview");
  showArt(art, changed);
  if (state.name === null && art.length) open(art[0]);
}

async function follow(seen) {
  for (;;) {
    try {
      const { count, names } = await ask("changes", { count: seen });
      showLink(true);
      if (count === seen) continue;
      seen = count;
      reload().then(() => refreshArt(names)).catch(() => showLink(false));
    } catch {
      showLink(false);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

async function start() {
  const { title, art, first, count, parts, roles } = await ask("overview");
  state.vocabulary = { parts, roles };
  byId("project").textContent = title;
  showArt(art);
  follow(count);
  await firstPictures(); // The first sprite takes longer, as the analyser is loaded for it.
  const remembered = new URLSearchParams(location.hash.slice(1)).get("file");
  const name = art.includes(remembered) ? remembered : first ?? art[0];
  if (name && state.name === null) open(name);
}

start().catch((error) => toast([error.message], true));
