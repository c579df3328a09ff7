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

export const menu = (pairs, properties = {}) => el("select", properties, options(pairs));

/** Gives the list of suggestions for an input, which must be put on the page too. */
export function suggesting(input, values) {
  const list = el("datalist", { id: newId() }, options(values.map((each) => [each, each])));
  input.setAttribute("list", list.id);
  return list;
}

/** For a list of names or values, any of which may hold a comma. */
export const linesInput = () => el("textarea.lines", { rows: 2, spellcheck: false });

export const linesOf = ({ value }) => value.split("\n").filter((line) => line.trim() !== "");

export const submitButton = (text) => el("button.primary", text);

/** A button that calls the service, and says why if it is refused. */
export const actionButton = (text, action, ariaLabel = null) =>
  form(action, el("button", { ariaLabel }, text));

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
