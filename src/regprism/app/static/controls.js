// A widget for each control of controls.py. Each takes its field, its value and a function to set it.

import { focusOn, h } from "./dom.js";
import { BOUNDS, button, flag, labelled, labelledTick, movers, number, replaced, rows, select, setFlag, text, tick, ticks, toggled, valueName } from "./inputs.js";
import { picker } from "./picker.js";
import { choose, page, resource, valueOf, valuesOf } from "./server.js";

const HIGHEST_POWER = 20;
const USUAL_DEGREE = 4;
const MOST_TO_TICK = 30; // different numbers in a column; past that, a filter starts as a range

const study = () => page.state.study;
const fieldNamed = (name) => study().fields.find((field) => field.name === name);
const columnNamed = (name) => study().columns.find((column) => column.name === name);
const columnFor = (option) => valueOf(fieldNamed(option))?.[0];
const own = (field) => ({ id: `option-${field.name}`, "aria-describedby": field.hint ? `hint-${field.name}` : null });
const waiting = (words) => h("small", { class: "waiting" }, words);
const isDate = (column) => ["date", "timestamp"].includes(column?.type);

export function fieldView(field) {
  const { name, title, hint } = field;
  const widget = WIDGETS[field.widget](field, valueOf(field), (value) => choose(name, value));
  const hasOwnWords = ["rules", "filters", "order", "powers", "grid"].includes(field.widget); // on its first button or tick
  const isOptional = field.place === "asked" && !field.required && ["columns", "weights", "entries"].includes(field.widget);
  return h("div", { class: "field", id: `field-${name}`, role: "group", "aria-labelledby": `title-${name}` },
    h("label", { id: `title-${name}`, for: hasOwnWords ? null : `option-${name}` }, title, isOptional && h("small", null, " optional")),
    widget,
    page.errors[name] && h("small", { class: "refusal", role: "alert" }, page.errors[name]),
    hint && h("small", { id: `hint-${name}` }, hint));
}

function columnChoices({ periods, traits }) {
  if (traits.length) return traits.map((name) => ({ name, kind: "trait" }));
  return study().columns.flatMap((column) => {
    if (column.is_file) return periods ? [{ name: column.name, title: "Each file" }] : [];
    const parts = periods && column.kind === "date" ? periods : [];
    return [column, ...parts.map((period) => ({ ...column, name: `${column.name}:${period}`, title: `${column.name}, by ${period}` }))];
  });
}

function columnPicker(field, props, chosen, set, settings) {
  return picker(props, columnChoices(field), chosen, set, { noun: field.traits.length ? "trait" : "column", ...settings });
}

function oneColumn(field, id, name, set) {
  return columnPicker(field, { id, "aria-label": "Column" }, name ? [name] : [], ([chosen]) => set(chosen ?? null));
}

function columns(field, value, set) {
  return columnPicker(field, own(field), value || [], set, { many: field.many, replaces: field.name === "y" });
}

function weights(field, value, set) {
  const isSpss = study().files.some((name) => /\.z?sav$/i.test(name));
  return [
    columns(field, value, set),
    (isSpss || value === false) && labelledTick("None, even if the file names some", {}, value === false, (on) => set(on ? false : null)),
  ];
}

function choice(field, value, set) {
  return select(own(field), [...(field.default === null ? [[null, "Decide for me"]] : []), ...field.choices], value, set);
}

function ratio(field, value, set) {
  const key = `${field.name}-prices`;
  const kept = flag(key, [null, null]);
  const quotient = ([cost, worth]) => (cost && worth ? cost / worth : field.default);
  const prices = quotient(kept) === (value ?? field.default) ? kept : [value || null, value ? 1 : null];
  const price = (at, option, props) => labelled(`Price of a unit of ${columnFor(option) ?? fieldNamed(option).title}`,
    number(props, prices[at], (typed) => {
      setFlag(key, replaced(prices, at, typed));
      set(quotient(flag(key)));
    }));
  return [price(0, "x", own(field)), price(1, "y", {})];
}

export const sheetsOf = (key) => resource(`sheets/${key}`);

function sheet(field, value, set) {
  const sheets = sheetsOf(study().key) ?? [];
  return select(own(field), [[null, sheets.length ? "The largest table" : "This file has no sheets"], ...sheets.map(([name]) => [name, name])], value, set);
}

// Those of another option's column; or else the trials of the last report.
function valuesFor(field) {
  if (!field.of) return study().report?.trials.map((name) => [name, null]) ?? [];
  return columnFor(field.of) ? valuesOf(columnFor(field.of)) : [];
}

const namesIn = (values) => (values ?? []).map(([value]) => value).filter((value) => value !== "");
const offered = (values) => namesIn(values).map((name) => ({ name }));
const lacking = (field) => waiting(field.of ? `First choose “${fieldNamed(field.of).title}”.` : "Run the analysis once, to list them.");

function values(field, value, set) {
  return [picker(own(field), offered(valuesFor(field)), value ?? [], set, { many: field.many, noun: "name" }), valuesFor(field)?.length === 0 && lacking(field)];
}

function pair(field, value, set) {
  const ends = [value?.[0] ?? null, value?.[1] ?? null];
  const choices = [[null, "Any"], ...namesIn(valuesFor(field)).map((name) => [name, name])];
  const end = (at, words, props) => labelled(words, select({ ...props, "aria-label": words }, choices, ends[at], (name) => set(replaced(ends, at, name))));
  return [
    h("div", { class: "pair" }, end(0, "From", own(field)), end(1, "To", {})),
    (ends[0] === null) !== (ends[1] === null) && waiting("It counts once both are chosen."),
  ];
}

function order(field, value, set) {
  const names = [...new Set([...(value ?? []), ...namesIn(valuesFor(field))])];
  if (!names.length) return lacking(field);
  if (!value?.length) return button("Put them in order", () => set(names), { ...own(field), class: "quiet add" });
  return [
    h("ol", { class: "order" }, names.map((name, at) => h("li", { key: name }, h("span", null, name), movers(names, at, set)))),
    button("Decide for me", () => set(null), { ...own(field), class: "quiet add" }),
  ];
}

// The values of the first few of some columns, with their rows summed.
function pooledValues(names) {
  const each = (names ?? []).slice(0, 8).map(valuesOf);
  if (each.includes(undefined)) return undefined;
  const pooled = new Map();
  for (const [value, n] of each.flat()) pooled.set(value, (pooled.get(value) ?? 0) + n);
  return [...pooled];
}

function span(value, set, [low, high] = ["Lowest", "Highest"], id = null) {
  const ends = value ?? [null, null];
  const end = (at, words, props) => labelled(words, number(props, ends[at], (typed) => set(replaced(ends, at, typed))));
  return h("div", { class: "pair" }, end(0, low, { id }), end(1, high, {}));
}

function changes(id, names, value, set) {
  const pairs = new Map(value ?? []);
  const change = (old, to) => {
    to === undefined ? pairs.delete(old) : pairs.set(old, to);
    set([...pairs]);
  };
  const typed = (words) => (words.trim() === "" ? null : Number.isFinite(Number(words)) ? Number(words) : words);
  const unchanged = (pooledValues(names) ?? []).filter(([old]) => !pairs.has(old)).map(([name]) => ({ name, title: valueName(name) }));
  const add = ([old]) => {
    change(old, old);
    focusOn(`${id}-new-${pairs.size - 1}`);
  };
  return [
    [...pairs].map(([old, to], at) =>
      h("div", { class: "change", key: old },
        labelled(`${valueName(old)} becomes`, text({ id: `${id}-new-${at}`, key: old, placeholder: "a gap" }, to, (words) => change(old, typed(words)))),
        button("×", () => change(old, undefined), { class: "icon", "aria-label": `Leave ${valueName(old)} as it is` }))),
    picker({ id: `${id}-old`, "aria-label": "Value to change" }, unchanged, [], add, { noun: "value" }),
  ];
}

const EDITORS = {
  text: (field, rule, set) => text({ "aria-label": "Name", placeholder: "Name" }, rule.value, set),
  number: (field, rule, set) => number({ "aria-label": "Amount", placeholder: "Amount" }, rule.value, set),
  choice: (field, rule, set) => select({ "aria-label": "Choice" }, [[null, "Choose..."], ...field.choices], rule.value, set),
  span: (field, rule, set) => span(rule.value, set),
  codes: (field, rule, set, id) => ticks(id, "Codes", pooledValues(rule.columns), rule.value ?? [], set),
  changes: (field, rule, set, id) => changes(id, rule.columns, rule.value, set),
};

function rules(field, value, set) {
  return rows(`option-${field.name}`, "rule", value ?? [], set, { columns: [], value: null }, (rule, change, id) => [
    rule.columns === null
      ? h("small", null, "For every column that it can apply to")
      : columnPicker(field, { id, "aria-label": "Columns" }, rule.columns, (names) => change({ ...rule, columns: names }), { many: true }),
    rule.columns?.length !== 0 && EDITORS[field.editor](field, rule, (edited) => change({ ...rule, value: edited }), id),
  ]);
}

function filters(field, value, set) {
  return rows(`option-${field.name}`, field.ranges_only ? "limit" : "filter", value ?? [], set, { column: null, conditions: {} }, (rule, change, id) => {
    const column = columnNamed(rule.column);
    const isMany = isDate(column) || (column?.type === "number" && (column.n_distinct ?? Infinity) > MOST_TO_TICK);
    const [sign = field.ranges_only || isMany ? ">=" : "="] = Object.keys(rule.conditions);
    const mode = sign in BOUNDS ? ">=" : sign;
    const chosen = rule.conditions[mode] ?? [];
    const setConditions = (conditions) => change({ ...rule, conditions });
    const modes = [["=", "is"], ["!=", "is not"], ...(column?.type !== "text" || mode === ">=" ? [[">=", "lies in a range"]] : [])];
    return [
      oneColumn(field, id, rule.column, (name) => change({ column: name, conditions: {} })),
      rule.column && [
        !field.ranges_only && select({ "aria-label": "Condition" }, modes, mode, (to) => setConditions({ [to]: to in BOUNDS || mode in BOUNDS ? [] : chosen })),
        mode in BOUNDS ? range(column, rule.conditions, setConditions) : ticks(id, "Values", valuesOf(rule.column), chosen, (ticked) => setConditions({ [mode]: ticked })),
        !Object.values(rule.conditions).flat().length && waiting("It counts once it has a value."),
      ],
    ];
  });
}

function range(column, conditions, set) {
  const type = isDate(column) ? "date" : column?.type === "time" ? "time" : "number";
  return h("div", { class: "pair" }, [[">", ">="], ["<", "<="]].map(([strict, usual], end) => {
    const sign = strict in conditions ? strict : usual;
    const bound = conditions[sign]?.[0];
    const fits = bound === undefined || type !== "date" || /^\d{4}-\d\d-\d\d$/.test(bound);
    const props = { type: fits ? type : "text", step: "any", placeholder: column?.ends[end] };
    return labelled(BOUNDS[sign], text(props, bound, (typed) => set({ ...conditions, [sign]: typed ? [typed] : [] })));
  }));
}

function entries(field, value, set) {
  const all = value ?? [];
  const named = all.find((rule) => rule.column === null)?.values ?? [];
  const marked = all.filter((rule) => rule.column !== null);
  const both = (names, marks) => set([{ column: null, values: names }, ...marks]);
  return [
    picker(own(field), offered(valuesFor({ of: "entry" })), named, (names) => both(names, marked), { many: true, noun: "name" }),
    rows(`${field.name}-marks`, "column that marks them", marked, (marks) => both(named, marks), { column: "", values: [] }, (rule, change, id) => [
      oneColumn(field, id, rule.column, (name) => change({ column: name ?? "", values: [] })),
      rule.column && ticks(id, "Marks", valuesOf(rule.column), rule.values, (ticked) => change({ ...rule, values: ticked })),
    ]),
  ];
}

function levels(field, value, set) {
  const starts = { auto: null, count: 5, nps: "nps", own: [[null, null], [null, null]] };
  const mode = value === null ? "auto" : value === "nps" ? "nps" : Array.isArray(value) ? "own" : "count";
  const modes = [["auto", "Decide for me"], ["count", "Bands of equal count"], ["nps", "Detractors, passives and promoters"], ["own", "My own bands"]];
  return [
    select(own(field), modes, mode, (to) => set(starts[to])),
    mode === "count" && labelled("Number of bands", number({ step: 1 }, value, set)),
    mode === "own" && rows(`${field.name}-bands`, "band", value, set, [null, null], (band, change, id) => span(band, change, ["From", "To"], id)),
  ];
}

function powers(field, value, set) {
  const all = Array.from({ length: HIGHEST_POWER + 1 }, (_, power) => power);
  return h("div", { class: "powers" }, all.map((power) =>
    labelledTick(power, {}, value?.includes(power), (on) => set(toggled(value ?? [], power, on)))));
}

function terms(field, value, set) {
  const chosen = value ?? [];
  const highest = (axis) => Math.max(flag(`terms-${axis}`, USUAL_DEGREE), ...chosen.map((term) => term[axis]));
  const degrees = (axis) => Array.from({ length: highest(axis) + 1 }, (_, degree) => degree);
  const size = (axis, words, props) => labelled(words, number({ ...props, step: 1, min: 0, max: 40 }, highest(axis), (most) => setFlag(`terms-${axis}`, Math.min(most, 40))));
  const cell = (row, col) => {
    const others = chosen.filter((term) => term[0] !== row || term[1] !== col);
    const props = { "aria-label": `Degree ${row} in rows and ${col} in columns` };
    return h("td", null, row + col > 0 && tick(props, others.length < chosen.length, (on) => set(on ? [...others, [row, col]] : others)));
  };
  return [
    h("div", { class: "pair" }, size(0, "Degrees in rows (down)", own(field)), size(1, "In columns (across)", {})),
    h("div", { class: "terms" }, h("table", null,
      h("tr", null, h("td"), degrees(1).map((col) => h("th", null, col))),
      degrees(0).map((row) => h("tr", null, h("th", null, row), degrees(1).map((col) => cell(row, col)))))),
  ];
}

function aside(field, value, set) {
  return [
    select(own(field), field.choices, value.level, (level) => set({ level, records: [] })),
    value.records.length > 0 && h("small", null, `Ticked under Review: rows ${value.records.join(", ")}.`),
  ];
}

function quota(field, value, set) {
  const { amount = null, percent = false } = value ?? {};
  return h("div", { class: "pair" },
    number(own(field), amount, (typed) => set({ amount: typed, percent })),
    select({ "aria-label": "Unit" }, [[false, "entries"], [true, "percent"]], percent, (to) => set({ amount, percent: to })));
}

// The outcome of a grid is a pattern too, so it is set here.
function grid(field, value, set) {
  const start = (on) => choose(field.name, on ? { before: "", first: "driver", between: "_", after: "" } : null, { y: on ? ["{item}"] : null, x: null });
  const switched = labelledTick("Each driver is rated for several items", own(field), Boolean(value), start);
  if (!value) return switched;
  const part = (key, words) => labelled(words, text({}, value[key], (typed) => set({ ...value, [key]: typed })));
  const [before, after = ""] = (columnFor("y") ?? "").split("{item}");
  const outcome = (words, typed, pattern) => labelled(words, text({}, typed, (to) => choose("y", [pattern(to)])));
  const [one, other] = value.first === "driver" ? ["Price", "Acme"] : ["Acme", "Price"];
  return [
    switched,
    select({ "aria-label": "Order of the parts" }, [["driver", "The driver comes first"], ["item", "The item comes first"]], value.first, (first) => set({ ...value, first })),
    h("div", { class: "pair" }, part("before", "Text before"), part("between", "Between"), part("after", "After")),
    h("div", { class: "pair" }, outcome("Before an outcome's item", before, (to) => `${to}{item}${after}`), outcome("After it", after, (to) => `${before}{item}${to}`)),
    h("small", null, `As in “${value.before}${one}${value.between}${other}${value.after}”, with the outcome “${before}Acme${after}”.`),
  ];
}

const WIDGETS = {
  switch: (field, value, set) => tick(own(field), value, set),
  text: (field, value, set) => text(own(field), value, set),
  number: (field, value, set) => number({ ...own(field), placeholder: field.default ?? "Decide for me" }, value, set),
  aside, choice, columns, entries, filters, grid, levels, order, pair, powers, quota, ratio, rules, sheet, terms, values, weights,
};
