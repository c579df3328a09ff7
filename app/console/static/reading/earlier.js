// After a file is read again: what that changed, and a way to delete the earlier dataset.

import { addressOf } from "../addresses.js";
import { el } from "../dom.js";
import { counted, listed } from "../format.js";
import { deleteDataset } from "../parts/deleting.js";
import { actionButton } from "../parts/forms.js";
import { link } from "../parts/layout.js";

const MOST_NAMED = 5;

export function earlierReading(earlier, dataset) {
  const note = el(
    "div.note.good",
    "The file was read again. ",
    changes(earlier, dataset),
    link(addressOf.profile(earlier.id), "The earlier dataset"),
    " is still stored.",
    actionButton("Delete the earlier dataset", discard),
  );
  async function discard() {
    if (await deleteDataset(earlier)) note.remove();
  }
  return note;
}

function changes(earlier, { rows, columns }) {
  const types = new Map(earlier.columns.map(({ name, type }) => [name, type]));
  const retyped = columns
    .filter(({ name, type }) => types.has(name) && types.get(name) !== type)
    .map(({ name, type }) => `${name} (now ${type})`);
  const more = retyped.length - MOST_NAMED;
  const named = more > 0 ? [...retyped.slice(0, MOST_NAMED), `${more} more`] : retyped;
  return [
    rows !== earlier.rows && `It had ${counted(earlier.rows, "row")}. `,
    retyped.length > 0 && `The type changed for ${listed(named)}. `,
  ];
}
