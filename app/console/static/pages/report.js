// The model's report.

import { el } from "../dom.js";
import { downloadButton, fileName } from "../parts/download.js";
import { fetchPage, framed } from "../parts/frame.js";

export async function reportTab(model) {
  const report = await fetchPage(model, "report");
  const blob = new Blob([report], { type: "text/html" });
  return [
    el(
      "div.row.unprinted",
      el("p.muted", "One page with everything in it, to print or to hand to an auditor."),
      el(
        "div.actions",
        el("button", { onclick: () => print() }, "Print"),
        downloadButton("Download the report", blob, fileName(model, "-report.html")),
      ),
    ),
    framed("Report", report),
  ];
}
