// A form built from the model's inputs, the answer to it, and the same call for curl.

import { modelPath, path } from "../addresses.js";
import { find, post } from "../api.js";
import { el } from "../dom.js";
import { keyRequired } from "../key.js";
import { answer } from "../parts/answer.js";
import { copyButton, curlCommand } from "../parts/curl.js";
import { slot } from "../parts/feedback.js";
import { form, submitButton } from "../parts/forms.js";
import { inputField } from "../parts/inputs.js";
import { card } from "../parts/layout.js";

const LONGEST_IN_COMPACT = 11; // A narrow menu would clip a longer level.
const LOGGED =
  "Press Predict. This model has a log, so the answer is kept and counts in its monitor.";

export async function predictTab(model, { live }) {
  const fields = model.inputs.map((input) => inputField(input, model.seen[input.name]));
  const row = () => Object.fromEntries(fields.map(({ name, read }) => [name, read()]));
  const isLive = model.version === live.version;
  const address = `${isLive ? path`models/${model.name}` : modelPath(model)}/predict`;
  // Nobody chose the typical values or the steps on the way, so they must not reach a log.
  const isLogged = (await find(path`models/${model.name}/logging`)) != null;
  const result = slot();
  const command = el("pre.code", { tabIndex: 0 });

  function show(coming) {
    command.textContent = curlCommand(address, { rows: [row()] });
    return result.show(coming);
  }

  const predict = () => show(explained(model, row()));
  const follow = () => (isLogged ? show(Promise.resolve(el("p.muted", LOGGED))) : predict());

  async function submit() {
    await predict();
    result.element.scrollIntoView({ block: "nearest" });
  }

  const inputs = form(
    submit,
    el(
      needsRoom(model) ? "div.fields.roomy" : "div.fields.compact",
      fields.map(({ element }) => element),
    ),
    submitButton("Predict"),
  );
  inputs.onchange = () => inputs.checkValidity() && follow();
  await follow();
  return [
    el(
      "div.halves",
      card("Inputs", "Filled in with typical values. Empty one if you do not know it.", inputs),
      el("section.card.answer", { ariaLabel: "Prediction", ariaLive: "polite" }, result.element),
    ),
    card("From your own code", commandNote(model, isLive), command, copyButton(command)),
  ];
}

const needsRoom = ({ inputs, seen }) =>
  inputs.some(({ name }) => seen[name].levels.some((level) => level.length > LONGEST_IN_COMPACT));

async function explained(model, row) {
  const interval = model.highest_interval >= 0.95 ? 0.95 : null;
  const body = JSON.stringify({ rows: [row] });
  return answer(
    model,
    row,
    await post(`${modelPath(model)}/predict`, body, { explain: true, interval }),
  );
}

function commandNote({ version }, isLive) {
  const calls = isLive ? "This calls whichever version is live." : `This calls version ${version}.`;
  return keyRequired ? `${calls} Set LINEAL_KEY in your shell first.` : calls;
}
