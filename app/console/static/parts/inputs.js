// A control for each of a model's inputs, filled in with a value typical of training.

import { el } from "../dom.js";
import { cell, cellsBetween } from "../format.js";
import { field, menu, suggesting } from "./forms.js";

const LONGEST_MENU = 60;

/** Gives the labelled control, and a function that reads the value to send. */
export function inputField({ name, type }, seen) {
  const [control, suggestions] = controlFor(type, seen);
  const element = field(name, control, hintFor(type, seen));
  element.classList.toggle("wide", type === "list");
  if (suggestions) element.append(suggestions);
  function read() {
    if (control.value === "") return null;
    // As a JSON number, which no decimal mark of the dataset can change.
    return type === "number" ? control.valueAsNumber : control.value;
  }
  return { name, element, read };
}

function controlFor(type, { levels, example }) {
  if (type === "number") return [el("input", { type, step: "any", value: example })];
  if (type === "text") return [el("textarea", { rows: 3 })];
  const control = el("input", { value: cell(example, type) });
  if (levels.length === 0) return [control];
  if (type === "list" || levels.length > LONGEST_MENU)
    return [control, suggesting(control, levels)];
  const known = levels.map((level) => [level, level]);
  return [menu([...known, ["", "(not known)"]], { value: example })];
}

function hintFor(type, { low, high }) {
  if (type === "list") return "Items, separated as in the file";
  const end = (value) => el("span.unbroken", cellsBetween(low, high, type)(value));
  return low != null && [end(low), " to ", end(high)];
}
