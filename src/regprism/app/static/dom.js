// The page is described anew after every change, and only what differs is touched. So nothing is
// ever redrawn under the caret, and all text is set as text.

const PROPERTIES = ["checked", "open", "indeterminate"];
const describeds = new WeakMap();
const beingTyped = new WeakSet();
let view;
let due = false;

export function h(tag, props, ...children) {
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  const asNode = (child) => (child.tag ? child : { tag: "#text", props: {}, text: String(child) });
  return { tag, props: props ?? {}, children: present.map(asNode) };
}

export function show(page) {
  view = page;
  redraw();
}

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    const focused = document.activeElement;
    patch(document.body, h("body", null, view()).children);
    if (focused === document.activeElement) return;
    (focused?.isConnected ? focused : document.getElementById(focused?.id))?.focus(); // it has moved
  });
}

// Once the page has been drawn.
export function focusOn(id) {
  redraw();
  queueMicrotask(() => document.getElementById(id)?.focus());
}

function patch(parent, children) {
  const counts = {};
  const keyOf = ({ tag, props }) => {
    const key = `${tag} ${props.key ?? props.id ?? props.class?.split(" ")[0] ?? ""}`;
    return `${(counts[key] = (counts[key] ?? 0) + 1)} ${key}`;
  };
  const wanted = new Map(children.map((child) => [keyOf(child), child]));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = describeds.get(node)?.key;
    wanted.has(key) ? kept.set(key, node) : node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? (child.tag === "#text" ? new Text() : document.createElement(child.tag));
    update(node, child);
    describeds.set(node, { key, props: child.props });
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(node, { tag, props, children, text }) {
  if (tag === "#text") {
    if (node.data !== text) node.data = text;
    return;
  }
  const before = describeds.get(node)?.props ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (name.startsWith("on")) node[name] = value ?? null;
    else if (PROPERTIES.includes(name)) node[name] = Boolean(value);
    else if (name === "value" || name === "key" || value === before[name]) continue;
    else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  patch(node, children);
  const shown = String(props.value ?? "");
  const waits = beingTyped.has(node) && !props.oninput; // for its change event
  if (props.value !== undefined && !waits && (node.value !== shown || tag === "option")) node.value = shown;
}

document.addEventListener("input", ({ target }) => beingTyped.add(target), true);
document.addEventListener("change", ({ target }) => beingTyped.delete(target), true);
document.addEventListener("blur", ({ target }) => beingTyped.delete(target), true);
