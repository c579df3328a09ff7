// Stores files as datasets, and reads them again. The service keeps a table as it was read, and
// not its file, so the file must come from here.

import { path } from "../addresses.js";
import { isReadable, post, remove } from "../api.js";
import { el } from "../dom.js";
import { recall, remember } from "../memory.js";
import { ask } from "../parts/dialog.js";
import { field } from "../parts/forms.js";
import { adviceIn } from "./advice.js";
import { likelyOptions, lostOptions } from "./lost.js";
import { ALL_OPTIONS } from "./options.js";
import { DECLINED, readingOf } from "./reading.js";

const LONGEST_NAME = 200;

/** By dataset, until the page is reloaded. */
const atHand = new Map();

export const datasetName = (text) => [...text].slice(0, LONGEST_NAME).join("");

export async function upload(file, options, name = datasetName(file.name)) {
  const dataset = await post("datasets", file, { ...options, name });
  atHand.set(dataset.id, file);
  remember(`options ${dataset.id}`, options);
  return dataset;
}

export const hasFile = ({ inline, lineage }) => !inline && !lineage;

/** The reading of a stored dataset's file. `then` gets the new dataset; the old one stays. */
export function rereading(dataset, then) {
  if (!hasFile(dataset)) return WITHOUT_A_FILE;
  const { name } = dataset;
  const known = recall(`options ${dataset.id}`);
  let isComplete = known != null;
  const reading = readingOf({ name, given: known ?? likelyOptions(dataset) }, async () => {
    const file = await fileOf(dataset);
    if (!file) return DECLINED;
    if (!isComplete) reading.complete(await lostOptions(dataset, file), dataset.read_as.sheet);
    isComplete = true;
    const fresh = await upload(file, reading.options(), name).catch(reading.refused);
    if (fresh.sha256 === dataset.sha256) atHand.set(dataset.id, file);
    else if (!(await wantsOtherFile(file))) {
      isComplete = known != null;
      await remove(path`datasets/${fresh.id}`);
      return DECLINED;
    }
    await then(fresh);
  });
  return reading;
}

const NO_FILE = "This table came from no file, so it cannot be read again.";

const WITHOUT_A_FILE = {
  advised(notice) {
    const isAdvised = adviceIn(notice, ALL_OPTIONS).length > 0;
    return isAdvised ? { ...notice, remedy: el("p.muted", NO_FILE) } : notice;
  },
  refused: (error) => Promise.reject(error),
};

const wantsOtherFile = ({ name }) =>
  ask(
    { title: "This is not the file that was read before", verb: "Use it anyway" },
    el("p", `${name} is another file, or it has been changed since.`),
  );

async function fileOf({ id, name }) {
  if (atHand.has(id) && (await isReadable(atHand.get(id)))) return atHand.get(id);
  const picker = el("input", { type: "file", required: true });
  const isChosen = await ask(
    { title: `Choose ${name} again`, verb: "Read it" },
    el("p", "Lineal keeps the table as it was read, and this page no longer has the file itself."),
    field("File", picker),
  );
  return isChosen && picker.files[0];
}
