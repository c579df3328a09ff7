// How a version has done since its release. The service draws the plots.

import { addressOf, modelPath, path, redraw } from "../addresses.js";
import { all, find, get, post, put } from "../api.js";
import { el, fill } from "../dom.js";
import { count, moment, percent } from "../format.js";
import { deleteLog } from "../parts/deleting.js";
import { notices, slot } from "../parts/feedback.js";
import { actionButton, field, form, submitButton } from "../parts/forms.js";
import { fetchPage, framed } from "../parts/frame.js";
import { card, inSteps, table } from "../parts/layout.js";
import { asRequest, tableChooser } from "../reading/chooser.js";
import { LAYOUT_OPTIONS } from "../reading/options.js";

export async function monitorTab(model, { signal }) {
  const logging = await find(path`models/${model.name}/logging`);
  if (!logging) return starter(model);
  const plots = slot();
  const draw = () =>
    plots.show(
      fetchPage(model, "monitor/plots").then((html) => framed("Monitor", html)),
      "Reading the log…",
    );
  async function save() {
    const { id } = await post(`${modelPath(model)}/predictions/dataset`);
    if (!signal.aborted) location.hash = addressOf.profile(id, { target: model.target });
  }
  async function stop() {
    if (await deleteLog(model)) redraw();
  }
  draw();
  return [
    plots.element,
    logging.key && [await outcomes(model, logging, draw), finder(model, logging)],
    el(
      "div.actions",
      logging.key && actionButton("Save the rows with outcomes as a dataset", save),
      actionButton("Stop logging", stop),
    ),
  ];
}

function starter({ name }) {
  const key = el("input", { placeholder: "loan_id" });
  const days = el("input", { type: "number", min: 1, max: 3650, value: 90, required: true });
  async function start() {
    const asked = { key: key.value.trim() || null, days: days.valueAsNumber };
    await put(path`models/${name}/logging`, JSON.stringify(asked));
    redraw();
  }
  return card(
    "Predictions are not being kept",
    "With a log of them you can find any decision again, and see when the model decays.",
    form(
      start,
      field("Key", key, "The field of each record by which its outcome is found."),
      field("Days to keep", days),
      el("div.row", submitButton("Start logging")),
    ),
  );
}

async function outcomes({ name, target }, { key }, redrawPlots) {
  const chooser = tableChooser({ datasets: await all("datasets"), offered: LAYOUT_OPTIONS });
  async function send(source) {
    const { body, query } = asRequest(source);
    const {
      matched,
      unmatched,
      warnings = [],
    } = await post(path`models/${name}/outcomes`, body, query);
    redrawPlots();
    const receipt = `Matched: ${count(matched)}. With no prediction: ${count(unmatched)}.`;
    return [el("p", { role: "status" }, receipt), notices(warnings.map(source.reading.advised))];
  }
  return card(
    "Add outcomes",
    `A table with the columns “${key}” and “${target}”. An outcome replaces any earlier one.`,
    chooser.element,
    form(() => chooser.run(send), submitButton("Add")),
    chooser.outcome,
  );
}

function finder({ name }, logging) {
  const key = el("input", { required: true });
  const found = el("div");
  async function search() {
    const { items } = await get(path`models/${name}/predictions`, { key: key.value });
    if (items.length === 0) fill(found, "None is in the log.");
    else fill(found, inSteps(el("div.stack"), items, 3, decision));
  }
  return card(
    "Find a decision",
    null,
    form(search, field(logging.key, key), el("div.row", submitButton("Find")), found),
  );
}

function decision({ time, version, value, probabilities, inputs }) {
  const chance = probabilities ? ` (${percent(probabilities[String(value)])} likely)` : "";
  const rows = Object.entries(inputs).map(([name, cell]) => [name, String(cell ?? "")]);
  return el(
    "div",
    el("h3", `${value}${chance}`),
    el("small.muted", `Version ${version} · ${moment(time)}`),
    table("Inputs", ["Input", "Value"], rows),
  );
}
