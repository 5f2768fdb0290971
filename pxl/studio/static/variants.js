// Trying colours, and keeping them as a variant.

import { NEEDS_CONSENT, OUTDATED, oneAtATime } from "./api.js";
import { byId, make, refill, withCode } from "./dom.js";
import { listedCards } from "./gallery.js";
import { boxAround, paint, pictureOf } from "./pixels.js";
import { activeDrawing, askForPictures, change, isLoading, on, saveShown, state } from "./state.js";

const nameField = byId("variant-name");
const keepFor = byId("keep-for");
const consent = byId("consent");

let portraits = new Map(); // The character's first drawing in each variant, by the variant's name.

const isTrying = () => state.colors.size > 0 || state.variant !== null;
const isForAll = () => keepFor.selectedIndex === 1;

function showNote(text) {
  byId("variants-note").replaceChildren(...withCode(text));
  byId("variants-note").title = text;
}

const fetchTried = oneAtATime(async () => {
  const { view } = state;
  let answer = { pictures: null, losses: [] };
  if (activeDrawing() && isTrying()) {
    answer = await askForPictures(view.drawings.map((drawing) => drawing.number)).catch((error) => error);
  }
  if (view !== state.view || answer.status === OUTDATED) return; // A newer view is on its way.
  showNote(answer.message ?? answer.losses[0] ?? "");
  change("tried", { tried: answer.pictures ?? null });
});

const fetchPortraits = oneAtATime(async () => {
  const { view } = state;
  for (const [variant] of activeDrawing() ? view.variants : []) {
    const answer = await askForPictures([0], { variant, colors: {} }).catch(() => null);
    if (view !== state.view || isLoading()) return;
    portraits.set(variant, answer?.pictures[0]);
    drawChoices();
  }
});

function show(variant) {
  nameField.value = variant ?? "";
  change("colors", { variant, colors: new Map() });
}

function choice(variant, label, isOwn, picture, box) {
  const attributes = {
    class: isOwn ? "" : "foreign",
    title: isOwn ? label : `${label} is a variant of other art. Keep gives it to this character too.`,
    onclick: () => show(variant),
    "aria-pressed": variant === state.variant && !state.colors.size,
    "data-key": label,
  };
  const canvas = make("canvas", { class: "backdrop" });
  return make("button", attributes, picture ? paint(canvas, picture, box) : canvas, make("span", {}, label));
}

function drawChoices() {
  const [first] = state.view.drawings;
  if (!first) return;
  const box = boxAround([first]);
  const ownFirst = state.view.variants.toSorted(([, one], [, other]) => other - one);
  refill(byId("variants"), [
    choice(null, "as drawn", true, pictureOf(first), box),
    ...ownFirst.map(([variant, isOwn]) => choice(variant, variant, isOwn, portraits.get(variant), box)),
  ]);
}

function drawForm() {
  const count = listedCards().length;
  keepFor.options[1].textContent = `for all ${count.toLocaleString("en")}`;
  keepFor.title = "All means the characters that are listed on the left";
  keepFor.hidden = count < 2;
  byId("keep-button").disabled = !isTrying();
}

function askForConsent(question) {
  byId("consent-question").textContent = question;
  consent.hidden = !question;
  byId("keep").hidden = Boolean(question);
  if (question) byId("cancel").focus();
}

async function keep(replace) {
  askForConsent("");
  const { name, colors: kept } = state;
  const variant = nameField.value.trim();
  const also = isForAll() && !keepFor.hidden ? listedCards().flatMap((card) => card.files) : [];
  const colors = Object.fromEntries(kept);
  const answer = await saveShown("keep", { variant, colors, based_on: state.variant, also, replace });
  if (name !== state.name) return;
  if (answer.status === NEEDS_CONSENT) askForConsent(answer.message);
  if (!answer.saved || JSON.stringify([...kept]) !== JSON.stringify([...state.colors])) return;
  // The next variant begins from the art as it is drawn, and this one is in the row above.
  nameField.blur();
  show(null);
}

/** Forget a variant that is gone, and the colours of tokens that a correction has renamed. */
function dropStaleChoices() {
  const names = new Set(state.view.tables.flat().map((token) => token.name));
  state.colors = new Map([...state.colors].filter(([token]) => names.has(token)));
  if (state.variant !== null && !state.view.variants.some(([variant]) => variant === state.variant)) {
    state.variant = null;
    nameField.value = "";
  }
}

byId("keep").addEventListener("submit", (event) => {
  event.preventDefault();
  keep(false);
});
byId("replace").addEventListener("click", () => keep(true));
byId("cancel").addEventListener("click", () => {
  askForConsent("");
  nameField.select();
});

on("name", () => {
  portraits = new Map();
  nameField.value = state.variant ?? "";
});
on("name colors", () => askForConsent(""));
on("view facts", dropStaleChoices);
on("view facts colors", fetchTried);
on("view facts colors", drawChoices);
on("view facts", fetchPortraits);
on("view facts colors cards", drawForm);
