// The place to drop a file.

import { addressOf } from "../addresses.js";
import { el, fill } from "../dom.js";
import { upload } from "../reading/files.js";
import { readingOf } from "../reading/reading.js";
import { slot } from "./feedback.js";

// A wrong guess at the delimiter or the encoding can also take a file past a limit.
const ABOUT_THE_FILE = [413, 415, 422];

export function uploader(signal) {
  const outcome = slot();
  const panel = el("div");
  let latest;

  function take(file) {
    const reading = readingOf({ name: file.name }, read);
    function read(options) {
      return outcome.show(upload(file, options).then(open, refused), `Reading ${file.name}…`);
    }
    function open({ id }) {
      if (file === latest && !signal.aborted) location.hash = addressOf.profile(id);
    }
    function refused(error) {
      if (file === latest && ABOUT_THE_FILE.includes(error.status)) fill(panel, reading.panel);
      reading.refused(error);
    }
    latest = file;
    fill(panel);
    read({});
  }

  return el("section.stack", dropZone(take), outcome.element, panel);
}

function dropZone(take) {
  const picker = el("input.unseen", { type: "file" });
  const zone = el(
    "label.drop",
    picker,
    el("strong", "Drop a table here, or ", el("u", "choose a file")),
    el("span.muted", "CSV, Excel, Parquet or JSON, just as you have it"),
  );
  picker.onchange = () => {
    take(picker.files[0]);
    picker.value = ""; // So that the same file, once mended, can be chosen again.
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (dataTransfer.files.length) take(dataTransfer.files[0]);
  };
  return zone;
}
