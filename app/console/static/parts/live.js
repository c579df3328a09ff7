// The live version: moving it, and how another version stands beside it.

import { modelPath, path, redraw } from "../addresses.js";
import { find, get, post, put } from "../api.js";
import { el } from "../dom.js";
import { comparisonNote } from "./comparison.js";
import { ask } from "./dialog.js";
import { later, prose } from "./feedback.js";
import { actionButton } from "./forms.js";

export const isLive = ({ aliases }) => aliases.includes("live");

/** Gives false if the move needs force, and the person declines. */
export async function moveAlias({ name, version }, alias) {
  const move = (force) =>
    put(path`models/${name}/aliases/${alias}`, JSON.stringify({ version, force }));
  return move(false).catch((error) => {
    if (error.code !== "incompatible") throw error;
    const title = "Callers would get another kind of answer";
    const question = { title, verb: "Force it", isDestructive: true, action: () => move(true) };
    return ask(question, el("p", prose(error.message)));
  });
}

export function promoter(model, live) {
  const { name, version } = model;
  const verb = version < live.version ? "Roll back" : "Promote";
  async function promote() {
    const isMeant = await ask(
      { title: `Make version ${version} live?`, verb },
      el(
        "p",
        `It will answer calls to “${name}” from now on, in place of version ${live.version}.`,
      ),
      comparedWith(model, live, "the live version"),
    );
    if (isMeant && (await moveAlias(model, "live"))) redraw();
  }
  return actionButton(verb, promote, `${verb}: version ${version}`);
}

/** A version beside the live one, or the live one beside the version that it replaced. */
export async function besideLive(model, { versions, live }) {
  if (model.version !== live.version) {
    const comparison = comparedWith(model, live, "the live version");
    return el("div.beside", comparison, promoter(model, live));
  }
  if (versions.length === 1) return null;
  const { items } = await get(path`models/${model.name}/aliases/live/history`, { limit: 1 });
  const replaced = versions.find(({ version }) => version === items[0]?.from_version);
  return replaced && comparedWith(model, replaced, "the formerly live version");
}

function comparedWith(model, other, role) {
  const names = [`Version ${model.version}`, `${role} ${other.version}`];
  const impossible = (why) =>
    el("p.note.neutral", `${names[0]} cannot be compared with ${names[1]}. `, prose(why));

  async function note() {
    if (model.target !== other.target) {
      return impossible(`It predicts ${model.target}, not ${other.target}.`);
    }
    try {
      const { comparison, dataset } = await compare(model, other);
      return comparisonNote(comparison, model, names, dataset.name);
    } catch (error) {
      if (error.status >= 500) throw error;
      return impossible(error.message);
    }
  }
  return later(note(), `Comparing it with ${names[1]}…`);
}

/** Each scores a whole dataset twice, and its answer never changes. */
const comparisons = new Map();

/** On the newer version's training rows, or else the older one's. */
async function compare(model, other) {
  const against = `${other.name}@${other.version}`;
  const key = `${model.version} ${against}`;
  if (comparisons.has(key)) return comparisons.get(key);
  const newestFirst = [model, other].sort((a, b) => b.version - a.version);
  let refusal = new Error("Their data is not stored. Compare them on a file, under New data.");
  for (const id of new Set(newestFirst.map(({ dataset }) => dataset))) {
    const dataset = id && (await find(path`datasets/${id}`));
    if (!dataset) continue;
    try {
      const body = JSON.stringify({ against, dataset: id });
      const comparison = await post(`${modelPath(model)}/compare`, body);
      return comparisons.set(key, { comparison, dataset }).get(key);
    } catch (error) {
      refusal = error; // It may lack a column of the other version.
    }
  }
  throw refusal;
}
