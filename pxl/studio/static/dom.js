// Making elements. Text only ever enters the page as text.

export const byId = (id) => document.getElementById(id);

/** `style` sets custom properties, `on…` adds listeners, and all else is an attribute. */
export function make(tag, { style = {}, ...attributes } = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

export const dot = (color) => make("i", { class: "dot", style: { "--color": color } });

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A message, with what it has between backticks set as code. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));

export function makeSvg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Buttons of which one is pressed. `labels` has the text of each, by its value. */
export function segments(labels, chosen, choose) {
  const buttons = Object.entries(labels).map(([value, label]) => {
    const onclick = () => {
      for (const button of buttons) button.ariaPressed = String(button.value === value);
      choose(value);
    };
    return make("button", { value, onclick, "aria-pressed": value === chosen, "data-key": value }, label);
  });
  return buttons;
}

/** Replace the children, and keep the focus on the one with the same `data-key`. */
export function refill(parent, children) {
  const hadFocus = parent.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  parent.replaceChildren(...children);
  if (!hadFocus) return;
  const keyed = [...parent.querySelectorAll("[data-key]")];
  keyed.find((element) => element.dataset.key === key)?.focus({ preventScroll: true });
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Arrow keys move the focus to the nearest button that way. */
export function moveByArrows(parent) {
  parent.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.target.tagName !== "BUTTON") return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key];
    const from = event.target.getBoundingClientRect();
    let nearest = null;
    let least = Infinity;
    for (const button of parent.querySelectorAll("button:not([hidden])")) {
      const to = button.getBoundingClientRect();
      const [x, y] = [to.left - from.left, to.top - from.top];
      const along = x * dx + y * dy;
      const distance = along + 3 * Math.abs(x * dy + y * dx);
      if (along > 4 && distance < least) [nearest, least] = [button, distance];
    }
    nearest?.focus();
  });
}

const TOAST_MS = 6000;
let toastTimer;

export function toast(lines, isError = false) {
  const box = byId("toast");
  box.replaceChildren(...lines.map((line) => make("p", {}, ...withCode(line))));
  box.className = isError ? "shown error" : "shown";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, TOAST_MS);
}

export function hideToast() {
  byId("toast").classList.remove("shown");
}
