// Saves a file. It is fetched and not linked to, because a link cannot carry the key.

import { el } from "../dom.js";

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Such as houses-3-report.html. */
export const fileName = ({ name, version }, ending) => `${name}-${version}${ending}`;

export const downloadButton = (label, blob, name) =>
  el("button", { type: "button", onclick: () => download(blob, name) }, label);

export function figuresButton(figures, name) {
  const blob = new Blob([JSON.stringify(figures, null, 2)], { type: "application/json" });
  return downloadButton("Download the figures", blob, name);
}
