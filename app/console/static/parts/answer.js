// One prediction, with its reasons.

import { el } from "../dom.js";
import { alignedWith, fixed, number, percent } from "../format.js";
import { bars } from "./charts.js";
import { notices } from "./feedback.js";
import { titled } from "./layout.js";

const MOST_BARS = 8;

export function answer(model, row, { predictions: [prediction], positive, threshold }) {
  const { value, interval, probabilities, explanation, warnings } = prediction;
  return [
    el(
      "header",
      el("h2.muted", `Predicted ${model.target}`),
      el("output.large", model.task === "regression" ? number(value) : String(value)),
      interval && el("p.muted", `95% prediction interval: ${interval.map(number).join(" to ")}`),
    ),
    probabilities && chances(probabilities),
    threshold != null &&
      el("small.muted", `It answers “${positive}” at a chance of ${percent(threshold)} or more.`),
    notices(warnings ?? []),
    reasons(explanation, row, model),
  ];
}

function chances(probabilities) {
  const likeliest = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
  const items = likeliest.map(([label, value]) => ({ label, value, text: percent(value) }));
  return bars(items.slice(0, MOST_BARS), 1);
}

function reasons(explanation, row, model) {
  const sorted = Object.entries(explanation.contributions).sort(
    ([, a], [, b]) => Math.abs(b) - Math.abs(a),
  );
  const { meaning, format } = scaleOf(explanation, sorted[0]?.[1], model);
  const items = sorted.slice(0, MOST_BARS).map(([name, value]) => ({
    label: [name, " ", Object.hasOwn(row, name) && el("span.muted", row[name] ?? "not known")],
    value,
  }));
  const rest = sorted.slice(MOST_BARS);
  if (rest.length) {
    const value = rest.reduce((sum, [, amount]) => sum + amount, 0);
    items.push({ label: el("span.muted", `${rest.length} more`), value });
  }
  return [
    titled("Why", meaning),
    bars(items.map((item) => ({ ...item, text: format(item.value) }))),
  ];
}

function scaleOf({ scale, baseline, class: leader, against }, largest, { target, settings }) {
  if (scale === "value") {
    const meaning = `An average row gets ${number(baseline)}. Each column adds or takes away:`;
    return { meaning, format: alignedWith(largest, 3, "exceptZero") };
  }
  const shift = settings.columns[target]?.transform === "log1p" ? "1 plus " : "";
  const subject =
    scale === "log"
      ? `${shift}an average row's ${target}`
      : `the odds of ${leader} against ${against}`;
  return { meaning: `Each column multiplies ${subject}:`, format: factor };
}

function factor(logarithm) {
  const format = Math.abs(logarithm) < 3 ? fixed(2) : number;
  return `×${format(Math.exp(logarithm))}`;
}
