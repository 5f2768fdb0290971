// The project's art. A card gets its picture and its count of findings when it is scrolled to.

import { ask, oneAtATime } from "./api.js";
import { byId, make, moveByArrows } from "./dom.js";
import { fittingZoom } from "./pixels.js";
import { on, open, state } from "./state.js";

const [gallery, search, onlyFindings] = ["gallery", "search", "only-findings"].map(byId);
const [PICTURES_AT_ONCE, COUNTS_AT_ONCE, THUMBNAIL_SIDE] = [48, 8, 64];

let cards = new Map(); // By the name of the file.
const inSight = new Set();
const withPicture = new Set();
const counted = new Set();
const counts = new Map();

const names = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](names.get(target));
  fill();
}, { root: gallery, rootMargin: "200px" });

/** Fetch what the cards in sight lack, a few at a time, so that other requests get their turn. */
async function fetchLacking(request, have, atOnce, show) {
  let lacking;
  while ((lacking = [...inSight].filter((name) => cards.has(name) && !have.has(name)).slice(0, atOnce)).length) {
    lacking.forEach((name) => have.add(name));
    const found = await ask(request, { names: lacking }).catch(() => ({}));
    for (const [name, value] of Object.entries(found)) if (cards.has(name)) show(name, value);
  }
}

const fillCounts = oneAtATime(() => fetchLacking("counts", counted, COUNTS_AT_ONCE, showCount));
const fill = oneAtATime(async () => {
  await fetchLacking("thumbnails", withPicture, PICTURES_AT_ONCE, showPicture);
  if (state.view) fillCounts();
});

/** A file that has just become unreadable keeps its last picture. */
function showPicture(name, source) {
  const frame = cards.get(name).firstChild;
  frame.classList.add("loaded");
  if (!source) return;
  const image = make("img", { src: source, alt: "" });
  image.addEventListener("load", () => {
    const { naturalWidth: width, naturalHeight: height } = image;
    image.width = Math.max(1, width * fittingZoom(width, height, THUMBNAIL_SIDE, THUMBNAIL_SIDE));
    frame.replaceChildren(image);
  });
}

function showCount(name, { findings, broken }) {
  const card = cards.get(name);
  counts.set(name, findings);
  card.lastChild.textContent = findings || "";
  card.classList.toggle("broken", broken);
  card.hidden = !isWanted(name);
}

function isWanted(name) {
  const fits = search.value.toLowerCase().split(" ").every((word) => name.toLowerCase().includes(word));
  return fits && !(onlyFindings.ariaPressed === "true" && counts.get(name) === 0);
}

function filter() {
  for (const [name, card] of cards) card.hidden = !isWanted(name);
  markOpen();
}

function makeCard(name) {
  const label = name.slice(name.lastIndexOf("/") + 1).replace(/\.png$/i, "");
  const card = make(
    "button",
    { class: "card", title: name, tabindex: -1, onclick: () => open(name) },
    make("span", { class: "thumbnail" }),
    make("span", { class: "label" }, label),
    make("span", { class: "badge" }),
  );
  names.set(card, name);
  watcher.observe(card);
  return card;
}

/** `changed` names the files that were saved. Without it, any may have been. */
export function showArt(art, changed) {
  // An image bears on nothing but its neighbours' findings. Source and settings may bear on any picture.
  const onlyImages = changed?.length && changed.every((name) => cards.has(name) && !/\.(pxl|jsonl)$/i.test(name));
  if (onlyImages) changed.forEach((name) => withPicture.delete(name));
  else withPicture.clear();
  counted.clear();
  if (art.join("\n") !== [...cards.keys()].join("\n") || !art.length) layOut(art);
  fill();
}

function layOut(art) {
  cards = new Map(art.map((name) => [name, cards.get(name) ?? makeCard(name)]));
  const folders = new Map();
  for (const [name, card] of cards) {
    const folder = name.slice(0, Math.max(0, name.lastIndexOf("/")));
    if (!folders.has(folder)) folders.set(folder, make("section", {}, folder && make("h2", {}, folder)));
    folders.get(folder).append(card);
  }
  gallery.replaceChildren(...folders.values());
  if (!art.length) gallery.append(make("p", { class: "note" }, "There is no art here yet. Save some, and it appears."));
  search.placeholder = `Find in ${art.length.toLocaleString("en")} ${art.length === 1 ? "file" : "files"}`;
  filter();
}

/** Tab comes to one card only, and the arrow keys lead on from there. */
function markOpen() {
  for (const card of gallery.querySelectorAll("[tabindex='0']")) Object.assign(card, { tabIndex: -1, ariaCurrent: null });
  const card = cards.get(state.name);
  if (card) Object.assign(card, { tabIndex: 0, ariaCurrent: "true" });
  if (!card || card.hidden) gallery.querySelector(".card:not([hidden])")?.setAttribute("tabindex", 0);
}

export function openNeighbour(by) {
  const listed = [...cards.keys()].filter((name) => name === state.name || isWanted(name));
  const name = listed[listed.indexOf(state.name) + by];
  if (name) open(name);
}

search.addEventListener("input", filter);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const first = gallery.querySelector(".card:not([hidden])");
  first?.focus();
  first?.click();
});
onlyFindings.addEventListener("click", () => {
  onlyFindings.ariaPressed = String(onlyFindings.ariaPressed !== "true");
  filter();
});
moveByArrows(gallery);
on("name", markOpen);
on("name", () => cards.get(state.name)?.scrollIntoView({ block: "nearest", inline: "nearest" }));
on("view facts", fillCounts);

/** Resolves once the first cards have their pictures. */
export async function firstPictures() {
  await new Promise((resolve) => setTimeout(resolve, 50));
  await fill();
}
