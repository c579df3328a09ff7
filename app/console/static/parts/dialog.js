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
  // The second half of a double click was meant for whatever opened the dialog.
  const onclick = ({ detail }) => detail < 2;
  // Once the action is under way, to close would be to say that it was not done.
  const isBusy = () => dialog.querySelector("form").ariaBusy === "true";
  const cancel = () => isBusy() || dismiss();
  dialog.oncancel = () => !isBusy();
  const buttons = el(
    "div.actions",
    el(isDestructive ? "button.danger" : "button.primary", { onclick }, verb),
    el("button", { type: "button", onclick: cancel, autofocus: isDestructive }, "Cancel"),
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
