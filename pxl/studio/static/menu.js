// The menu that asks what something is.

import { byId, dot, make, moveByArrows } from "./dom.js";
import { ownParts, partColor } from "./pixels.js";
import { state } from "./state.js";

const menu = byId("menu");
const MARGIN = 10;
let whenClosed = () => {};

moveByArrows(menu);
menu.addEventListener("beforetoggle", (event) => event.newState === "closed" && whenClosed());
menu.addEventListener("keydown", (event) => {
  if (event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey) return;
  if (/^\p{L}$/u.test(event.key)) menu.querySelector("input")?.focus(); // A letter begins a typed name.
  [...menu.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.ariaKeyShortcuts === event.key)?.click();
});

export const isMenuOpen = () => menu.matches(":popover-open");
export const closeMenu = () => isMenuOpen() && menu.hidePopover();

/** Beside `box`, on the left if there is room, which leaves the previews in sight. */
export function openMenu(title, box, children, onClose = () => {}) {
  closeMenu();
  whenClosed = onClose;
  menu.ariaLabel = title;
  menu.replaceChildren(make("h2", {}, title), ...children);
  menu.showPopover();
  const { offsetWidth: width, offsetHeight: height } = menu;
  const left = [box.left - MARGIN - width, box.right + MARGIN].find((x) => x >= 0 && x + width <= innerWidth);
  const top = left === undefined ? box.bottom + MARGIN : box.top - 2 * MARGIN;
  menu.style.left = `${left ?? Math.max(0, (innerWidth - width) / 2)}px`;
  menu.style.top = `${Math.max(MARGIN, Math.min(top, innerHeight - height - MARGIN))}px`;
  (menu.querySelector(".choices [aria-current=true]") ?? menu.querySelector(".choices button"))?.focus();
}

export function choice(label, color, action, { key, isCurrent = false, consider } = {}) {
  const onclick = () => {
    action();
    closeMenu();
  };
  const attributes = { onclick, "aria-keyshortcuts": key, "aria-current": isCurrent, "aria-label": label };
  if (consider) Object.assign(attributes, { onpointerenter: consider, onfocus: consider });
  return make("button", attributes, dot(color), make("span", {}, label), key && make("kbd", {}, key));
}

export const choices = (buttons) => make("div", { class: "choices" }, ...buttons);

export function partChoices(tokens, current, name, consider = () => {}) {
  const buttons = [...state.vocabulary.parts, ...ownParts(tokens)].map((part, index) => {
    const key = index < 9 ? String(index + 1) : undefined;
    const options = { key, isCurrent: part === current, consider: () => consider(part) };
    return choice(part, partColor(part, tokens), () => name(part), options);
  });
  const field = make("input", { placeholder: "Another name, then Enter", "aria-label": "Another name", required: "" });
  field.addEventListener("input", () => consider(field.value.trim()));
  const onsubmit = (event) => {
    event.preventDefault();
    name(field.value.trim());
    closeMenu();
  };
  return [choices(buttons), make("form", { onsubmit }, field)];
}

/** Buttons of which one is pressed. */
export function segments(labels, chosen, choose) {
  const buttons = Object.entries(labels).map(([value, label]) => {
    const onclick = () => {
      for (const one of buttons) one.ariaPressed = String(one.value === value);
      choose(value);
    };
    return make("button", { value, onclick, "aria-pressed": value === chosen }, label);
  });
  return buttons;
}
