// The small parts that controls are made of. Each takes a value, and a function to change it.

import { focusOn, h, redraw } from "./dom.js";

const MOST_TICKS = 40;
const flags = new Map();

export const BOUNDS = { ">=": "At least", "<=": "At most", ">": "Over", "<": "Under" };

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const valueName = (value) => (value === "" ? "(blank)" : value);
export const replaced = (list, at, item) => list.map((each, place) => (place === at ? item : each));
export const removed = (list, at) => list.filter((_, place) => place !== at);
export const toggled = (list, item, on) => [...list.filter((each) => each !== item), ...(on ? [item] : [])];

// What is merely open, shut or searched for, which the server need not know.
export const flag = (key, initially = false) => flags.get(key) ?? initially;

export function setFlag(key, value) {
  flags.set(key, value);
  redraw();
}

export function button(text, onclick, props = {}) {
  return h("button", { type: "button", onclick, ...props }, text);
}

export function fileButton(words, props, take, kind = "quiet") {
  const onchange = ({ target }) => {
    take([...target.files]);
    target.value = "";
  };
  return h("label", { class: `button ${kind}`, key: props.id }, words, h("input", { type: "file", class: "unseen", ...props, onchange }));
}

export function fold(key, summary, content) {
  const onclick = (event) => {
    event.preventDefault();
    setFlag(key, !flag(key));
  };
  return h("details", { id: key, open: flag(key) }, h("summary", { onclick }, summary), flag(key) && content());
}

export function select(props, choices, value, set) {
  const all = choices.some(([choice]) => choice === value) ? choices : [...choices, [value, String(value)]];
  return h("select", { ...props, value: JSON.stringify(value), onchange: ({ target }) => set(JSON.parse(target.value)) },
    all.map(([choice, words]) => h("option", { key: choice, value: JSON.stringify(choice) }, words)));
}

export function number(props, value, set) {
  const onchange = ({ target }) => set(target.value === "" ? null : Number(target.value));
  return h("input", { type: "number", step: "any", ...props, value: value ?? null, onchange });
}

export function text(props, value, set) {
  return h("input", { autocomplete: "off", ...props, value: value ?? null, onchange: ({ target }) => set(target.value) });
}

export function tick(props, checked, set) {
  return h("input", { type: "checkbox", ...props, checked, onchange: ({ target }) => set(target.checked) });
}

export const labelled = (words, input) => h("label", { class: "beside" }, h("span", null, words), input);
export const labelledTick = (words, props, checked, set) => h("label", { class: "plain" }, tick(props, checked, set), words);
export const badge = (words, kind = "") => h("span", { class: `badge ${kind}` }, words);

export function table(props, heads, body) {
  return h("table", props, h("thead", null, h("tr", null, heads.map((head) => h("th", null, head)))), h("tbody", null, body));
}

const searched = (id) => flag(id, "");

export function search(id, words) {
  const oninput = ({ target }) => setFlag(id, target.value);
  return h("input", { id, type: "search", "aria-label": words, placeholder: words, value: searched(id), oninput });
}

// Whether some texts hold every word that was typed. A * or a ? stands for any letters, or one.
export function matcher(typed) {
  const escaped = (word) => word.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  const pattern = new RegExp(`^${escaped(typed.trim()).replaceAll("?", ".").replace(/\*+/g, ".*")}$`, "is");
  const words = typed.toLowerCase().split(/\s+/);
  const holdsWords = (texts) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
  return (...texts) => holdsWords(texts) || (/[*?]/.test(typed) && pattern.test(texts[0]));
}

export const found = (id) => matcher(searched(id));
export const isSearching = (id) => Boolean(searched(id));

// `values` are pairs of a value and its rows, or undefined while they load.
export function ticks(id, title, values, chosen, set) {
  if (!values) return h("small", null, "Reading its values...");
  const known = new Set(values.map(([value]) => value));
  const all = [...chosen.filter((value) => !known.has(value)).map((value) => [value, null]), ...values];
  const matches = found(`${id}-find`);
  const listed = all.filter(([value]) => matches(value)).filter(([value], at) => at < MOST_TICKS || chosen.includes(value));
  return h("div", { class: "ticks", role: "group", "aria-label": title },
    values.error && h("small", { class: "refusal" }, values.error),
    all.length > MOST_TICKS / 4 && search(`${id}-find`, "Find a value"),
    h("div", null, listed.map(([value, rows]) =>
      h("label", { key: value },
        tick({}, chosen.includes(value), (on) => set(toggled(chosen, value, on))),
        h("span", null, valueName(value)),
        rows !== null && h("small", { "aria-hidden": true }, count(rows))))),
    all.length > listed.length && h("small", null, `${count(listed.length)} of ${count(all.length)} are shown.`));
}

// Two buttons that move an item up or down its list.
export function movers(list, at, set) {
  const mover = (step, sign, words) => {
    const ends = !(at + step in list);
    const move = () => ends || set(replaced(replaced(list, at, list[at + step]), at + step, list[at]));
    return button(sign, move, { key: words, class: "icon", "aria-disabled": ends, "aria-label": `Move ${valueName(list[at])} ${words}` });
  };
  return [mover(-1, "↑", "up"), mover(1, "↓", "down")];
}

// Items that can be added and removed. `draw` takes an item, a function to change it, and its id.
export function rows(id, noun, items, set, blank, draw) {
  const add = () => {
    set([...items, blank]);
    focusOn(`${id}-${items.length}`);
  };
  const remove = (at) => {
    set(removed(items, at));
    focusOn(id);
  };
  return [
    items.map((item, at) =>
      h("div", { class: "rule" },
        h("div", null, draw(item, (changed) => set(replaced(items, at, changed)), `${id}-${at}`)),
        button("×", () => remove(at), { class: "icon", "aria-label": `Remove this ${noun}` }))),
    button(`Add a ${noun}`, add, { id, class: "quiet add" }),
  ];
}

// In a closed list a key would choose every value on its way, and a role that was only passed over
// would be taken from another column. So the key opens the list.
document.addEventListener("keydown", (event) => {
  const { target, key, altKey, ctrlKey, metaKey } = event;
  const isStep = /^(Arrow|Page|Home|End)/.test(key);
  if (!target.matches("select") || altKey || ctrlKey || metaKey || !(isStep || /^\S$/u.test(key))) return;
  target.showPicker?.();
  if (isStep && target.showPicker) event.preventDefault();
});
