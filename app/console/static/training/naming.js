// A model's name: one to offer, and what it means to use one that is taken.

import { all } from "../api.js";
import { el } from "../dom.js";
import { unfinishedJobs } from "../parts/jobs.js";

const LONGEST_STEM = 50; // Of 64, which leaves room for what tells names apart.

export const nameInput = () => el("input", { required: true, pattern: "[a-z0-9_\\-]{1,64}" });

/** By name: its model, or null if its first version is still in training. */
export async function takenNames() {
  const jobs = await unfinishedJobs();
  const models = await all("models");
  return new Map([...jobs.map(({ model }) => [model, null]), ...models.map((it) => [it.name, it])]);
}

/** After the file. Letters that a name cannot hold leave a fingerprint, so that files stay apart. */
export function freeName(fileName, taken) {
  const stem = fileName.replace(/(\.[a-z][a-z0-9]{1,6}){1,2}$/i, "").toLowerCase();
  const plain = stem.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  const words = (plain.match(/[a-z0-9_]+/g) ?? ["model"]).join("-").slice(0, LONGEST_STEM);
  const base = /(?![a-z])\p{L}/u.test(plain) ? `${words}-${fingerprint(stem)}` : words;
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${base}-${number}`;
  return name;
}

function fingerprint(text) {
  const hash = [...text].reduce((sum, letter) => (sum * 131 + letter.codePointAt(0)) % 36 ** 5, 0);
  return hash.toString(36);
}

/** Null if the name is free. */
export function nameNotice(name, { target, promote }, taken) {
  if (!taken.has(name)) return null;
  const model = taken.get(name);
  if (!model) return `“${name}” is taken by a model in training. This would add a version to it.`;
  const live = `version ${model.version}`;
  const fate =
    promote === "if_better"
      ? `replaces ${live} only if it is better`
      : promote
        ? `replaces ${live} as the live one`
        : `leaves ${live} live`;
  const other = target && target !== model.target ? `, not ${target}` : "";
  return (
    `“${name}” is taken by a model that predicts ${model.target}${other}. ` +
    `This adds a version to it, and ${fate}. For a separate model, choose another name.`
  );
}
