// The training form. Its controls and its JSON editor are two views of one request.

import { el, fill } from "../dom.js";
import { targetChooser } from "../parts/columns.js";
import { field, options } from "../parts/forms.js";
import { folded, link } from "../parts/layout.js";
import { CURVE_TYPES, LINEAR_TYPES, METHODS, RATE_TYPES } from "../words.js";
import { columnTicks } from "./columns.js";
import { nameInput, nameNotice } from "./naming.js";
import { parsed, withRole } from "./request.js";
import { settled } from "./scope.js";
import { directionSettings, fitSettings, promotionSetting, rowSettings } from "./settings.js";

/** `onchange` gets each new draft. `read` gives the draft, and the `body` to send. */
export function trainingForm({ dataset, taken, advised }, draft, onchange) {
  const target = targetChooser(dataset, { required: true });
  const type = methodChooser();
  const name = Object.assign(nameInput(), { value: draft.name });
  const editor = el("textarea.code", { rows: 10, spellcheck: false });
  const [nameNote, asideNote] = [el("div", { role: "status" }), el("div", { role: "status" })];
  let distinct = new Map();

  const mayClassify = (column) =>
    distinct.get(column) === 2 ||
    dataset.columns.some((it) => it.name === column && !["number", "duration"].includes(it.type));
  const context = { dataset, advised, change, mayClassify };
  const columns = columnTicks(context, (profile) => {
    distinct = new Map(profile.columns.map((column) => [column.name, column.distinct]));
    show();
  });
  const [fit, ...others] = [fitSettings, directionSettings, rowSettings, promotionSetting].map(
    (build) => build(context),
  );
  const controls = el(
    "fieldset.stack",
    el(
      "div.fields",
      field("Column to predict", target),
      field("Method", type, "Automatic keeps the best of several."),
      field("Model name", name, "Of a–z, 0–9, - and _."),
    ),
    nameNote,
    fit.element,
    asideNote,
    columns.element,
    others.map(({ element }) => element),
  );

  function show() {
    const { request, aside, text } = draft;
    controls.disabled = text != null; // They would write over a half-typed edit.
    target.value = request.target ?? "";
    type.value = request.type;
    for (const part of [fit, columns, ...others]) part.show(request);
    say(nameNote, "warn", nameNotice(draft.name, request, taken));
    say(asideNote, "neutral", aside.length > 0 && setAside(aside));
  }

  function adopt(next) {
    draft = next;
    show();
    onchange(draft);
  }

  function change(edit) {
    adopt(settled(draft, edit(draft.request)));
    editor.value = written(draft);
  }

  target.onchange = () => change((request) => withRole(request, "target", target.value));
  type.onchange = () => change((request) => ({ ...request, type: type.value }));
  name.oninput = () => adopt({ ...draft, name: name.value });
  editor.oninput = () => {
    const request = parsed(editor.value);
    adopt(request ? { ...draft, request, text: undefined } : { ...draft, text: editor.value });
  };
  editor.value = written(draft);
  show();

  const hint = ["Sent as it stands. The ", link("docs", "API"), " lists every setting."];
  const full = folded("Edit the full request", field("Request", editor, hint));
  full.open = controls.disabled;
  return { content: [controls, full], show, read: () => ({ draft, body: editor.value }) };
}

const written = ({ request, text }) => text ?? JSON.stringify(request, null, 2);

/** Only if it is new, or a screen reader would repeat it at every key. */
function say(place, tone, text) {
  if (place.textContent !== (text || "")) fill(place, text && el(`p.note.${tone}`, text));
}

function setAside(settings) {
  const named = ({ place: [name, column, setting], value, target }) => {
    const owner = column ?? target;
    return `${setting ?? name} ${JSON.stringify(value)}${owner ? ` for ${owner}` : ""}`;
  };
  return `Set aside until they apply again: ${settings.map(named).join("; ")}.`;
}

function methodChooser() {
  const named = (types) => options(types.map((type) => [type, METHODS[type]]));
  return el(
    "select",
    named(CURVE_TYPES),
    el("optgroup", { label: "For a number" }, named(LINEAR_TYPES)),
    el("optgroup", { label: "For a count or a positive amount" }, named(RATE_TYPES)),
    el("optgroup", { label: "For a class" }, named(["logistic", "naive_bayes"])),
  );
}
