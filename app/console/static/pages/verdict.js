// Whether to trust a model: its standing, its figures against a guess, and its checks.

import { addressOf, modelPath } from "../addresses.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { count, counted, number, percent } from "../format.js";
import { bars } from "../parts/charts.js";
import { notices, prose } from "../parts/feedback.js";
import { badge, card, folded, link, table } from "../parts/layout.js";
import { CHECKS, GRADES, METHODS, METRICS, keyMetrics } from "../words.js";

const MOST_BARS = 12;

export async function verdictTab(model) {
  const [metrics, { checks, importance }] = await Promise.all([
    get(`${modelPath(model)}/metrics`),
    get(`${modelPath(model)}/diagnostics`),
  ]);
  const ordered = Object.keys(CHECKS).flatMap((name) => checks.filter((it) => it.name === name));
  const graded = (grade) => ordered.filter(({ verdict }) => verdict === grade);
  return [
    banner(model.standing, metrics.fit),
    el(
      "div.tiles.thirds",
      keyMetrics(model).map((figure) => tile(figure, metrics)),
    ),
    el(
      "div.halves",
      checklist(model, [...graded("fail"), ...graded("warn")], graded("pass")),
      reliance(importance),
    ),
    model.warnings.length > 0 &&
      card("Notes from training", null, notices(model.warnings, "neutral")),
    model.leaderboard?.length > 0 && leaderboard(model.leaderboard),
  ];
}

function banner({ verdict, reason }, fit) {
  const { tone, label } = GRADES[verdict];
  return el(
    `section.verdict.${tone}`,
    el("div.row", el("h2", reason), badge(tone, label)),
    el("p", prose(fit.reason)),
  );
}

function tile({ key, label, meaning, format }, { train, validation, baseline }) {
  const others = [
    validation && `Training ${format(train[key])}`,
    `Guessing ${format(baseline[key])}`,
  ];
  return el(
    "article.card",
    el("h3", label, " ", el("small.muted", `(${meaning})`)),
    el(
      "p",
      el("span.large", format((validation ?? train)[key])),
      " ",
      el("small.muted", validation ? "on held-out rows" : "in training"),
    ),
    el("small.muted", others.filter(Boolean).join(" · ")),
  );
}

function checklist(model, troubled, passed) {
  const list = (checks) =>
    el(
      "ul.checks",
      checks.map((check) => checkItem(model, check)),
    );
  const total = troubled.length + passed.length;
  return card(
    "Checks",
    total ? `${passed.length} of ${total} pass` : "None applies to this model.",
    troubled.length > 0 && list(troubled),
    passed.length > 0 && (troubled.length ? folded("Those that pass", list(passed)) : list(passed)),
  );
}

function checkItem(model, { name, verdict: grade, finding, advice, settings }) {
  const { tone, label } = GRADES[grade];
  const title = el("div.row", el("h3", CHECKS[name].question), badge(tone, label));
  if (grade === "pass") return el("li", { title: finding }, title);
  const from = `${model.name}@${model.version}`;
  const canFollow = model.dataset && Object.keys(settings).length > 0;
  return el(
    "li",
    title,
    el("p", prose(finding)),
    el("p.muted", prose(advice)),
    canFollow &&
      link(addressOf.training(model.dataset, { from, advice: name }), "Train with this advice"),
  );
}

function reliance(importance) {
  const shares = Object.entries(importance).sort(([, a], [, b]) => b - a);
  const items = shares.map(([label, value]) => ({ label, value, text: percent(value) }));
  const meaning = items.length ? "Each column's share in moving the predictions" : "No column.";
  return card("What it relies on", meaning, bars(items.slice(0, MOST_BARS)));
}

function leaderboard(candidates) {
  const error = METRICS[candidates[0].metric].label;
  const rows = candidates.map(({ type, changes, score, terms, winner }) => [
    [METHODS[type], " ", winner && badge("good", "Chosen")],
    el("span.wraps", prose(changes.join("; "))),
    count(terms),
    number(score),
  ]);
  const headers = ["Method", "Change", { figure: "Terms" }, { figure: error }];
  return card(
    "How it was chosen",
    "By cross-validation. Lower is better, and a gain within noise does not count.",
    folded(counted(rows.length, "candidate"), table("Candidates", headers, rows)),
  );
}
