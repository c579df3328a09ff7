// The model's report. It is fetched and not linked to, because a link cannot carry the key.

import { modelPath } from "../addresses.js";
import { send } from "../api.js";
import { el } from "../dom.js";

export async function reportTab(model) {
  const report = await (await send("GET", `${modelPath(model)}/report`)).text();
  const onclick = () => download(report, `${model.name}-${model.version}-report.html`);
  return [
    el(
      "div.row",
      el("p.muted", "One page with everything in it, to print or to hand to an auditor."),
      el("button", { onclick }, "Download the report"),
    ),
    framed(report),
  ];
}

// The sandbox runs no script. It loads a page, since a srcdoc would inherit the console's policy,
// which forbids the report's inline styles.
function framed(html) {
  const frame = el("iframe.report", {
    title: "Report",
    sandbox: "allow-same-origin",
    src: "static/console/frame.html",
  });
  frame.onload = () => {
    const root = frame.contentDocument.documentElement;
    root.innerHTML = html;
    new ResizeObserver(() => (frame.style.height = `${root.offsetHeight + 1}px`)).observe(root);
  };
  return frame;
}

function download(html, name) {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
