// Asks for the API key.

import { redraw } from "../addresses.js";
import { el } from "../dom.js";
import { storeKey } from "../key.js";
import { failure } from "../parts/feedback.js";
import { field, form, submitButton } from "../parts/forms.js";
import { heading } from "../parts/layout.js";

const REFUSALS = {
  unauthorized: "Lineal does not know that key.",
  forbidden: "That key is for predictions only. The console needs one with full access.",
};

export function keyPage(refusal) {
  const key = el("input", { type: "password", required: true, autofocus: true });
  function unlock() {
    storeKey(key.value.trim());
    redraw();
  }
  return el(
    "div.card.stack.narrow",
    heading("Enter your key", "This service answers only to those who hold one."),
    refusal && failure({ message: REFUSALS[refusal.code] }),
    form(
      unlock,
      field("API key", key, "One of LINEAL_API_KEYS. It is kept until you close this tab."),
      submitButton("Continue"),
    ),
  );
}
