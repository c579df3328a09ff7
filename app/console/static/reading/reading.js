// How one file is read. Each file gets its own, so no option passes from one file to the next.

import { el } from "../dom.js";
import { slot } from "../parts/feedback.js";
import { form, submitButton } from "../parts/forms.js";
import { folded } from "../parts/layout.js";
import { adviceIn, wayOf } from "./advice.js";
import { ALL_OPTIONS, OF_ONE_SHEET, optionFields } from "./options.js";

export const DECLINED = Symbol("declined");

/** `read` gets the options whenever the file is to be read again. It may give DECLINED. */
export function readingOf({ name, given = {}, offered = ALL_OPTIONS }, read) {
  const fields = optionFields(offered, given);
  let pending;

  /** One at a time, since each may store a dataset. */
  function again() {
    pending ??= read(fields.values()).finally(() => (pending = null));
    return pending;
  }

  const panel = folded(
    "How to read the file",
    form(again, fields.element, submitButton(`Read ${name} again`)),
  );

  function reveal(option) {
    panel.open = true;
    fields.focus(option);
  }

  function remedy(advice) {
    const outcome = slot();
    async function follow({ option, value }) {
      const before = fields.values();
      if (option === "sheet") fields.reset(forAnySheet(before));
      fields.set(option, value);
      if ((await again()) === DECLINED) fields.reset(before);
    }
    const start = (piece) => pending ?? outcome.show(follow(piece), `Reading ${name}…`);
    const button = (piece) => {
      const [label, onclick] = piece.value
        ? [`Read it again ${wayOf(piece)}`, () => start(piece)]
        : [["Set ", el("code", piece.option), "…"], () => reveal(piece.option)];
      return el("button.small", { type: "button", onclick }, label);
    };
    return [el("div.actions", advice.map(button)), outcome.element];
  }

  /** The notice, with a button for each way of reading that it advises. */
  function advised(notice) {
    const advice = adviceIn(notice, offered);
    return advice.length > 0 ? { ...notice, remedy: remedy(advice) } : notice;
  }

  /** Throws the error on, with those buttons. */
  function refused(error) {
    const advice = adviceIn(error, offered);
    if (advice.length > 0 && !error.remedy) {
      error.remedy = remedy(advice);
      reveal(advice[0].option);
    }
    throw error;
  }

  /** Adds options that held for this `sheet`, where the person has not chosen otherwise. */
  function complete(options, sheet) {
    const chosen = fields.values();
    const isSameSheet = !chosen.sheet || chosen.sheet === sheet;
    for (const [option, value] of Object.entries(isSameSheet ? options : forAnySheet(options))) {
      if (Array.isArray(value) || !chosen[option]) fields.set(option, value);
    }
  }

  return { panel, options: fields.values, complete, advised, refused };
}

const forAnySheet = (options) =>
  Object.fromEntries(Object.entries(options).filter(([name]) => !OF_ONE_SHEET.includes(name)));
