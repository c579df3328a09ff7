// Whether a version errs less than another on the same rows.

import { el } from "../dom.js";
import { comparisonNote } from "../parts/comparison.js";
import { field, form, menu, submitButton } from "../parts/forms.js";
import { measure } from "./measuring.js";

export function compareForm({ model, versions, live, run }) {
  const others = versions.filter(({ version }) => version !== model.version).reverse();
  if (others.length === 0) return el("p.muted", "There is no other version to compare it with.");
  const label = (version) => `Version ${version}${version === live.version ? " (live)" : ""}`;
  const rival = menu(
    others.map(({ version }) => [version, label(version)]),
    { value: (others.includes(live) ? live : others[0]).version },
  );

  async function compare(source) {
    const names = [`Version ${model.version}`, `version ${rival.value}`];
    const against = `${model.name}@${rival.value}`;
    const { figures, warnings, button } = await measure(model, "compare", source, { against });
    const note = comparisonNote({ ...figures, warnings: [] }, model, names, source.name);
    return [note, warnings, button];
  }

  return form(
    () => run(compare),
    el("p.muted", `Which errs less on these rows, which must have the column “${model.target}”.`),
    el("div.fields", field("Against", rival)),
    submitButton("Compare the versions"),
  );
}
