// Whether to trust a model: its standing, its figures against a guess, and its checks.

import { addressOf, modelPath, path } from "../addresses.js";
import { find, get } from "../api.js";
import { el } from "../dom.js";
import { count, number, percent } from "../format.js";
import { bars } from "../parts/charts.js";
import { banner, later, notices, prose } from "../parts/feedback.js";
import { badge, card, folded, link, table } from "../parts/layout.js";
import { besideLive } from "../parts/live.js";
import { metricTile } from "../parts/metrics.js";
import { CHECKS, GRADES, METHODS, METRICS, intervalOf, keyMetrics } from "../words.js";

const MOST_BARS = 12;

export async function verdictTab(model, context) {
  const [metrics, { checks, importance }] = await Promise.all([
    get(`${modelPath(model)}/metrics`),
    get(`${modelPath(model)}/diagnostics`),
  ]);
  const ordered = Object.keys(CHECKS).flatMap((name) => checks.filter((it) => it.name === name));
  const graded = (grade) => ordered.filter((it) => it.verdict === grade && !hasSettings(it));
  const troubled = [...checks.filter(hasSettings), ...graded("fail"), ...graded("warn")];
  const job = context.query.get("job");
  return [
    banner(GRADES[model.standing.verdict], model.standing.reason, metrics.fit.reason),
    job && model.version !== context.live.version && later(heldBack(job)),
    later(besideLive(model, context)),
    el(
      "div.tiles.thirds",
      keyMetrics(model, metrics).map((figure) => tile(figure, metrics)),
    ),
    metrics.validation && el("p.muted", scheme(model)),
    el("div.halves", checklist(model, troubled, graded("pass")), reliance(model, importance)),
    model.warnings.length > 0 &&
      card("Notes from training", null, notices(model.warnings, "neutral")),
    model.leaderboard?.length > 0 && leaderboard(model.leaderboard),
  ];
}

/** The API lists such checks first, with the best advice at the top. */
const hasSettings = ({ settings }) => Object.keys(settings).length > 0;

/** How rows were held out, and why, if Lineal had a reason of its own. */
function scheme({ settings, warnings }) {
  const { folds, holdout, time, group } = settings.validation;
  const parts = [
    folds ? `each of ${folds} folds in turn` : `${number(100 * holdout)}% of the rows`,
    time && `later in “${time}” than the rest`,
    group && `split by “${group}”`,
  ];
  const why = warnings.find(({ code }) => code === "validated_by_time")?.message ?? "";
  return `Held out: ${parts.filter(Boolean).join(", ")}. ${why}`;
}

function tile(metric, { train, validation, baseline, headline }) {
  const where = validation ? "on held-out rows" : "in training";
  const others = { Training: validation && train, Guessing: baseline };
  return metricTile(metric, validation ?? train, where, others, intervalOf(metric, headline));
}

/** Why a version that was meant to go live did not. */
async function heldBack(id) {
  const job = await find(path`jobs/${id}`);
  return job?.held_back && el("p.note.warn", "It did not go live. ", prose(job.held_back));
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

function checkItem(model, check) {
  const { name, verdict: grade, finding, advice } = check;
  const { tone, label } = GRADES[grade];
  const title = el("div.row", el("h3", CHECKS[name].question), badge(tone, label));
  if (grade === "pass") return el("li", { title: finding }, title);
  return el(
    "li",
    title,
    el("p", prose(finding)),
    el("p.muted", prose(advice)),
    hasSettings(check) && link(addressOf.trainingAgain(model, name), "Train with this advice"),
  );
}

function reliance(model, importance) {
  const shares = Object.entries(importance).sort(([, a], [, b]) => b - a);
  const items = shares.map(([label, value]) => ({ label, value, text: percent(value) }));
  const meaning = items.length ? "Each column's share in moving the predictions" : "No column.";
  return card(
    "What it relies on",
    meaning,
    bars(items.slice(0, MOST_BARS)),
    items.length > 0 && link(addressOf.model(model, "effects"), "See what each column does"),
  );
}

function leaderboard(candidates) {
  const error = METRICS[candidates[0].metric].label;
  const rows = candidates.map(({ type, changes, score, terms, winner }) => [
    [METHODS[type], " ", winner && badge("good", "Chosen")],
    number(score),
    count(terms),
    el("span.wraps", prose(changes.join("; "))),
  ]);
  const headers = ["Method", { figure: error }, { figure: "Terms" }, "With"];
  return card(
    "How it was chosen",
    "Each candidate was scored on the same held-out rows. Lower is better.",
    table("Candidates", headers, rows),
  );
}
