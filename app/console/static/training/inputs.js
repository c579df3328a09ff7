// Controls for one setting. Each gives its `fields`, and can `read` and `show` the setting's value.
// An empty control stands for the default, which is undefined.

import { el } from "../dom.js";
import { field, menu } from "../parts/forms.js";

/** From pairs of a value and its label. */
export function choice(label, pairs, hint) {
  const select = menu(pairs.map(([value, text]) => [String(value ?? ""), text]));
  const read = () => pairs[select.selectedIndex]?.[0];
  const show = (value) =>
    (select.selectedIndex = Math.max(
      pairs.findIndex(([it]) => it === value),
      0,
    ));
  return { fields: [field(label, select, hint)], read, show };
}

export function amount(label, placeholder, hint) {
  const input = el("input", { type: "number", step: "any", placeholder });
  const read = () => (input.value === "" ? undefined : input.valueAsNumber);
  function show(value) {
    // Or the 0.0 on the way to 0.01 would become 0.
    if (value !== read()) input.value = typeof value === "number" ? value : "";
  }
  return { fields: [field(label, input, hint)], read, show };
}

export function words(label, placeholder, hint) {
  const input = el("input", { placeholder });
  const read = () => input.value || undefined;
  return {
    fields: [field(label, input, hint)],
    read,
    show: (value) => (input.value = value ?? ""),
  };
}

const RULES = [
  [undefined, "A probability"],
  ["recall", "A recall to reach"],
  ["precision", "A precision to reach"],
  ["beta", "The best F-beta"],
  ["costs", "The cost of a miss"],
];

/** A probability, or a rule to choose one by. */
export function threshold() {
  const rule = choice("Threshold by", RULES, "A miss is priced in false alarms.");
  const figure = amount("Threshold", "0.5", "The probability, share, beta or cost.");
  function read() {
    const [name, value] = [rule.read(), figure.read()];
    if (name === undefined || value === undefined) return value;
    return { [name]: name === "costs" ? { false_positive: 1, false_negative: value } : value };
  }
  function show(value) {
    if (JSON.stringify(value) === JSON.stringify(read())) return;
    const [name, own] = Object.entries(value ?? {})[0] ?? [undefined, value];
    rule.show(name);
    figure.show(name === "costs" ? own?.false_negative / own?.false_positive : own);
  }
  return { fields: [...rule.fields, ...figure.fields], read, show };
}

export const promotion = () =>
  choice(
    "Make it live",
    [
      [undefined, "Not yet"],
      ["if_better", "If it beats the live version"],
      [true, "At once"],
    ],
    "A first version always is.",
  );
