// The same call as a command for a POSIX shell.

import { el } from "../dom.js";
import { keyRequired } from "../key.js";

// Between single quotes a shell reads nothing but the closing quote.
const quoted = (text) => `'${text.replaceAll("'", String.raw`'\''`)}'`;

// JSON on one line, with spaces to wrap at.
const spaced = (body) =>
  JSON.stringify(body, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ");

export function curlCommand(address, body) {
  const lines = [
    `curl -s ${quoted(new URL(address, location).href)}`,
    keyRequired && '-H "Authorization: Bearer $LINEAL_KEY"',
    `--json ${quoted(spaced(body))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

export function copyButton(source) {
  const status = el("small.muted", { role: "status" });
  async function onclick() {
    try {
      await navigator.clipboard.writeText(source.textContent);
      status.textContent = "Copied.";
    } catch {
      // Over plain HTTP, browsers keep the clipboard from pages.
      getSelection().selectAllChildren(source);
      status.textContent = "Selected: press Ctrl+C or ⌘C.";
    }
  }
  return el("div.actions", el("button", { onclick }, "Copy the command"), status);
}
