// A list that can be searched. It holds every item, so a search misses none.

import { el, fill } from "../dom.js";
import { count } from "../format.js";
import { card, inSteps } from "./layout.js";

const STEP = 10;

/** So that "cafe" finds "Café". */
const plain = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** `textsOf` gives what an item is found by. `show` takes the items, and may be called again. */
export function searchable(title, { hint, textsOf, render }, ...below) {
  const ariaLabel = `Search ${title.toLowerCase()}`;
  const input = el("input", {
    type: "search",
    ariaLabel,
    placeholder: `Search: ${hint}`,
    oninput: search,
  });
  const tally = el("small.muted", { role: "status" });
  const list = el("div.stack");
  let entries, shown;

  function search() {
    const words = plain(input.value).split(/\s+/).filter(Boolean);
    // Only by the whole of its id, in which any short number would be found.
    const found = entries.filter(({ item, text }) =>
      words.every((word) => text.includes(word) || word === item.id),
    );
    input.hidden = entries.length === 0;
    if (input.hidden) fill(tally, "None yet.");
    else
      fill(tally, words.length > 0 && `${count(found.length)} of ${count(entries.length)} found`);
    fill(
      list,
      found.length > 0 && inSteps(el("ul.entries"), found, STEP, ({ item }) => render(item)),
    );
  }

  function show(items) {
    // Drawing the same list again would take the keyboard's focus from it.
    if (JSON.stringify(items) === shown) return;
    shown = JSON.stringify(items);
    entries = items.map((item) => ({ item, text: plain(textsOf(item).join("\n")) }));
    search();
  }

  const element = card(title, null, el("div.field", input, tally), list, below);
  return { element, show, focus: () => input.focus() };
}
