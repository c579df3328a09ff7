// Names such as "staging" by which programs call a version.

import { path, redraw } from "../addresses.js";
import { remove } from "../api.js";
import { el } from "../dom.js";
import { nameInput } from "../training/naming.js";
import { ask } from "./dialog.js";
import { actionButton, field, form, menu } from "./forms.js";
import { card } from "./layout.js";
import { moveAlias } from "./live.js";

export function aliasesCard(model, versions) {
  const { name } = model;
  const alias = nameInput();
  const target = menu(
    versions.map(({ version }) => [version, `Version ${version}`]),
    { value: model.version },
  );
  async function point() {
    if (alias.value === "live") throw new Error("To move `live`, use Promote or Roll back above.");
    if (await moveAlias({ name, version: Number(target.value) }, alias.value)) redraw();
  }
  const existing = versions.flatMap(({ aliases }) => aliases).filter((each) => each !== "live");
  return card(
    "Aliases",
    `A call to “${name}@staging” is answered by the version that “staging” points at.`,
    form(
      point,
      el("div.fields.compact", field("Alias", alias), field("Points at", target)),
      el("button", "Set the alias"),
    ),
    el(
      "div.actions",
      existing.map((each) => remover(name, each)),
    ),
  );
}

function remover(name, alias) {
  const question = {
    title: `Remove the alias “${alias}”?`,
    verb: "Remove",
    isDestructive: true,
    action: () => remove(path`models/${name}/aliases/${alias}`),
  };
  const effect = `Calls to “${name}@${alias}” will fail. The version stays.`;
  return actionButton(`Remove ${alias}`, async () => {
    if (await ask(question, el("p", effect))) redraw();
  });
}
