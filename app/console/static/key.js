// The API key. It is kept for this tab only, and travels only in the Authorization header.

import { forget, recall, remember } from "./memory.js";

const ITEM = "key";

export const keyRequired = document.documentElement.dataset.access === "key";

export const storedKey = () => recall(ITEM);
export const storeKey = (key) => remember(ITEM, key);
export const forgetKey = () => forget(ITEM);
export const isLocked = () => keyRequired && !storedKey();

export function authorization() {
  const key = storedKey();
  if (!key) return {};
  // A header holds bytes, not characters.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` };
}
