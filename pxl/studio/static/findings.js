// The open file's findings, with Fix and Accept.

import { byId, make, refill } from "./dom.js";
import { change, on, saveShown, showDrawing, state } from "./state.js";

const MOST_LISTED = 200;

const settle = (request, findings) => saveShown(request, { keys: findings.map((finding) => finding.key) });
const fixable = () => state.view.findings.filter((finding) => finding.fix).slice(0, MOST_LISTED);

function row(finding) {
  const light = () => change("lit", { lit: { finding } });
  const dim = () => change("lit", { lit: null });
  const show = () => finding.drawing !== null && showDrawing(finding.drawing);
  const action = (label, request, title, kind) =>
    make("button", { class: kind, title, "data-key": request + finding.key, onclick: () => settle(request, [finding]) }, label);
  return make(
    "li",
    { class: finding.error ? "error" : "", onpointerenter: light, onpointerleave: dim, onfocusin: light, onfocusout: dim },
    make(
      "button",
      { class: "words", onclick: show, "data-key": finding.key },
      make("span", {}, finding.message),
      make("small", {}, make("code", {}, finding.rule), [finding.place, finding.suggestion].filter(Boolean).join(" · ")),
    ),
    finding.fix && action("Fix", "fix", finding.fix, "primary"),
    finding.can_accept && action("Accept", "accept", "It is meant to be so", ""),
  );
}

function draw() {
  const { findings } = state.view;
  const rows = findings.slice(0, MOST_LISTED).map(row);
  byId("finding-count").textContent = findings.length || "";
  byId("finding-count").className = findings.some((finding) => finding.error) ? "error" : "";
  byId("fix-all").hidden = fixable().length < 2;
  refill(byId("findings"), rows.length ? rows : [make("li", { class: "sound" }, "Nothing found. All is sound.")]);
}

byId("fix-all").addEventListener("click", () => settle("fix", fixable()));
on("view facts", draw);
