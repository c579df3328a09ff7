// Calls to the service. A refusal becomes a Problem that carries the service's own words.

import { withQuery } from "./addresses.js";
import { authorization, isLocked } from "./key.js";

class Problem extends Error {
  constructor({ status, code, detail, errors }) {
    super(detail);
    Object.assign(this, { status, code, column: errors?.[0]?.column });
  }
}

export async function send(method, path, { query, body, accept = "*/*" } = {}) {
  // A page may still be at work when the key is forgotten.
  if (isLocked()) throw new Problem({ code: "locked", detail: "Enter your key first." });
  const headers = { ...authorization(), Accept: accept };
  // The service reads a file's format from its content. The browser's guess is often wrong.
  if (body instanceof File) headers["Content-Type"] = "application/octet-stream";
  const response = await fetch(withQuery(path, query), { method, body, headers }).catch(() =>
    explainSilence(body),
  );
  if (response.ok) return response;
  const { status } = response;
  const fromProxy = () => ({ status, detail: `The request failed with status ${status}.` });
  throw new Problem(await response.json().catch(fromProxy));
}

async function explainSilence(body) {
  if (body instanceof File && !(await isReadable(body))) {
    const detail = `${body.name} has changed or moved since you chose it. Choose it again.`;
    throw new Problem({ code: "file_gone", detail });
  }
  const detail = "Lineal did not answer. Check that it is running, then try again.";
  throw new Problem({ code: "unreachable", detail });
}

/** A browser lets go of a file that is changed or moved after it was chosen. */
export async function isReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
    return true;
  } catch {
    return false;
  }
}

const json = async (...request) => (await send(...request)).json();

export const get = (path, query) => json("GET", path, { query });
export const post = (path, body, query) => json("POST", path, { body, query });
export const put = (path, body) => json("PUT", path, { body });
export const remove = (path) => send("DELETE", path);

/** Null in place of a 404. */
export const find = (path) =>
  get(path).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });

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
