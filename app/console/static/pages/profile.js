// What a dataset holds, with its alerts first.

import { addressOf, path } from "../addresses.js";
import { find, get } from "../api.js";
import { el } from "../dom.js";
import { alignedWith, cell, count, counted, fixed, number, percent } from "../format.js";
import { bars } from "../parts/charts.js";
import { columnCard, targetChooser } from "../parts/columns.js";
import { deleteDataset } from "../parts/deleting.js";
import { later, notices, slot } from "../parts/feedback.js";
import { actionButton, field } from "../parts/forms.js";
import { card, folded, heading, inSteps, link, table, titled } from "../parts/layout.js";
import { earlierReading } from "../reading/earlier.js";
import { rereading } from "../reading/files.js";

const MOST_BARS = 11;
const MOST_GROUPS = 25;
const PREVIEW = { rows: 5, columns: 100 };

export async function profilePage({ id, query, signal }) {
  const [dataset, earlier] = await Promise.all([
    get(path`datasets/${id}`),
    query.has("earlier") && find(path`datasets/${query.get("earlier")}`),
  ]);
  const chooser = targetChooser(dataset, { value: query.get("target") ?? "", onchange: follow });
  const train = el("a.button.primary", "Train a model");
  const explore = el("a.button", "Explore and prepare");
  const profile = slot();
  const reading = rereading(dataset, (fresh) => {
    const asked = { target: chooser.value, earlier: id };
    if (!signal.aborted) location.hash = addressOf.profile(fresh.id, asked);
  });

  async function discard() {
    if (await deleteDataset(dataset)) location.replace(addressOf.home);
  }

  function follow() {
    const target = chooser.value;
    history.replaceState(null, "", addressOf.profile(id, { target }));
    train.href = addressOf.training(id, { target });
    explore.href = addressOf.explore(id, { target });
    profile.show(sections(dataset, target, reading), "Profiling the table…");
  }

  follow();
  const size = `${counted(dataset.rows, "row")} · ${counted(dataset.columns.length, "column")}`;
  return [
    heading(dataset.name, size, field("Column to predict", chooser), explore, train),
    earlier && earlierReading(earlier, dataset),
    dataset.lineage && origin(dataset.lineage),
    reading.panel,
    profile.element,
    later(firstRows(dataset)),
    actionButton("Delete this dataset", discard),
  ];
}

function origin({ sql, tables }) {
  const sources = Object.entries(tables).map(([name, id]) => link(addressOf.profile(id), name));
  return folded("How this table was made", el("pre.code", sql), el("div.actions", sources));
}

async function sections(dataset, target, reading) {
  const profile = await get(path`datasets/${dataset.id}/profile`, { target });
  const { rows, columns, sample } = profile;
  return [
    alerts([...dataset.warnings, ...profile.alerts].map(reading.advised)),
    profile.target?.relations.length > 0 && relations(profile.target),
    titled("Columns", sample && `Some figures come from a sample of ${count(sample.rows)} rows.`),
    inSteps(el("div.tiles"), columns, 48, (column) => columnCard(column, rows)),
    profile.correlations.length > 0 && correlations(profile.correlations),
  ];
}

function alerts(items) {
  if (items.length === 0) return el("p.note.good", "No alerts: nothing in this table looks wrong.");
  return [titled(counted(items.length, "alert")), notices(items)];
}

function relations({ name, share_of: level, relations: all }) {
  const strengths = all.slice(0, MOST_BARS).map(({ column, explained }) => ({
    label: column,
    value: Math.max(explained, 0),
    text: percent(Math.max(explained, 0)),
  }));
  const [strongest] = all;
  const measure = level == null ? `Average ${name}` : `Share of rows where ${name} is ${level}`;
  return el(
    "div.halves",
    card(`What goes with ${name}`, "How much of it each column explains alone", bars(strengths, 1)),
    card(`${name} by ${strongest.column}`, measure, groupMeans(strongest, level != null)),
  );
}

/** Every group that the profile lists, the smaller ones folded, and the rest as one. */
function groupMeans({ groups, others }, areShares) {
  const furthest = Math.max(...groups.map(({ mean }) => Math.abs(mean)));
  const format = areShares ? percent : alignedWith(furthest, 4);
  const full = areShares ? 1 : Math.max(...groups.map(({ mean }) => mean));
  const bar = ({ value, mean }) => ({
    label: value ?? "(missing)",
    value: mean,
    text: format(mean),
  });
  const largest = new Set(groups.toSorted((a, b) => b.rows - a.rows).slice(0, MOST_GROUPS));
  const smaller = groups.filter((group) => !largest.has(group));
  return [
    bars(groups.filter((group) => largest.has(group)).map(bar), full),
    smaller.length > 0 &&
      folded(counted(smaller.length, "smaller group"), bars(smaller.map(bar), full)),
    others &&
      el(
        "small.muted",
        `And ${counted(others.groups, "rarer group")}, with ${counted(others.rows, "row")}: `,
        `${(areShares ? percent : number)(others.mean)} together.`,
      ),
  ];
}

function correlations(pairs) {
  const items = pairs.slice(0, MOST_BARS).map(({ columns, value }) => ({
    label: columns.join(" and "),
    value,
    text: fixed(2)(value),
  }));
  const scale = "0 is unrelated and 1 is in lockstep; below 0, one falls as the other rises";
  return card("Columns that move together", scale, bars(items, 1));
}

async function firstRows(dataset) {
  const { items } = await get(path`datasets/${dataset.id}/rows`, { limit: PREVIEW.rows });
  const columns = dataset.columns.slice(0, PREVIEW.columns);
  const headers = columns.map(({ name, type }) => (type === "number" ? { figure: name } : name));
  const unrounded = (value, type) => (type === "number" ? value : cell(value, type));
  const rows = items.map((row) => columns.map(({ name, type }) => unrounded(row[name], type)));
  return card("First rows", "As Lineal read them", table("First rows", headers, rows));
}
