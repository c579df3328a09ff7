// Paper cannot break a frame between its lines. So while printing, a copy of its content stands in.

import { el } from "../dom.js";

export function printFramesWhole() {
  addEventListener("beforeprint", () => {
    removeCopies();
    for (const frame of document.querySelectorAll("iframe")) frame.after(copyOf(frame));
  });
  addEventListener("afterprint", removeCopies);
}

function removeCopies() {
  for (const copy of document.querySelectorAll(".printed")) copy.remove();
}

// A shadow root keeps the two pages' styles apart. The policy forbids a <style> element, but not
// a sheet that a script makes.
function copyOf({ contentDocument: page }) {
  const copy = el("div.printed");
  const root = copy.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(page.querySelector("style")?.textContent ?? "");
  root.adoptedStyleSheets = [sheet];
  root.append(document.importNode(page.body, true));
  return copy;
}
