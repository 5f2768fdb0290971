// Starting the page, its keys, and following saves.

import { ask, oneAtATime, pause } from "./api.js";
import { byId, toast } from "./dom.js";
import { magnify } from "./stage.js";
import "./selection.js";
import "./pointing.js";
import { cardOf, firstPictures, openCard, openNeighbour, showCards } from "./gallery.js";
import { dismiss, goOn, name, skipQuestion, takesLetters } from "./naming.js";
import "./variants.js";
import "./ramps.js";
import { togglePlaying } from "./sizes.js";
import "./findings.js";
import { activate, change, isLoading, on, open, reload, save, showNews, state } from "./state.js";

const RETRY_MS = 2000;

const press = (group, value) => byId(group).querySelector(`[value=${value}]`).click();

function stepThroughViews(step) {
  const count = state.view?.drawings.length;
  if (count) activate((state.active + step + count) % count);
}

/** The character that a step belongs to is opened, so that nothing changes out of sight. */
async function takeBack(request) {
  const answer = await save(request, () => ({ files: cardOf(state.name)?.files }));
  if (!answer.open) return;
  openCard(cardOf(answer.open));
  showNews(answer); // Opening a character has hidden the news.
}

const KEYS = new Map(Object.entries({
  enter: goOn,
  escape: dismiss,
  s: skipQuestion,
  b: () => press("tools", state.tool === "brush" ? "piece" : "brush"),
  c: () => press("modes", "colours"),
  r: () => press("modes", "roles"),
  p: () => press("modes", "parts"),
  " ": togglePlaying,
  ",": () => stepThroughViews(-1),
  ".": () => stepThroughViews(1),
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
  const isTyping = event.target.matches("input:not([type=color], [type=range])");
  if ((event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph")) {
    // A field that holds text has an undo of its own.
    if ((key !== "z" && key !== "y") || (isTyping && event.target.value)) return null;
    return () => takeBack(key === "y" || event.shiftKey ? "redo" : "undo");
  }
  if (key === "escape" && byId("keys").matches(":popover-open")) return null;
  if (key === "escape") return dismiss;
  if (isTyping || event.target.matches("select")) return null;
  const canBePressed = event.target.matches("button:not(.card[aria-current]), [type=color]");
  if (canBePressed && (key === " " || key === "enter")) return null;
  if (/^\p{L}$/u.test(key) && takesLetters()) return null;
  // A key that is held down must not answer questions that nobody has read.
  if (event.repeat && /^(enter|s|[1-9])$/.test(key)) return null;
  return /^[1-9]$/.test(key) ? () => name(state.vocabulary.parts[key - 1]) : KEYS.get(key);
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

// A button that the mouse has pressed gives up the focus, so that Enter goes on to answer the question.
document.addEventListener("click", (event) => {
  if (event.detail > 0) event.target.closest("button")?.blur();
}, { capture: true });

for (const request of ["undo", "redo"]) {
  const button = byId(request);
  button.addEventListener("click", () => takeBack(request));
  on("view facts", () => {
    button.disabled = !state.view[request];
    button.title = state.view[request] ? `${button.textContent} ${state.view[request]}` : "";
  });
}

on("cards", () => {
  const title = cardOf(state.name)?.title ?? state.name;
  byId("file").textContent = title;
  document.title = title ? `${title} · pxl studio` : "pxl studio";
});
on("name view facts", () => document.body.classList.toggle("loading", isLoading()));
on("saving", () => (document.body.ariaBusy = String(state.pendingSaves > 0)));

function showLink(isLive) {
  byId("link").textContent = isLive ? "Following saves" : "The studio has stopped";
  byId("link").className = isLive ? "" : "lost";
}

function showOverview({ title, cards, findings }, changed) {
  byId("project").textContent = title;
  change("settings", { settingsFindings: findings });
  showCards(cards, changed);
}

let unseenChanges = []; // The names of the files that were saved, or null if any may have been.

const catchUp = oneAtATime(async () => {
  const changed = unseenChanges;
  unseenChanges = [];
  const siblings = cardOf(state.name)?.files ?? [];
  await reload();
  const overview = await ask("overview");
  showOverview(overview, changed);
  // If the open file is gone, its character is shown by another of its files.
  if (state.name === null) openCard(cardOf(overview.cards[0]?.files[0]));
  else if (!cardOf(state.name)) openCard(siblings.map(cardOf).find(Boolean));
});

async function follow(seen) {
  for (;;) {
    try {
      const { count, names } = await ask("changes", { count: seen });
      showLink(true);
      if (count === seen) continue;
      seen = count;
      unseenChanges = unseenChanges && names?.length ? [...unseenChanges, ...names] : null;
      catchUp().catch((error) => toast([error.message], true));
    } catch {
      showLink(false);
      await pause(RETRY_MS);
    }
  }
}

async function start() {
  const overview = await ask("overview");
  state.vocabulary = { parts: overview.parts, roles: overview.roles };
  showOverview(overview, null);
  follow(overview.count);
  await firstPictures(); // The first character takes longer, as the analyser is loaded for it.
  const remembered = new URLSearchParams(location.hash.slice(1)).get("file");
  const first = cardOf(remembered) ? remembered : overview.first ?? overview.cards[0]?.files[0];
  if (first && state.name === null) open(first);
}

start().catch((error) => toast([error.message], true));
