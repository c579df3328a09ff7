// Calls to the service. A refusal becomes a Problem that carries the service's own words.

import { withQuery } from "./addresses.js";
import { authorization } from "./key.js";

export class Problem extends Error {
  constructor({ status, code, detail }) {
    super(detail);
    Object.assign(this, { status, code });
  }
}

export async function send(method, path, { query, body } = {}) {
  const options = { method, body, headers: authorization() };
  const response = await fetch(withQuery(path, query), options).catch(() => {
    const detail = "Lineal did not answer. Check that it is running, then try again.";
    throw new Problem({ code: "unreachable", detail });
  });
  if (response.ok) return response;
  const { status } = response;
  const fromProxy = () => ({ status, detail: `The request failed with status ${status}.` });
  throw new Problem(await response.json().catch(fromProxy));
}

const json = async (...request) => (await send(...request)).json();

export const get = (path, query) => json("GET", path, { query });
export const post = (path, body, query) => json("POST", path, { body, query });
export const put = (path, body) => json("PUT", path, { body });

/** Every item of a list. */
export async function all(path, query) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, cursor, limit: 1000 });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}
