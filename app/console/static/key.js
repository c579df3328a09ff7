// The API key. It is kept for this tab only, and travels only in the Authorization header.

const ITEM = "lineal-key";

export const keyRequired = document.documentElement.dataset.access === "key";

export const storedKey = () => sessionStorage.getItem(ITEM);
export const storeKey = (key) => sessionStorage.setItem(ITEM, key);
export const forgetKey = () => sessionStorage.removeItem(ITEM);

export function authorization() {
  const key = storedKey();
  if (!key) return {};
  // A header holds bytes, not characters.
  return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` };
}
