// How the file was understood: a card for each battery, or a field book's roles and suspects.

import { h } from "./dom.js";
import { badge, button, count, counted, flag, found, isSearching, labelled, labelledTick, movers, search, select, setFlag, table, text, tick, valueName } from "./inputs.js";
import { problems } from "./problems.js";
import { correct, shown } from "./server.js";

const MOST_ITEMS = 15;
const LONG_STEM = 20; // letters
const PAGE = 60; // of cards, or of rows

const namesOf = (items) => items.map((item) => item.name);
const each = (items, what, value) => Object.fromEntries(items.map((item) => [`${what} ${item.name}`, value]));
const isUsed = (item) => shown(`use ${item.name}`, item.used);
const endOf = (item) => shown(`end ${item.name}`, item.better);
const use = (items, value) => correct("use", { columns: namesOf(items), value }, each(items, "use", value));
const turn = (items, value) => correct("turn", { columns: namesOf(items), value }, each(items, "end", value));
const scaleOf = (answers) => answers.filter((row) => row.score !== null).map((row) => valueName(row.answer));

export function reviewView({ review }) {
  const matches = found("find");
  const fits = (column) => matches(column.name, column.label ?? "", column.short_label ?? "");
  return [review.stopped && problems(review.stopped), review.cards ? batteries(review, fits) : fieldBook(review, fits)];
}

function finder(heading, noun) {
  return h("div", { class: "bar" }, heading, labelledTick("Only those in use", {}, flag("only-used"), (on) => setFlag("only-used", on)), search("find", `Find a ${noun}`));
}

function paged(key, items, draw, wrap = (drawn) => drawn) {
  const most = flag(key, PAGE);
  return [
    items.length > 0 && wrap(items.slice(0, most).map(draw)),
    items.length > most && button(`Show more of the ${count(items.length)}`, () => setFlag(key, most + PAGE), { id: key }),
  ];
}

function batteries(review, fits) {
  const all = [...review.cards.flatMap((card) => card.items), ...review.columns];
  const drivers = all.filter((item) => isUsed(item) && item.role !== "left out");
  const wanted = (item) => fits(item) && (!flag("only-used") || item.outcome || isUsed(item));
  const cards = review.cards.filter((card) => card.items.some(wanted));
  const others = review.columns.filter(wanted);
  const kinds = [[null, "As found"], ...review.kinds];
  return [
    finder(h("p", null, all.some((item) => item.outcome) ? `Ticked for the analysis: ${counted(drivers.length, "driver")}.` : "Choose an outcome, to see its drivers."), "question"),
    paged("more-cards", cards, (card) => cardView(card, kinds, fits)),
    others.length > 0 && h("h3", null, "Other columns"),
    paged("more-columns", others, (column) => otherRow(column, kinds), (body) => table({ class: "others" }, ["Use", "Column", "Holds", "Kind"], body)),
    !cards.length && !others.length && h("p", null, "No column matches."),
  ];
}

function cardView(card, kinds, fits) {
  const { items, title } = card;
  const key = `card ${items[0].name}`;
  const candidates = items.filter((item) => !item.outcome);
  const used = candidates.filter(isUsed);
  const hasOutcome = candidates.length < items.length;
  if (hasOutcome || used.length || items[0].declared) flag(key, null) ?? setFlag(key, true); // it stays open when unticked
  const isOpen = flag(key, isSearching("find"));
  const listed = isSearching("find") ? items.filter(fits) : items;
  const stem = stemOf(candidates);
  const most = flag(`${key} whole`) || listed.length <= MOST_ITEMS + 1 ? Infinity : MOST_ITEMS;
  return h("section", { class: `card ${hasOutcome || used.length ? "used" : ""}`, key, "aria-label": title },
    h("header", null,
      tick({ "aria-label": `Use ${title}`, disabled: !candidates.length, indeterminate: used.length && used.length < candidates.length },
        used.length === candidates.length, (on) => use(candidates, on)),
      button([h("b", { title }, title), !isOpen && h("small", { class: "line" }, scaleOf(card.answers).join(" · "))], () => setFlag(key, !isOpen), { class: "opener", "aria-expanded": isOpen }),
      hasOutcome && badge("outcome", "strong"),
      items.some((item) => item.in_doubt && (item.outcome || isUsed(item))) && badge("will be asked about", "doubt"),
      items.length > 1 && badge(`${used.length} of ${candidates.length}`)),
    isOpen && h("div", { class: "body" },
      h("div", { class: "items" },
        stem && !title.includes(stem) && h("small", null, stem),
        listed.slice(0, most).map((item) => itemRow(item, stem, items.length > 1)),
        listed.length > most && button(`Show all ${count(listed.length)}`, () => setFlag(`${key} whole`, true), { class: "quiet" })),
      h("div", { class: "answers" }, answersView(card, key), cardSettings(card, kinds))));
}

// The longest run of words that a battery's drivers share, if its names are cluttered with it.
function stemOf(items) {
  const questions = items.map((item) => item.label ?? item.name);
  const words = items.length > 1 ? questions[0].split(" ") : [];
  let [stem, start] = ["", 0];
  for (let end = 1; end <= words.length; end++) {
    const run = () => words.slice(start, end).join(" ");
    while (!questions.every((question) => question.includes(run()))) start++;
    if (run().length > stem.length) stem = run();
  }
  return stem.length > LONG_STEM && items.some((item) => item.short_label.includes(stem)) ? stem : null;
}

// A name that holds its battery's stem shows only what follows, which tells it from the others.
function nameInput(column, stem) {
  const { short_label: whole } = column;
  const rest = stem && whole.split(stem)[1]?.replace(/^[\s:.,;?–-]+/, "");
  const name = rest ? `…${rest}` : whole;
  const key = `name ${column.name}`;
  const props = { class: "name", "aria-label": `Name in reports of ${column.name}`, title: column.label ?? column.name };
  return text(props, shown(key, name), (typed) => correct("rename", { columns: [column.name], value: typed.replace(/^…/, "") }, { [key]: typed }));
}

function useTick(column) {
  return tick({ "aria-label": `Use ${column.name}`, disabled: column.outcome }, column.outcome || isUsed(column), (on) => use([column], on));
}

function endSelect(label, items, words, props = {}) {
  const ends = new Set(items.map(endOf));
  const end = ends.size > 1 ? "mixed" : [...ends][0];
  const choices = [...(end === "mixed" ? [[end, "It differs by item"]] : []), ...(end ? [] : [[null, "Not known"]]), ["high", words[1]], ["low", words[0]]];
  return select({ "aria-label": label, ...props }, choices, end, (to) => turn(items, to));
}

function itemRow(item, stem, hasOwnEnd) {
  const reason = item.role === "left out" && item.why.split("; ").at(-1);
  return h("div", { class: "item", key: item.name },
    useTick(item),
    h("div", null, nameInput(item, stem), (item.outcome || reason) && h("small", null, item.outcome ? "the outcome" : reason)),
    hasOwnEnd && endSelect(`Good end of ${item.name}`, [item], ["low is good", "high is good"], { class: `end ${endOf(item)}` }));
}

function answersView({ items, answers }, key) {
  const columns = namesOf(items);
  const scored = answers.filter((row) => row.score !== null);
  const order = shown(`${key} order`, scored.map((row) => row.answer));
  const ordered = [...order.flatMap((answer) => scored.filter((row) => row.answer === answer)), ...answers.filter((row) => !scored.includes(row))];
  const most = Math.max(1, ...answers.map((row) => row.n));
  const reorder = (value) => correct("reorder", { columns, value }, { [`${key} order`]: value });
  const row = ({ answer, score, n, mixed, in_doubt }, at) => {
    const isGap = shown(`${key} gap ${answer}`, score === null);
    const mark = (on) => correct(on ? "mark" : "unmark", { columns, value: answer }, { [`${key} gap ${answer}`]: on });
    return h("tr", { key: answer, class: isGap ? "gap" : "" },
      h("td", { class: "number" }, score === null ? "" : scored[at].score),
      h("th", { scope: "row" }, valueName(answer), in_doubt && badge("?", "doubt"), mixed && h("small", null, "differs by item")),
      h("td", { class: "number" }, count(n), h("meter", { max: most, value: n, "aria-hidden": true })),
      h("td", { class: "movers" }, score !== null && movers(order, at, reorder)),
      h("td", { class: "middle" }, tick({ "aria-label": `${valueName(answer)} is no answer` }, isGap, mark)));
  };
  return table({ class: "scale" }, ["Score", "Answer", "Count", "Order", "No answer"], ordered.map(row));
}

function cardSettings({ title, items, answers }, kinds) {
  const scale = scaleOf(answers);
  return h("div", { class: "pair" },
    labelled("Good end", endSelect(`Good end of ${title}`, items, [scale[0], scale.at(-1)])),
    labelled("Kind", kindSelect(title, items, kinds)));
}

function kindSelect(title, items, kinds) {
  const [{ name, kind, declared }] = items;
  const chosen = shown(`kind ${name}`, declared);
  const choices = kinds.map(([value, words]) => [value, value || chosen ? words : `As found: ${kind}`]);
  const declare = (value) => correct("declare", { columns: namesOf(items), value }, each(items, "kind", value));
  return [
    select({ id: `kind-${encodeURIComponent(name)}`, "aria-label": `Kind of ${title}` }, choices, chosen, declare),
    items[0].refusal && chosen === declared && h("small", { class: "refusal", role: "alert" }, items[0].refusal),
  ];
}

const line = (tag, words) => words && h(tag, { class: "line", title: words }, words);

function nameCell(column) {
  return h("th", { scope: "row" }, nameInput(column), column.short_label !== column.name && line("small", column.name));
}

function otherRow(column, kinds) {
  return h("tr", { key: column.name },
    h("td", null, useTick(column)),
    nameCell(column),
    h("td", null, line("span", column.values), line("small", column.why)),
    h("td", null, kindSelect(column.name, [column], kinds)));
}

function fieldBook(review, fits) {
  const roles = [[null, "Not used"], ...review.roles];
  const row = (column) => {
    const key = `role ${column.name}`;
    const assign = (value) => correct("assign", { columns: [column.name], value }, { [key]: value });
    return h("tr", { key: column.name, class: column.role ? "used" : "" },
      nameCell(column),
      h("td", null, line("span", column.values)),
      h("td", null, select({ "aria-label": `Role of ${column.name}` }, roles, shown(key, column.role), assign)));
  };
  const wanted = (column) => fits(column) && (!flag("only-used") || column.role);
  return [
    review.suspects?.length > 0 && suspects(review.suspects),
    review.traits?.length > 0 && goodEnds(review.traits),
    finder(h("h3", null, "The part that each column plays"), "column"),
    paged("more-columns", review.columns.filter(wanted), row, (body) => table({ class: "roles" }, ["Column", "Holds", "Role"], body)),
    review.traits && !review.suspects?.length && h("p", { class: "muted" }, review.suspects ? "No value looks doubtful." : "Doubtful values will be listed here once the analysis has run."),
  ];
}

function goodEnds(traits) {
  const row = (trait) =>
    h("tr", { key: trait.name },
      h("th", { scope: "row" }, trait.label, trait.weighted && h("small", null, "The sign of its weight decides.")),
      h("td", null, endSelect(`Good end of ${trait.name}`, [trait], ["Lower is better", "Higher is better"], { disabled: trait.weighted })));
  return [h("h3", null, "Which end is good"), paged("more-traits", traits, row, (body) => table({ class: "roles" }, ["Trait", "Good end"], body))];
}

function suspects(all) {
  const row = (suspect) => {
    const { record, trait, entry, place, value, expected, cause } = suspect;
    const key = `aside ${record}`;
    const set = (on) => correct("set_aside", { record, value: on }, { [key]: on });
    return h("tr", { key: `${record} ${trait}` },
      h("td", null, tick({ "aria-label": `Set aside row ${record}`, disabled: suspect.fixed }, shown(key, suspect.set_aside), set)),
      h("th", { scope: "row" }, entry, h("small", null, [`row ${record} of the data`, suspect.trial ?? suspect.segment, place].filter(Boolean).join(", "))),
      h("td", null, trait && `${trait}: `, h("b", null, value), expected !== null && h("small", null, `about ${Number(expected.toPrecision(3))} expected`)),
      h("td", null, cause === "unknown" ? "an outlier" : cause, suspect.changes_leader && badge("decides first place", "doubt")));
  };
  return [
    h("h3", null, `${counted(all.length, "value")} to check in the field book`),
    paged("more-suspects", all, row, (body) => table(null, ["Set aside", "Entry", "Value", "Likely cause"], body)),
  ];
}
