// The findings of the open character and of the settings, with Fix and Accept.

import { byId, counted, make, refill, withCode } from "./dom.js";
import { change, on, saveShown, state } from "./state.js";

const MOST_LISTED = 200;

const settle = (request, findings) => saveShown(request, { keys: findings.map((finding) => finding.key) });

/** An error in the settings is also the reason why a character cannot be shown, and is listed once. */
function allFindings() {
  const findings = [...state.settingsFindings, ...(state.view?.findings ?? [])];
  return [...new Map(findings.map((finding) => [finding.key, finding])).values()];
}

const fixable = () => allFindings().filter((finding) => finding.fix).slice(0, MOST_LISTED);

function action(label, request, finding, title, kind) {
  const onclick = () => settle(request, [finding]);
  return make("button", { class: kind, title, "data-key": request + finding.key, onclick }, label);
}

function row(finding) {
  const light = () => change("lit", { lit: { finding } });
  const dim = () => change("lit", { lit: null });
  const show = () => finding.drawing != null && change("active", { active: finding.drawing });
  const kind = finding.accepted ? "accepted" : finding.severity;
  const details = [finding.accepted && "accepted", finding.place, finding.suggestion].filter(Boolean).join(" · ");
  return make(
    "li",
    { class: kind, onpointerenter: light, onpointerleave: dim, onfocusin: light, onfocusout: dim },
    make(
      "button",
      { class: "words", onclick: show, "data-key": finding.key },
      make("span", {}, ...withCode(finding.message)),
      make("small", {}, make("b", {}, finding.rule), ...withCode(details)),
    ),
    finding.fix && action("Fix", "fix", finding, finding.fix, "primary"),
    finding.can_accept && action("Accept", "accept", finding, "It is meant to be so", ""),
  );
}

const noteRow = (note) => make("li", { class: "remark" }, make("p", {}, ...withCode(note)));

function verdict(openCount, acceptedCount) {
  if (acceptedCount) return `${openCount ? "" : "Nothing new. "}${counted(acceptedCount, "finding")} accepted.`;
  const isChecked = state.view && !state.view.notes.some((note) => note.startsWith("Not checked"));
  return isChecked && !openCount ? "Nothing found." : "";
}

function draw() {
  const findings = allFindings();
  const open = findings.filter((finding) => !finding.accepted);
  const notes = state.view?.notes.map(noteRow) ?? [];
  byId("finding-count").textContent = open.length || "";
  byId("finding-count").className = open.some((finding) => finding.severity === "error") ? "error" : "";
  byId("verdict").textContent = verdict(open.length, findings.length - open.length);
  byId("fix-all").hidden = fixable().length < 2;
  refill(byId("findings"), [...notes, ...findings.slice(0, MOST_LISTED).map(row)]);
}

byId("fix-all").addEventListener("click", () => settle("fix", fixable()));
on("view facts settings", draw);
