// A model's versions side by side, and the choice of the one that is live.

import { addressOf, modelPath, redraw } from "../addresses.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { moment } from "../format.js";
import { aliasesCard } from "../parts/aliases.js";
import { deleteModel, deleteVersion } from "../parts/deleting.js";
import { later } from "../parts/feedback.js";
import { actionButton } from "../parts/forms.js";
import { badge, card, inSteps, link } from "../parts/layout.js";
import { promoter } from "../parts/live.js";
import { thresholdCard } from "../parts/revising.js";
import { GRADES, METHODS, intervalOf, keyMetrics } from "../words.js";

export async function versionsTab(model, { versions, live, signal }) {
  const newestFirst = versions.toReversed();
  async function discard() {
    if (await deleteModel(model)) location.replace(addressOf.home);
  }
  return [
    card(
      "Versions",
      "Figures are on held-out rows, and a range is a 95% interval. " +
        `A call to “${model.name}” is answered by the live version.`,
      inSteps(el("ul.versions"), newestFirst, 8, (version) => versionItem(version, live, model)),
    ),
    el(
      "div.halves",
      aliasesCard(model, newestFirst),
      model.classes.length === 2 && thresholdCard(model, signal),
    ),
    actionButton("Delete this model", discard),
  ];
}

function versionItem(version, live, shown) {
  const aliases = version.aliases.filter((alias) => alias !== "live");
  async function discard() {
    if (!(await deleteVersion(version))) return;
    if (version.version === shown.version) location.replace(addressOf.model(live, "versions"));
    else redraw();
  }
  return el(
    "li",
    el(
      "div",
      el(
        "h3",
        link(addressOf.model(version), `Version ${version.version}`),
        aliases.map((alias) => [" ", badge("neutral", alias)]),
      ),
      el("small.muted", `${METHODS[version.type]} · ${moment(version.created)}`),
      el("small.warn", difference(version, live)),
    ),
    later(figures(version), "Loading…"),
    el(
      "div.actions",
      version === live ? badge("good", "Live") : promoter(version, live),
      version.aliases.length === 0 &&
        actionButton("Delete", discard, `Delete: version ${version.version}`),
    ),
  );
}

/** Why this version's figures cannot be set against the live one's. */
function difference({ target, dataset }, live) {
  if (target !== live.target) return `Predicts ${target}; the live version predicts ${live.target}`;
  return dataset !== live.dataset && "Trained on another dataset than the live version";
}

async function figures(version) {
  const { standing, headline } = version;
  if (!standing) return el("p.warn", "Its file cannot be read.");
  const metrics = await get(`${modelPath(version)}/metrics`);
  const { validation } = metrics;
  const pair = (term, ...value) => el("div", el("dt", term), el("dd", value));
  const figure = (each) =>
    pair(each.label, each.format(validation?.[each.key]), el("small", intervalOf(each, headline)));
  return el(
    "dl.figures",
    pair("Verdict", badge(GRADES[standing.verdict].tone, standing.reason)),
    keyMetrics(version, metrics).map(figure),
  );
}
