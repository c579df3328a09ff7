// Labelled controls, and forms that say why they were refused.

import { el, fill, newId } from "../dom.js";
import { failure } from "./feedback.js";

export function field(label, control, hint) {
  const help = hint && el("small.muted", { id: newId() }, hint);
  control.id = newId();
  if (help) control.setAttribute("aria-describedby", help.id);
  return el("div.field", el("label", { htmlFor: control.id }, label), control, help);
}

export const checkbox = (properties) => el("input", { type: "checkbox", ...properties });

export const ticked = (box, ...label) => el("label.tick", box, el("span", label));

/** From pairs of a value and its label. */
export const options = (pairs) => pairs.map(([value, label]) => el("option", { value }, label));

export const submitButton = (text) => el("button.primary", text);

/** Runs `action` on submit, one run at a time, and shows its error below the content. */
export function form(action, ...content) {
  const outcome = el("div");
  const element = el("form.stack", { onsubmit }, content, outcome);
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    fill(outcome);
    try {
      await action();
    } catch (error) {
      fill(outcome, failure(error));
      outcome.scrollIntoView({ block: "nearest" });
    }
    element.ariaBusy = "false";
  }
  return element;
}
