// Everything on the page is built from nodes, so no text is ever read as markup.

export const byId = (id) => document.getElementById(id);

/** `tag` is "name.class.class". Attributes that start with "on" are listeners. */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const drawnFrom = new WeakMap();

/** Redraws only when `data` has changed, so polling leaves focus and selections alone. */
export function draw(node, data, build) {
  const signature = JSON.stringify(data);
  if (drawnFrom.get(node) === signature) return;
  drawnFrom.set(node, signature);
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  node.replaceChildren(...[build()].flat(Infinity).filter(Boolean));
  const key = focused?.dataset.key;
  const successor = key && node.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!successor) return;
  successor.focus({ preventScroll: true });
  if (focused.selectionStart != null) {
    successor.setSelectionRange?.(focused.selectionStart, focused.selectionEnd);
  }
}

/** Makes `nodes` the children of `parent` without moving those that are already there. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
}

export function cached(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}

let toastTimer;

export function toast(text) {
  const node = byId("toast");
  node.textContent = text;
  // Showing it afresh puts it above any dialog that has opened since.
  node.togglePopover(false);
  node.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.togglePopover(false), 6000);
}
