// A question that must be answered before anything else is done.

import { el, newId } from "../dom.js";
import { form } from "./forms.js";

/** Gives true once `action` has succeeded, or false if the person declines. */
export function ask({ title, verb, isDestructive, action = () => {} }, ...content) {
  const heading = el("h2", { id: newId() }, title);
  const dialog = el("dialog.card");
  const dismiss = () => dialog.close();
  async function proceed() {
    await action();
    dialog.close("done");
  }
  const buttons = el(
    "div.actions",
    el(isDestructive ? "button.danger" : "button.primary", verb),
    el("button", { type: "button", onclick: dismiss, autofocus: isDestructive }, "Cancel"),
  );
  dialog.append(form(proceed, heading, content, buttons));
  dialog.setAttribute("aria-labelledby", heading.id);
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", dismiss);
  return new Promise((answer) => {
    dialog.onclose = () => {
      removeEventListener("hashchange", dismiss);
      dialog.remove();
      answer(dialog.returnValue === "done");
    };
  });
}
