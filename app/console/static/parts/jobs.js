// Recent jobs, kept up to date for as long as any is unfinished.

import { addressOf, path } from "../addresses.js";
import { all, get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { moment } from "../format.js";
import { failure, prose } from "./feedback.js";
import { actionButton } from "./forms.js";
import { badge, card, entry, inSteps } from "./layout.js";

const RECENT = 50;
const STEP = 3;
const POLL_MILLISECONDS = 1000;
const STATES = {
  queued: ["neutral", "Queued"],
  running: ["warn", "Running"],
  succeeded: ["good", "Succeeded"],
  failed: ["bad", "Failed"],
  cancelled: ["neutral", "Cancelled"],
};

export const isUnfinished = ({ status }) => status === "queued" || status === "running";

export const cancelJob = ({ id }) => post(path`jobs/${id}/cancel`);

export const unfinishedJobs = async () =>
  (await Promise.all(["running", "queued"].map((status) => all("jobs", { status })))).flat();

/** The unfinished ones come first, however old they are, and then those that ended last. */
async function recent() {
  const unfinished = await unfinishedJobs();
  const { items } = await get("jobs", { limit: RECENT });
  const jobs = [...new Map([...unfinished, ...items].map((job) => [job.id, job])).values()];
  const lastEvent = ({ finished, created }) => Date.parse(finished ?? created);
  return jobs.sort((a, b) => isUnfinished(b) - isUnfinished(a) || lastEvent(b) - lastEvent(a));
}

/** `onchange` is called when a job's state has changed, or the person comes back to the tab. */
export async function recentJobs(signal, onchange) {
  const [list, trouble] = [el("div.stack"), el("div")];
  const element = card("Recent jobs", null, trouble, list);
  const statesOf = (jobs) => jobs.map(({ id, status }) => id + status).join();
  let shown, timer;

  function show(jobs) {
    shown = jobs;
    element.hidden = jobs.length === 0;
    fill(
      list,
      inSteps(el("ul.entries"), jobs, STEP, (job) => jobEntry(job, refresh)),
    );
  }

  async function refresh({ isReturning } = {}) {
    if (signal.aborted) return;
    try {
      const jobs = await recent();
      fill(trouble);
      // Drawing the same list again would take the keyboard's focus from it.
      const hasChanged = statesOf(jobs) !== statesOf(shown);
      if (hasChanged) show(jobs);
      if (hasChanged || isReturning) await onchange();
    } catch (error) {
      fill(trouble, failure(error));
    }
    watch();
  }

  function watch() {
    clearTimeout(timer);
    if (shown.some(isUnfinished)) timer = setTimeout(refresh, POLL_MILLISECONDS);
  }

  show(await recent());
  watch();
  addEventListener("focus", () => refresh({ isReturning: true }), { signal });
  return element;
}

function jobEntry(job, refresh) {
  const { id, model, status, version, live, error, created } = job;
  const cancel = () => cancelJob(job).then(() => refresh());
  return entry(
    addressOf.job(id),
    [model, " ", badge(...STATES[status])],
    [
      moment(created),
      version && `made version ${version}${live ? ", which went live" : ""}`,
      error && prose(error.detail),
    ],
    isUnfinished(job) && actionButton("Cancel", cancel, `Cancel: ${model}`),
  );
}
