// A job's progress. When the job succeeds, its model takes this page's place.

import { addressOf, path } from "../addresses.js";
import { get } from "../api.js";
import { el, fill } from "../dom.js";
import { capitalised } from "../format.js";
import { deleteJob } from "../parts/deleting.js";
import { failure, waiting } from "../parts/feedback.js";
import { actionButton } from "../parts/forms.js";
import { cancelJob, isUnfinished } from "../parts/jobs.js";
import { heading } from "../parts/layout.js";

const POLL_SECONDS = 0.4;
const RETRY_MILLISECONDS = 2000;

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export async function jobPage({ id, signal }) {
  let job = await get(path`jobs/${id}`);
  const stage = el("p", { role: "status" });
  const bar = el("progress", { ariaLabel: "Progress" });
  const trouble = el("div");
  const cancel = actionButton("Cancel", () => cancelJob(job));
  const leave = el("small.muted", "You can leave this page: training goes on.");
  const panel = el("div.card.stack", stage, bar, leave, trouble, cancel);

  async function poll() {
    try {
      job = await get(path`jobs/${id}`, { wait: POLL_SECONDS });
      fill(trouble);
    } catch (error) {
      // Jobs outlive a restart of the service, so keep asking.
      fill(trouble, failure(error));
      await pause(RETRY_MILLISECONDS);
    }
  }

  async function follow() {
    while (isUnfinished(job) && !signal.aborted) {
      const { stage: name, fraction } = job.progress;
      const text = job.status === "queued" ? "Waiting for a worker…" : `${capitalised(name)}…`;
      if (stage.textContent !== text) stage.textContent = text;
      bar.value = fraction;
      await poll();
    }
    if (!signal.aborted) fill(panel, ending(job));
  }

  follow();
  return el("div.stack.narrow", heading(`Training ${job.model}`), panel);
}

function ending(job) {
  const { id, status, model: name, version, dataset, error, held_back } = job;
  if (status === "succeeded") {
    location.replace(addressOf.model({ name, version }, "verdict", { job: held_back && id }));
    return waiting("Opening the model…");
  }
  const cancelled = el("p.note.neutral", { role: "status" }, "Cancelled. No version was made.");
  async function discard() {
    if (await deleteJob(job)) location.replace(addressOf.home);
  }
  return [
    status === "failed" ? failure({ message: error.detail }) : cancelled,
    el(
      "div.actions",
      el("a.button", { href: addressOf.training(dataset, { job: id }) }, "Back to the settings"),
      actionButton("Delete this job", discard),
    ),
  ];
}
