// What tells a dataset from another of its name, such as another reading of its file.

import { counted, listed, moment } from "../format.js";

export function datasetFacts({ rows, columns, created, read_as: { sheet, missing } }) {
  return [
    counted(rows, "row"),
    counted(columns.length, "column"),
    sheet && `sheet ${sheet}`,
    missing.length > 0 && `${listed(missing)} as missing`,
    moment(created, "medium"),
  ].filter(Boolean);
}
