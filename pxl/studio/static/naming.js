// The bar below the stage. It asks about the least certain parts, and names whatever is chosen.

import { byId, counted, dot, make, moveByArrows, refill, segments } from "./dom.js";
import { nextCard, openCard } from "./gallery.js";
import { findToken, ownParts, partColor, rampOf, tokenAt, tokensShown } from "./pixels.js";
import { editsFor, isOfPixels, select, spread, tokensOf } from "./selection.js";
import { activeDrawing, edit, isLoading, on, saveShown, state } from "./state.js";

const otherPart = byId("other-part");
const EXTENTS = { piece: "Piece", token: "Whole colour", ramp: "Whole ramp" };
const VIEWS = { all: "All views", one: "This view" };

const skipped = new Set(); // The questions about this character that the user has passed over, by their keys.
let offeredCard; // The one that Enter opens.

const keyOf = (question) => `${question.ramp} ${Boolean(question.pixels)}`;
const openQuestions = () => state.view.questions.filter((question) => !skipped.has(keyOf(question)));
const isBusy = () => isLoading() || state.pendingSaves > 0;

function selectionFor(question) {
  const { drawing, ramp, pixels } = question;
  if (pixels) return { drawing, points: pixels.map(([x, y]) => ({ x, y })), extent: "pixels", question };
  const isOfRamp = (token) => token.base === ramp && token.role !== "anchor";
  const { point } = findToken([state.view.drawings[drawing]], isOfRamp);
  return { drawing, points: [point], extent: "ramp", question };
}

/** No question comes up while the user is at something else: choosing pixels, or trying colours. */
function askNext() {
  if (isBusy() || state.selection || state.view.broken || state.colors.size) return;
  const [question] = openQuestions();
  if (question) select(selectionFor(question));
}

function skip(questions) {
  for (const question of questions) skipped.add(keyOf(question));
  select(null);
  askNext();
}

export function skipQuestion() {
  if (state.selection?.question) skip([state.selection.question]);
}

export function dismiss() {
  if (state.selection) skip(state.selection.question ? state.view.questions : []);
}

function askAgain() {
  skipped.clear();
  select(selectionFor(state.view.questions[0]));
}

/**
 * A ramp that shares no colour with the shirt becomes `shirt-2`, which keeps its own shading and is dyed with the
 * shirt. To say that `shirt-2` is shirt only confirms it.
 */
function rampForAnswer(selection, part) {
  const { ramp, pixels } = selection.question;
  if (tokensOf(selection)[0].part === part) return ramp;
  const { tokens } = state.view.drawings[selection.drawing];
  const colorsOf = (base) => tokens.filter((token) => token.base === base).map((token) => token.color);
  const isMaterial = tokens.some((token) => token.name === part && token.role === "fill");
  if (pixels || !isMaterial || colorsOf(ramp).some((color) => colorsOf(part).includes(color))) return part;
  let number = 2;
  while (tokens.some((token) => token.name === `${part}-${number}`)) number++;
  return `${part}-${number}`;
}

/** Name what is chosen, or else the piece under the cursor. */
export function name(part) {
  if (isLoading()) return;
  const { cursor } = state;
  const isOnPiece = cursor && state.tool === "piece" && tokenAt(state.view.drawings[cursor.drawing], cursor.point);
  // Between two questions, a key that was meant for one of them must not name the piece under the mouse.
  const mayUseCursor = isOnPiece && !(isBusy() && openQuestions().length);
  const selection = state.selection ?? (mayUseCursor && { ...cursor, points: [cursor.point], extent: "piece" });
  if (!selection) return;
  const { drawing, spreads } = selection;
  const ramp = selection.question ? rampForAnswer(selection, part) : part;
  if (isOfPixels(selection)) saveShown("name_outlined", { drawing, edits: editsFor(selection), part: ramp, spreads });
  else edit(drawing, editsFor(selection, ramp));
  if (selection.question?.pixels) skipped.add(keyOf(selection.question));
  select(null);
}

/** What Enter does. */
export function goOn() {
  if (!isBusy()) byId("actions").querySelector(".primary")?.click();
}

/** A letter begins a typed name, once the user has chosen something. */
export function takesLetters() {
  const takes = Boolean(state.selection) && !state.selection.question;
  if (takes) otherPart.focus();
  return takes;
}

function action(label, key, onclick, kind = "") {
  return make("button", { class: kind, onclick, "data-key": label }, label, key && make("kbd", {}, key));
}

function questionPrompt(selection) {
  const { chance, pixels } = selection.question;
  const { part } = tokensOf(selection)[0];
  let words = ["What is this?"];
  if (part) words = [pixels ? "Are these new pixels " : "Is this ", make("b", {}, part), "?"];
  const sureness = chance > 0 ? `${Math.round(100 * chance)}% sure · ` : "";
  return {
    words: [...words, make("small", {}, `${sureness}${counted(openQuestions().length, "question")} left`)],
    actions: [part && action("Yes", "Enter", () => name(part), "primary"), action("Skip", "S", skipQuestion)],
  };
}

/** A list whose choice is saved at once, as an edit of the token. */
function tokenSetting(label, values, current, editFor) {
  const onchange = (event) => {
    edit(state.selection.drawing, [editFor(event.target.value)]);
    select(null);
  };
  const options = values.map((value) => make("option", { value, selected: value === current ? "" : null }, value));
  return make("label", {}, label, make("select", { onchange }, ...options));
}

function tokenSettings(token) {
  const bases = new Set([token.name, ...tokensShown(state.view.drawings).map(rampOf)]);
  return [
    tokenSetting("Ramp", [...bases], token.base, (base) => {
      return { op: "parent", token: token.name, parent: base === token.name ? null : base };
    }),
    tokenSetting("Role", Object.keys(state.vocabulary.roles), token.role, (role) => {
      return { op: "role", token: token.name, role: role === "none" ? null : role };
    }),
  ];
}

function viewsChoice(selection) {
  if (!isOfPixels(selection) || state.view.drawings.length < 2) return null;
  const buttons = segments(VIEWS, selection.spreads ? "all" : "one", (views) => spread(views === "all"));
  return make("div", { class: "segments" }, ...buttons);
}

function selectionPrompt(selection) {
  const cancel = action("Cancel", "Esc", dismiss);
  if (selection.extent === "pixels") {
    const hint = `${counted(selection.points.length, "pixel")}. Brush on, or name them`;
    return { words: ["This is", make("small", {}, hint)], actions: [viewsChoice(selection), cancel] };
  }
  const widen = (extent) => {
    state.selected = [];
    select({ spreads: true, ...selection, extent });
  };
  const extents = make("div", { class: "segments" }, ...segments(EXTENTS, selection.extent, widen));
  const isOneToken = selection.extent === "token" && selection.points.length === 1;
  const others = isOneToken ? tokenSettings(tokensOf(selection)[0]) : [viewsChoice(selection), cancel];
  return { words: ["This is"], actions: [extents, ...others] };
}

function idlePrompt() {
  const { questions } = state.view;
  const next = nextCard();
  offeredCard = next;
  const hint = state.tool === "brush" ? "Brush over what you want to cut off" : "Click a piece to say what it is";
  return {
    words: [hint, !questions.length && make("small", {}, "No questions")],
    actions: [
      questions.length > 0 && action(`Ask ${counted(questions.length, "question")}`, "", askAgain),
      next && action(`Next: ${next.title}`, "Enter", () => openCard(next), "primary"),
    ],
  };
}

function promptFor(selection) {
  if (selection) return selection.question ? questionPrompt(selection) : selectionPrompt(selection);
  return state.pendingSaves ? { words: ["Saving…"], actions: [] } : idlePrompt();
}

function partButton(part, index, tokens) {
  const key = index < 9 ? String(index + 1) : null;
  const attributes = {
    type: "button",
    disabled: state.selection ? null : "",
    onclick: () => name(part),
    "aria-label": part,
    "aria-keyshortcuts": key,
    "aria-current": Boolean(state.selection) && tokensOf(state.selection)[0].part === part,
    "data-key": part,
  };
  return make("button", attributes, dot(partColor(part, tokens)), part, key && make("kbd", {}, key));
}

function draw() {
  if (!state.view) return;
  const { words, actions } = promptFor(state.selection);
  byId("naming").className = state.selection ? "asking" : "";
  byId("prompt").replaceChildren(...words.filter(Boolean));
  refill(byId("actions"), actions.filter(Boolean));
  const tokens = activeDrawing()?.tokens ?? [];
  const parts = [...state.vocabulary.parts, ...ownParts(tokens)];
  refill(byId("parts"), parts.map((part, index) => partButton(part, index, tokens)));
  otherPart.disabled = !state.selection;
  if (!state.selection) otherPart.value = "";
}

byId("answers").addEventListener("submit", (event) => {
  event.preventDefault();
  const part = otherPart.value.trim();
  otherPart.blur();
  name(part);
});
moveByArrows(byId("parts"));

on("name", () => skipped.clear());
on("colors", () => (state.colors.size || state.variant) && state.selection?.question && dismiss());
on("view facts saving", askNext);
on("view selection saving tool", draw);
// Cards are counted all the while, and a button that is replaced under the mouse would lose its click.
on("cards", () => !state.selection && nextCard() !== offeredCard && draw());
