// How one file is read. Each file gets its own, so no option passes from one file to the next.

import { el } from "../dom.js";
import { slot } from "../parts/feedback.js";
import { form, submitButton } from "../parts/forms.js";
import { folded } from "../parts/layout.js";
import { adviceIn, wayOf } from "./advice.js";
import { ALL_OPTIONS, optionFields } from "./options.js";

/** `read` is called with the options whenever the person asks to read the file again. */
export function readingOf({ name, given = {}, offered = ALL_OPTIONS }, read) {
  const fields = optionFields(offered, given);
  const again = () => read(fields.values());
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
      fields.set(option, value);
      await again();
    }
    const button = (piece) => {
      const [label, onclick] = piece.value
        ? [`Read it again ${wayOf(piece)}`, () => outcome.show(follow(piece), `Reading ${name}…`)]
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

  return { panel, options: fields.values, advised, refused };
}
