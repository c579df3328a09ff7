// A file that continues an earlier dataset, and so must be read as that one was.

import { listed } from "../format.js";
import { upload } from "./files.js";

const marksOf = ({ columns }) => [
  ...new Set(columns.flatMap((one) => one.gap_words.filter((word) => !one.dropped.includes(word)))),
];

/** With the earlier marks for a missing value, and its conventions where this file shows none. */
export async function uploadLike(earlier, file, options) {
  if (!earlier) return upload(file, options);
  const missing = [...new Set([...marksOf(earlier), ...(options.missing ?? [])])];
  const first = (type) => earlier.columns.find((column) => column.type === type) ?? {};
  const conventions = { date_order: first("date").date_order, decimal: first("number").decimal };
  return upload(file, { ...options, missing }).catch((error) => {
    if (error.code !== "ambiguous_column") throw error;
    return upload(file, { ...conventions, ...options, missing });
  });
}

/** Null if no mark is passed on. */
export function marksNote(earlier) {
  const marks = earlier ? marksOf(earlier) : [];
  if (marks.length === 0) return null;
  return `A file is read with ${listed(marks)} as missing, as ${earlier.name} was.`;
}
