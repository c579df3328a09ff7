// One prediction, with its reasons.

import { el } from "../dom.js";
import { number, percent, signed } from "../format.js";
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
    threshold != null && el("small.muted", `It answers ${positive} from ${percent(threshold)} up.`),
    warnings && notices(warnings),
    reasons(explanation, row, positive),
  ];
}

function chances(probabilities) {
  const likeliest = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
  const items = likeliest.map(([label, value]) => ({ label, value, text: percent(value) }));
  return bars(items.slice(0, MOST_BARS), 1);
}

function reasons(explanation, row, positive) {
  const { meaning, format } = scaleOf(explanation, positive);
  const sorted = Object.entries(explanation.contributions).sort(
    ([, a], [, b]) => Math.abs(b) - Math.abs(a),
  );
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

function scaleOf({ scale, baseline, class: leader, against }, positive) {
  if (scale === "value") {
    return {
      meaning: `An average row gets ${number(baseline)}. Each column adds or takes away:`,
      format: signed,
    };
  }
  const subject =
    scale === "log"
      ? "the prediction for an average row"
      : `the odds of ${leader ?? positive}${against == null ? "" : ` against ${against}`}`;
  return {
    meaning: `Each column multiplies ${subject}:`,
    format: (amount) => `×${number(Number(Math.exp(amount).toPrecision(3)))}`,
  };
}
