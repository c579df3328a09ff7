// The controls for the options that settle what a file leaves in doubt.

import { el } from "../dom.js";
import { field, linesInput, linesOf, menu } from "../parts/forms.js";

const detected = (...pairs) => menu([["", "Detect"], ...pairs]);
const typed = (properties) => el("input", { placeholder: "Detect", ...properties });

const FIELDS = {
  date_order: () => [
    "Dates",
    detected(
      ["dmy", "Day first: 31/12"],
      ["mdy", "Month first: 12/31"],
      ["ymd", "Year first: 24-12-31"],
    ),
  ],
  decimal: () => ["Decimal mark", detected([".", "Point: 1.5"], [",", "Comma: 1,5"])],
  delimiter: () => ["Delimiter", typed(), "One character, or “tab”"],
  header_row: () => ["Header row", typed({ type: "number", min: 0 }), "From 1; 0 if there is none"],
  sheet: () => ["Sheet", typed(), "Its name or position"],
  encoding: () => ["Encoding", typed(), "Such as shift_jis"],
  keep_totals: () => [
    "Rows of totals",
    menu([
      ["", "Leave out"],
      ["true", "Keep"],
    ]),
  ],
  missing: () => ["Marks of a missing value", linesInput(), "One on each line, such as -200"],
  text: () => ["Columns to keep as written", linesInput(), "One on each line"],
  category: () => ["Numbers that are categories", linesInput(), "One column on each line"],
};

export const ALL_OPTIONS = Object.keys(FIELDS);

/** Those of a file that a model reads: its cells follow the training file's rules. */
export const LAYOUT_OPTIONS = ["delimiter", "header_row", "sheet", "encoding", "keep_totals"];

/** Those that say nothing about a workbook's other sheets. */
export const OF_ONE_SHEET = ["header_row", "text", "category"];

const isList = (control) => control instanceof HTMLTextAreaElement;

export function optionFields(names, given) {
  const parts = new Map(names.map((name) => [name, FIELDS[name]()]));
  const controlOf = (name) => parts.get(name)[1];
  const valueOf = (control) => (isList(control) ? linesOf(control) : control.value);

  /** A list is added to, and any other option is replaced. */
  function set(name, value) {
    const control = controlOf(name);
    const listed = () => [...new Set([linesOf(control), value].flat())].join("\n");
    control.value = isList(control) ? listed() : value;
  }

  function values() {
    const pairs = names.map((name) => [name, valueOf(controlOf(name))]);
    return Object.fromEntries(pairs.filter(([, value]) => value.length > 0));
  }

  function reset(options) {
    for (const name of names) {
      controlOf(name).value = "";
      if (options[name] != null) set(name, options[name]);
    }
  }

  reset(given);
  const fields = [...parts.values()].map((each) => field(...each));
  const focus = (name) => controlOf(name).focus();
  return { element: el("div.fields", fields), set, reset, values, focus };
}
