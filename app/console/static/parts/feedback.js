// What the service has to say: waiting, warnings and refusals.

import { el, fill } from "../dom.js";
import { badge, inSteps } from "./layout.js";

/** The service sets names of settings between backticks. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((piece, place) => (place % 2 ? el("code", piece) : piece));

/** After an empty line, a message quotes the SQL with a mark under the mistake. */
export function failure({ message, remedy }) {
  const [words, ...quoted] = message.split("\n\n");
  const excerpt = quoted.length > 0 && el("pre.code", quoted.join("\n"));
  return el("div.note.bad", { role: "alert" }, prose(words), excerpt, remedy);
}

export const waiting = (text) => el("p.waiting", { role: "status" }, text);

/** Each has a `message`, and perhaps a `remedy`: controls that follow its advice. */
export function notices(items, tone = "warn") {
  const note = ({ message, remedy }) => el(`li.note.${tone}`, prose(message), remedy);
  return items.length > 0 && inSteps(el("ul.notes"), items, 6, note);
}

/** A judgement that heads a page. */
export const banner = ({ tone, label }, title, reason) =>
  el(
    `section.verdict.${tone}`,
    el("div.row", el("h2", title), badge(tone, label)),
    el("p", prose(reason)),
  );

/** A place for what is still to come. `show` fills it, and only the last call counts. */
export function slot() {
  const element = el("div.stack");
  let latest;
  async function show(coming, meanwhile) {
    latest = coming;
    if (meanwhile) fill(element, waiting(meanwhile));
    const content = await coming.catch(failure);
    if (latest === coming) fill(element, content);
  }
  return { element, show };
}

export function later(coming, meanwhile) {
  const place = slot();
  place.show(coming, meanwhile);
  return place.element;
}
