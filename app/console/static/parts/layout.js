// The pieces that pages are laid out with.

import { el, fill } from "../dom.js";
import { count } from "../format.js";

export const link = (href, text) => el("a", { href }, text);

export const badge = (tone, text) => el(`span.badge.${tone}`, text);

export function heading(title, subtitle, ...beside) {
  const words = el("div", el("h1", { tabIndex: -1 }, title), subtitle && el("p.muted", subtitle));
  return el("header.heading", words, beside.length > 0 && el("div.row", beside));
}

export const titled = (title, subtitle) =>
  el("header", el("h2", title), subtitle && el("p.muted", subtitle));

export const card = (title, subtitle, ...content) =>
  el("section.card.stack", titled(title, subtitle), content);

export const folded = (summary, ...content) =>
  el("details", el("summary", summary), el("div.stack", content));

/** A column whose header is `{ figure: text }` is set to the right. */
export function table(label, headers, rows) {
  const kind = (place) => (headers[place].figure ? ".figure" : "");
  const head = headers.map((text, place) => el(`th${kind(place)}`, text.figure ?? text));
  const body = rows.map((row) =>
    el(
      "tr",
      row.map((text, place) => el(`td${kind(place)}`, text)),
    ),
  );
  const whole = el("table", el("thead", el("tr", head)), el("tbody", body));
  return el("div.scrolls", { role: "region", ariaLabel: label, tabIndex: 0 }, whole);
}

/** Puts `step` items into `container`, and more each time the button is pressed. */
export function inSteps(container, items, step, render) {
  const more = el("button.more", { type: "button", onclick: extend });
  function extend() {
    const shown = container.childElementCount;
    container.append(...items.slice(shown, shown + step).map(render));
    const left = items.length - container.childElementCount;
    more.textContent = `Show more (${count(left)} left)`;
    more.hidden = left === 0;
  }
  extend();
  return [container, more];
}

/** A row of buttons, each of which shows what its function builds. The first is pressed. */
export function switcher(ariaLabel, builders) {
  const panel = el("div");
  const buttons = Object.entries(builders).map(([label, build]) =>
    el("button.plain", { onclick: ({ target }) => open(target, build) }, label),
  );
  function open(chosen, build) {
    for (const button of buttons) button.ariaPressed = String(button === chosen);
    fill(panel, build());
  }
  buttons[0].click();
  return [el("div.tabs", { role: "group", ariaLabel }, buttons), panel];
}

/** Facts in one line. Those that are null or false are left out. */
export const dotted = (facts) =>
  facts.filter(Boolean).map((fact, place) => [place > 0 && " · ", el("span.unbroken", fact)]);

/** An item of `ul.entries`. */
export const entry = (href, title, facts, action) =>
  el("li", el("a", { href }, el("strong", title), el("small.muted", dotted(facts))), action);
