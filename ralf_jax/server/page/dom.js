// Text only ever enters the page as text nodes and properties, never as markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** `box` is left, top, width and height on a canvas of `size`. */
export function place(node, box, size = [1, 1]) {
  ["left", "top", "width", "height"].forEach((side, at) => (node.style[side] = `${(100 * box[at]) / size[at % 2]}%`));
  return node;
}

/** Replaces the children only if `key` has changed, and then gives the focus back to the same place. */
export function fill(parent, key, children) {
  if (parent.dataset.key === JSON.stringify(key)) return;
  const controls = () => [...parent.querySelectorAll("button, input, textarea")];
  const focused = controls().indexOf(document.activeElement);
  parent.dataset.key = JSON.stringify(key);
  parent.replaceChildren(...children());
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus();
}

export const shorten = (text) => ([...text].length > 24 ? `${[...text].slice(0, 23).join("")}…` : text);
