// How far each input has moved from the training rows.

import { el } from "../dom.js";
import { counted, percent, score } from "../format.js";
import { banner } from "../parts/feedback.js";
import { form, submitButton } from "../parts/forms.js";
import { badge, card, folded, inSteps, table } from "../parts/layout.js";
import { GRADES } from "../words.js";
import { measure } from "./measuring.js";

const MOVES = { pass: "Steady", warn: "Some drift", fail: "Drifted" };

export function driftForm({ model, run }) {
  async function check(source) {
    const { figures, warnings, button } = await measure(model, "drift", source);
    const { verdict, advice, rows, columns } = figures;
    const furthestFirst = columns.toSorted((a, b) => b.psi - a.psi);
    return [
      banner(GRADES[verdict], MOVES[verdict], advice),
      warnings,
      card(
        "Each input",
        `On ${counted(rows, "row")}. PSI, the population stability index, is 0 for no change.`,
        inSteps(el("ul.checks"), furthestFirst, 20, columnItem),
      ),
      button,
    ];
  }
  return form(
    () => run(check),
    el("p.muted", "Whether these rows are like those that it learned from. It needs no outcomes."),
    submitButton("Check for drift"),
  );
}

function columnItem({ name, psi, verdict, bins }) {
  const rows = bins.map((bin) => [bin.label, percent(bin.training), percent(bin.new)]);
  const headers = ["Values", { figure: "In training" }, { figure: "Here" }];
  return el(
    "li",
    el("div.row", el("h3", name), badge(GRADES[verdict].tone, MOVES[verdict])),
    folded(`PSI ${score(psi)}`, table(`Shares of ${name}`, headers, rows)),
  );
}
