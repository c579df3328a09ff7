// The columns to learn from, each with its alerts.

import { path } from "../addresses.js";
import { get } from "../api.js";
import { el, fill, newId } from "../dom.js";
import { listed } from "../format.js";
import { prose, slot } from "../parts/feedback.js";
import { checkbox, ticked } from "../parts/forms.js";
import { badge, folded } from "../parts/layout.js";
import { ALERTS } from "../words.js";
import { isTaken, parsed, placesIn, uses, valueAt, withColumn, withValue } from "./request.js";

/** `onprofile` gets the profile, each time that it comes for a new target. */
export function columnTicks({ dataset, change, advised }, onprofile) {
  const rows = dataset.columns.map((column) => columnRow(column, change));
  const status = slot();
  const leakNote = el("div");
  let current;
  let leaks = [];

  async function loadAlerts(target) {
    const profile = await get(path`datasets/${dataset.id}/profile`, { target });
    if (target !== targetOf(current)) return;
    showAlerts([...dataset.warnings, ...profile.alerts]);
    onprofile(profile);
  }

  function showAlerts(alerts) {
    const byColumn = Map.groupBy(alerts.map(advised), ({ column }) => column);
    for (const row of rows) row.showAlerts(byColumn.get(row.column.name) ?? []);
    leaks = alerts.filter(({ code }) => code === "leak").map(({ column }) => column);
  }

  const targetOf = ({ target }) => dataset.columns.find(({ name }) => name === target)?.name ?? "";

  function show(request) {
    const isNewTarget = !current || targetOf(current) !== targetOf(request);
    current = request;
    if (isNewTarget) {
      showAlerts([]);
      status.show(loadAlerts(targetOf(request)), "Looking for leaks and other alerts…");
    }
    for (const row of rows) row.show(request);
    const used = leaks.filter((name) => uses(request, { name }));
    fill(leakNote, used.length > 0 && leakWarning(used, request.target, change));
  }

  const ticks = el(
    "div.ticks",
    rows.map(({ element }) => element),
  );
  const element = el(
    "fieldset",
    el("legend", "Columns to learn from"),
    el("small.muted", "Untick any that you will not know when you ask for a prediction."),
    el("div.stack", ticks, leakNote, status.element),
  );
  return { element, show };
}

function leakWarning(names, target, change) {
  const without = (request) => names.reduce((all, name) => withColumn(all, name, false), request);
  return el(
    "div.note.bad",
    `${listed(names)} may give ${target} away: the model would look good now, and fail in use.`,
    el(
      "div.actions",
      smallButton("Leave out the likely leaks", () => change(without)),
    ),
  );
}

function columnRow(column, change) {
  const { name, type } = column;
  const box = checkbox({ onchange: () => change((it) => withColumn(it, name, box.checked)) });
  const own = el("small.muted");
  const alerts = el("div.alerts", { id: newId() });
  box.setAttribute("aria-describedby", alerts.id);

  function show(request) {
    box.checked = uses(request, column);
    box.disabled = isTaken(request, name) || (type === "id" && !request.features?.includes(name));
    const settings = Object.entries(valueAt(request, ["columns", name]) ?? {});
    fill(own, [type, ...settings.map(([key, value]) => `${key} ${value}`)].join(" · "));
  }

  const showAlerts = (items) =>
    fill(
      alerts,
      items.map((alert) => alertFold(alert, change)),
    );
  return { column, element: el("div", ticked(box, name, " ", own), alerts), show, showAlerts };
}

function alertFold({ code, message, remedy }, change) {
  const label = ALERTS[code] ?? code.replaceAll("_", " ");
  const setting = parsed(`{${/`("columns": \{.*\})`/s.exec(message)?.[1]}}`);
  const follow = (request) =>
    placesIn(setting).reduce((all, at) => withValue(all, at, valueAt(setting, at)), request);
  return folded(
    badge(code === "leak" ? "bad" : "warn", label),
    el("small", prose(message)),
    setting && smallButton("Use this setting", () => change(follow)),
    remedy,
  );
}

const smallButton = (text, onclick) => el("button.small", { type: "button", onclick }, text);
