// One version of a model: its heading, and the tab that the address names.

import { addressOf, modelPath, path, redraw } from "../addresses.js";
import { all, get } from "../api.js";
import { el } from "../dom.js";
import { counted } from "../format.js";
import { later } from "../parts/feedback.js";
import { badge, dotted, heading, link } from "../parts/layout.js";
import { isLive } from "../parts/live.js";
import { METHODS } from "../words.js";
import { effectsTab } from "./effects.js";
import { exportTab } from "./export.js";
import { monitorTab } from "./monitor.js";
import { newDataTab } from "./newdata.js";
import { predictTab } from "./predict.js";
import { reportTab } from "./report.js";
import { verdictTab } from "./verdict.js";
import { versionsTab } from "./versions.js";

const TABS = new Map([
  ["verdict", { label: "Verdict", content: verdictTab }],
  ["effects", { label: "Effects", content: effectsTab }],
  ["predict", { label: "Try it", content: predictTab }],
  ["data", { label: "New data", content: newDataTab }],
  ["report", { label: "Report", content: reportTab }],
  ["monitor", { label: "Monitor", content: monitorTab }],
  ["export", { label: "Export", content: exportTab }],
  ["versions", { label: "Versions", content: versionsTab }],
]);

export async function modelPage({ name, version, tab, query, signal }) {
  if (!TABS.has(tab)) throw new Error("There is no page at this address.");
  const listVersions = () => all(path`models/${name}/versions`);
  const model = await get(modelPath({ name, version }));
  const versions = await listVersions();
  const live = versions.find(isLive);

  // It may have been changed from another tab or a terminal.
  async function checkLive() {
    const now = await listVersions().catch(() => versions);
    if (now.find(isLive).version !== live.version && !signal.aborted) redraw();
  }
  addEventListener("focus", checkLive, { signal });

  const links = [...TABS].map(([each, { label }]) =>
    el("a", { href: addressOf.model(model, each), ariaCurrent: each === tab && "page" }, label),
  );
  return [
    modelHeading(model, live, versions.at(-1), tab),
    el("nav.tabs", { ariaLabel: "This model" }, links),
    later(TABS.get(tab).content(model, { versions, live, query, signal }), "Loading…"),
  ];
}

function modelHeading(model, live, newest, tab) {
  const { name, version, target, type, rows } = model;
  const other = (it, what) => link(addressOf.model(it, tab), `Version ${it.version} is ${what}`);
  const state =
    version === live.version
      ? [badge("good", `Version ${version} is live`), newest !== live && other(newest, "newer")]
      : [badge("warn", `Version ${version} is not live`), other(live, "live")];
  return heading(
    name,
    dotted([...state, `predicts ${target}`, METHODS[type], counted(rows.used, "row")]),
    el("a.button", { href: addressOf.trainingAgain(model) }, "Train again"),
  );
}
