// Shows the page that the address names.

import { redraw } from "./addresses.js";
import { el, fill } from "./dom.js";
import { forgetKey, isLocked, storedKey } from "./key.js";
import { forgetEverything } from "./memory.js";
import { dataPage } from "./pages/data.js";
import { explorePage } from "./pages/explore.js";
import { homePage } from "./pages/home.js";
import { jobPage } from "./pages/job.js";
import { keyPage } from "./pages/key.js";
import { modelPage } from "./pages/model.js";
import { profilePage } from "./pages/profile.js";
import { trainingPage } from "./pages/training.js";
import { failure } from "./parts/feedback.js";
import { heading } from "./parts/layout.js";
import { printFramesWhole } from "./parts/printing.js";

const PAGES = [
  [/^\/?$/, homePage],
  [/^\/datasets\/(?<id>[\w-]+)$/, profilePage],
  [/^\/datasets\/(?<id>[\w-]+)\/explore$/, explorePage],
  [/^\/datasets\/(?<id>[\w-]+)\/train$/, trainingPage],
  [/^\/train$/, dataPage],
  [/^\/jobs\/(?<id>[\w-]+)$/, jobPage],
  [/^\/models\/(?<name>[\w-]+)\/(?<version>[\w-]+)\/(?<tab>\w+)$/, modelPage],
];

const main = document.querySelector("main");
const forgetButton = document.querySelector("#forget-key");
let visit = new AbortController();

async function pageAt(address, signal) {
  if (isLocked()) return keyPage();
  const [place, query] = address.split("?");
  for (const [pattern, page] of PAGES) {
    const match = pattern.exec(place);
    if (match) return page({ ...match.groups, query: new URLSearchParams(query), signal });
  }
  throw new Error("There is no page at this address.");
}

function pageAfter(error) {
  const keyRefused = error.code === "unauthorized" || error.code === "forbidden";
  if (!keyRefused) return [heading("This page cannot be shown"), failure(error)];
  forgetKey();
  return keyPage(error);
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  main.ariaBusy = "true";
  const page = await pageAt(location.hash.slice(1), signal).catch(
    (error) => signal.aborted || pageAfter(error),
  );
  if (signal.aborted) return;
  fill(main, el("div.stack", page));
  main.ariaBusy = "false";
  forgetButton.hidden = !storedKey();
  document.title = `${main.querySelector("h1").textContent} · Lineal`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main.querySelector("h1")).focus();
}

forgetButton.onclick = () => {
  forgetEverything(); // Also the drafts, which name columns.
  redraw();
};
// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
printFramesWhole();
addEventListener("hashchange", show);
show();
