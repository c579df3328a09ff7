// Builds elements. A string always becomes a text node, so nobody's text is ever read as markup.

/** Takes a tag with its classes, such as "p.muted", then perhaps properties, then children. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.classList.add(...classes);
  fill(element, children);
  // After the children, since a select takes only a value that it has an option for.
  return Object.assign(element, properties);
}

/** Replaces an element's children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...shown);
}

let lastId = 0;

export const newId = () => `id-${++lastId}`;
