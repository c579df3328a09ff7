// Two versions' errors on the same rows.

import { el } from "../dom.js";
import { counted, number } from "../format.js";
import { METRICS } from "../words.js";
import { notices } from "./feedback.js";
import { folded } from "./layout.js";

const VERDICTS = {
  better: ["good", "is better than"],
  worse: ["bad", "is worse than"],
  same: ["neutral", "cannot be told from"],
};

/** `model` is the version that is judged, and `table` names the rows. */
export function comparisonNote(comparison, { standing }, [ours, theirs], table) {
  const { verdict, metric, score, against_score: against, rows, warnings } = comparison;
  const [tone, relation] = VERDICTS[verdict];
  // A leak wins any comparison.
  const isDoubtful = verdict === "better" && standing?.verdict === "fail";
  return el(
    `div.note.${isDoubtful ? "warn" : tone}`,
    el("strong", `${ours} ${relation} ${theirs}.`),
    ` ${METRICS[metric].label} is ${number(score)} against ${number(against)},`,
    ` on ${counted(rows, "row")} of ${table}. Lower is better.`,
    isDoubtful && ` But its own verdict is: ${standing.reason}.`,
    warnings.length > 0 && folded("How they were compared", notices(warnings, "neutral")),
  );
}
