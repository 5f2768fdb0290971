// The project's characters. A card gets its picture when it is scrolled to, and then its findings and questions.

import { ask, oneAtATime, pause } from "./api.js";
import { byId, counted, make, moveByArrows, segments } from "./dom.js";
import { fittingZoom } from "./pixels.js";
import { change, isLoading, on, open, state } from "./state.js";

const gallery = byId("gallery");
const search = byId("search");
const PICTURES_AT_ONCE = 48;
const COUNTS_AT_ONCE = 2; // Few, so that a click is not kept waiting.
const MOST_COUNTED_UNSEEN = 100; // Of more cards, only those in sight are counted until a filter needs them all.
const THUMBNAIL_SIDE = 64;
const IMAGE_OR_LABELS = /\.(a?png|gif|webp|bmp|ase|aseprite|labels\.pxl)$/i;
const FILTERS = { all: "All", questions: "Unsure", findings: "Findings" };

// A card is { title, folder, files, labels } from the server, and { element, counts, hasPicture, isCounted }.
let cards = [];
let filter = "all";

const inSight = new Set(); // Of elements.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inSight.add(target);
    else inSight.delete(target);
  }
  fetchPictures();
  fetchCounts();
}, { root: gallery, rootMargin: "200px" });

export const cardOf = (name) => cards.find((card) => card.files.includes(name));
export const listedCards = () => cards.filter(isListed);

export function openCard(card) {
  if (card && card !== cardOf(state.name)) open(card.files[0]);
}

const fetchPictures = oneAtATime(async () => {
  const batch = cards.filter((card) => !card.hasPicture && inSight.has(card.element)).slice(0, PICTURES_AT_ONCE);
  if (!batch.length) return;
  for (const card of batch) card.hasPicture = true;
  const sources = await ask("thumbnails", { names: batch.map((card) => card.files[0]) }).catch(() => ({}));
  for (const card of batch) showPicture(card, sources[card.files[0]]);
  fetchPictures();
});

/** The open character is counted first, and then those in sight. */
function uncountedCards() {
  const uncounted = cards.filter((card) => !card.isCounted);
  const needsAll = filter !== "all" || cards.length <= MOST_COUNTED_UNSEEN;
  return [...new Set([
    ...uncounted.filter((card) => card.files.includes(state.name)),
    ...uncounted.filter((card) => inSight.has(card.element)),
    ...(needsAll ? uncounted : []),
  ])];
}

const fetchCounts = oneAtATime(async () => {
  const batch = uncountedCards().slice(0, COUNTS_AT_ONCE);
  if (!batch.length || isLoading() || state.pendingSaves) return;
  for (const card of batch) card.isCounted = true;
  const counts = await ask("counts", { names: batch.map((card) => card.files[0]) }).catch(() => ({}));
  for (const card of batch) showCounts(card, counts[card.files[0]]);
  showListed();
  fetchCounts();
});

/** A file that has just become unreadable keeps its last picture. */
function showPicture(card, source) {
  const frame = card.element.querySelector(".thumbnail");
  frame.classList.add("loaded");
  if (!source) return;
  const image = make("img", { src: source, alt: "" });
  image.addEventListener("load", () => {
    const { naturalWidth: width, naturalHeight: height } = image;
    image.width = Math.max(1, width * fittingZoom(width, height, THUMBNAIL_SIDE, THUMBNAIL_SIDE));
    frame.replaceChildren(image);
  });
}

function showCounts(card, counts) {
  if (!counts) return;
  card.counts = counts;
  card.element.querySelector(".badge.findings").textContent = counts.findings || "";
  card.element.querySelector(".badge.questions").textContent = counts.chances.length ? `${counts.chances.length}?` : "";
  card.element.classList.toggle("broken", counts.broken);
}

function isListed(card) {
  const text = [card.title, ...card.files].join(" ").toLowerCase();
  if (!search.value.toLowerCase().split(" ").every((word) => text.includes(word))) return false;
  if (filter === "findings") return card.counts?.findings > 0;
  return filter === "all" || card.counts?.chances.length > 0;
}

function noteOnList() {
  if (!cards.length) return "There is no art here yet. Save some, and it appears.";
  const waiting = filter === "all" ? 0 : cards.filter((card) => !card.isCounted || !card.counts).length;
  if (waiting) return `Checking ${counted(waiting, "character")}…`;
  if (listedCards().length) return "";
  return search.value || filter === "all" ? "Nothing fits." : `No character has ${filter}.`;
}

function showListed() {
  const openOne = cardOf(state.name);
  const listed = new Set(listedCards());
  // Tab comes to one card only, and the arrow keys lead on from there.
  const focusable = listed.has(openOne) ? openOne : [...listed][0];
  for (const card of cards) {
    card.element.hidden = !listed.has(card);
    card.element.tabIndex = card === focusable ? 0 : -1;
    card.element.ariaCurrent = card === openOne ? "true" : null;
  }
  byId("gallery-note").textContent = noteOnList();
  change("cards");
}

function makeCard(facts) {
  const card = { ...facts, counts: null, hasPicture: false, isCounted: false };
  card.element = make(
    "button",
    { class: "card", onclick: () => openCard(card) },
    make("span", { class: "thumbnail" }),
    make("span", { class: "label" }, card.title),
    make("span", { class: "badge questions", title: "Parts that pxl is unsure of" }),
    make("span", { class: "badge findings", title: "Findings" }),
  );
  watcher.observe(card.element);
  return card;
}

/** `changed` names the files that were saved. Without it, any may have been. */
export function showCards(described, changed) {
  // An image or a label file bears only on the cards that read it. Source and settings may bear on any.
  const mayAffectAll = !changed?.length || !changed.every((name) => IMAGE_OR_LABELS.test(name));
  const saved = new Set(changed);
  const earlier = cards;
  const byFiles = new Map(earlier.map((card) => [card.files.join("\n"), card]));
  cards = described.map((facts) => Object.assign(byFiles.get(facts.files.join("\n")) ?? makeCard(facts), facts));
  for (const card of cards) {
    const inputs = [...card.files, card.labels, ...(card.counts?.reads ?? [])];
    if (mayAffectAll || inputs.some((name) => saved.has(name))) {
      Object.assign(card, { hasPicture: false, isCounted: false });
    }
    card.element.title = card.files.slice(0, 12).join("\n");
  }
  if (cards.length !== earlier.length || cards.some((card, index) => card !== earlier[index])) layOut();
  search.placeholder = `Find among ${cards.length.toLocaleString("en")}`;
  showListed();
  fetchPictures();
  fetchCounts();
}

function layOut() {
  const sections = new Map();
  for (const { folder, element } of cards) {
    if (!sections.has(folder)) sections.set(folder, make("section", {}, folder && make("h2", {}, folder)));
    sections.get(folder).append(element);
  }
  gallery.replaceChildren(...sections.values());
}

function neighbour(step) {
  const openOne = cardOf(state.name);
  const listed = cards.filter((card) => card === openOne || isListed(card));
  return listed[listed.indexOf(openOne) + step];
}

export const openNeighbour = (step) => openCard(neighbour(step));

const visited = new Set(); // The first file of each card that has been open.

/** Of the characters that the user has not seen, the least certain one, or else the first. */
export function nextCard() {
  const unseen = listedCards().filter((card) => !visited.has(card.files[0]));
  const chanceOf = (card) => Math.min(1, ...(card.counts?.chances ?? []));
  return unseen.toSorted((one, other) => chanceOf(one) - chanceOf(other))[0];
}

/** Resolves once the first cards have their pictures. */
export async function firstPictures() {
  await pause(50);
  await fetchPictures();
}

search.addEventListener("input", showListed);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  openCard(listedCards()[0]);
  search.blur();
});
byId("filters").append(...segments(FILTERS, filter, (value) => {
  filter = value;
  showListed();
  fetchCounts();
}));
moveByArrows(gallery);
on("name", () => {
  const card = cardOf(state.name);
  visited.add(card?.files[0]);
  showListed();
  card?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
});
on("view facts saving", fetchCounts);
