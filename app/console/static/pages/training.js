// Trains a model on a dataset. The form is kept as it stands when the page is left.

import { addressOf, path, redraw } from "../addresses.js";
import { find, post } from "../api.js";
import { el } from "../dom.js";
import { counted } from "../format.js";
import { notices } from "../parts/feedback.js";
import { form, submitButton } from "../parts/forms.js";
import { dotted, heading, link } from "../parts/layout.js";
import { rereading } from "../reading/files.js";
import { dropDraft, keepDraft, keepForJob, openDraft } from "../training/draft.js";
import { trainingForm } from "../training/form.js";
import { takenNames } from "../training/naming.js";
import { dataPage } from "./data.js";

export async function trainingPage({ id, query, signal }) {
  const [dataset, taken] = await Promise.all([find(path`datasets/${id}`), takenNames()]);
  if (!dataset) return dataPage({ query, signal, isGone: true });
  const { draft, wasKept, warnings } = await openDraft(dataset, query, taken);
  const { advised, panel } = rereading(dataset, moveTo);
  const { content, read, show } = trainingForm({ dataset, taken, advised }, draft, keep);
  const origin = Object.fromEntries(query);

  function keep(changed) {
    keepDraft(dataset, query, changed);
    // The address's target overrules a kept one, so it must follow the form.
    const { target } = changed.request;
    if (query.has("target") && target !== query.get("target")) {
      query.set("target", target ?? "");
      history.replaceState(null, "", addressOf.training(id, Object.fromEntries(query)));
    }
  }

  /** The same form, on the file as it has been read again. */
  function moveTo(fresh) {
    keepDraft(fresh, query, read().draft);
    if (!signal.aborted) location.hash = addressOf.training(fresh.id, Object.fromEntries(query));
  }

  async function train() {
    const { draft: sent, body } = read();
    if (!taken.has(sent.name)) await refuseIfTaken(sent.name);
    const job = await post(path`models/${sent.name}/train`, body);
    keep(sent);
    keepForJob(job, sent);
    if (!signal.aborted) location.hash = addressOf.job(job.id);
  }

  /** From another tab or a terminal, since the form was opened. */
  async function refuseIfTaken(name) {
    const now = await takenNames();
    if (!now.has(name)) return;
    taken.set(name, now.get(name));
    show();
    throw new Error(`“${name}” has just been taken. Change it, or train to add a version.`);
  }

  function startAfresh() {
    dropDraft(dataset, query);
    redraw();
  }

  const facts = [
    ["On ", link(addressOf.profile(id), dataset.name)],
    counted(dataset.rows, "row"),
    origin.from && `with the settings of ${origin.from}`,
  ];
  const otherData = el("a.button", { href: addressOf.data(origin) }, "Use another dataset");
  const afresh = el("button.small", { onclick: startAfresh }, "Start afresh");
  return [
    heading("Train a model", dotted(facts), ...(origin.from || origin.job ? [otherData] : [])),
    wasKept && el("div.note.neutral.row", "The form is as you left it.", afresh),
    notices(warnings),
    el("div.card", form(train, content, submitButton("Train"))),
    panel,
  ];
}
