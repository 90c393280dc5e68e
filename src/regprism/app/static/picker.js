// Choose one thing or many among a thousand, by typing any words of a name or a label.

import { focusOn, h, redraw } from "./dom.js";
import { button, count, flag, matcher, setFlag } from "./inputs.js";

const MOST_LISTED = 100;
const MOST_CHIPS = 6;
const CHIP_LETTERS = 34;
const OFFER_LETTERS = 56;
let open = null; // the one list that is: its picker's id, what is typed, and the active offer

// `all` have a `name`, and may have a `title`, a `label` and a `kind`. With `replaces`, a choice
// takes the place of a lone one, unless the user asks to add another.
export function picker(props, all, chosen, set, { many, replaces, noun = "column" } = {}) {
  const { id } = props;
  const mine = open?.id === id ? open : null;
  const replacing = replaces && chosen.length === 1;
  const adds = many && (!replacing || mine?.adds);
  const offers = mine ? offersFor(all, mine.typed, many) : [];
  const titleOf = (name) => all.find((each) => each.name === name)?.title ?? name;

  function show(typed, more = {}) {
    const isPattern = typed.includes("*");
    const active = offersFor(all, typed, many)[0]?.all && !isPattern ? 1 : 0; // Enter takes the best match
    open = { id, adds: mine?.adds, typed, active, ...more };
    redraw();
    queueMicrotask(() => document.getElementById(`${id}-list`)?.scrollIntoView({ block: "nearest" }));
  }

  function close() {
    if (open?.id === id) open = null;
    redraw();
  }

  function take({ names, all: isAll }) {
    const drops = adds && !isAll && chosen.includes(names[0]);
    set(drops ? chosen.filter((name) => name !== names[0]) : [...new Set([...(adds ? chosen : []), ...names])]);
    if (adds && !replaces && !isAll && !mine.typed) return; // several are picked from one list
    close();
  }

  // A whole name, or a pattern, need not be confirmed.
  function leave() {
    const typed = open?.id === id ? open.typed.trim() : "";
    const meant = offers.find((offer) => offer.exact) ?? (typed.includes("*") && offers[0]);
    if (typed && meant && !meant.names.every((name) => chosen.includes(name))) take(meant);
    close();
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && mine) {
      mine.active = (mine.active + step + offers.length) % offers.length || 0;
      redraw();
      document.getElementById(`${id}-offer-${mine.active}`)?.scrollIntoView({ block: "nearest" });
    } else if (step) show("");
    else if (event.key === "Enter" && offers[mine?.active]) take(offers[mine.active]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  }

  function chip(name) {
    const remove = () => {
      set(chosen.filter((each) => each !== name));
      focusOn(id);
    };
    const label = all.find((each) => each.name === name)?.label;
    return h("span", { class: "chip", key: name, title: label ?? name },
      h("span", null, shortened(titleOf(name), CHIP_LETTERS)), button("×", remove, { "aria-label": `Remove ${titleOf(name)}` }));
  }

  const folded = chosen.length > MOST_CHIPS + 1;
  const whole = !folded || flag(`${id}-whole`);
  const addAnother = () => {
    show("", { adds: true });
    focusOn(id);
  };
  const box = h("input", {
    ...props, role: "combobox", autocomplete: "off", value: mine?.typed ?? "",
    placeholder: !chosen.length ? `Choose a ${noun}` : adds ? "Add another" : "Change",
    "aria-expanded": Boolean(mine), "aria-controls": `${id}-list`,
    "aria-activedescendant": offers.length ? `${id}-offer-${mine.active}` : null,
    oninput: ({ target }) => show(target.value), onclick: () => mine || show(""), onblur: leave, onkeydown,
  });
  return h("div", { class: "picker" },
    (whole ? chosen : chosen.slice(0, MOST_CHIPS)).map(chip),
    folded && button(whole ? "Show fewer" : `${count(chosen.length - MOST_CHIPS)} more`, () => setFlag(`${id}-whole`, !whole), { class: "quiet more", "aria-expanded": whole }),
    h("div", { class: "typing" }, box, many && replacing && button("Add", addAnother, { class: "quiet add", "aria-label": "Add another" })),
    mine && h("ul", { id: `${id}-list`, role: "listbox", tabindex: -1, onmousedown: (event) => event.preventDefault() },
      offers.map((offer, at) =>
        h("li", {
          id: `${id}-offer-${at}`, role: "option", class: `${offer.all ? "all" : ""} ${at === mine.active ? "active" : ""}`,
          "aria-selected": !offer.all && chosen.includes(offer.name), onclick: () => take(offer), title: offer.label ?? offer.name,
        }, h("span", null, shortened(offer.title ?? offer.name, OFFER_LETTERS)), h("i", null, offer.kind), offer.label && h("small", null, shortened(offer.label, OFFER_LETTERS + 20)))),
      !offers.length && h("li", { role: "presentation" }, h("small", null, `No ${noun} matches.`)),
      offers.length >= MOST_LISTED && h("li", { role: "presentation" }, h("small", null, "Type to find the others."))));
}

// The questions of a battery differ only in their numbers and at their ends.
function shortened(words, most) {
  const start = Math.floor(most / 3);
  return words.length <= most ? words : `${words.slice(0, start).trimEnd()}…${words.slice(start - most + 1)}`;
}

function offersFor(all, typed, many) {
  const matches = matcher(typed);
  const isExact = (each) => [each.name, each.title].some((name) => name?.toLowerCase() === typed.trim().toLowerCase());
  const found = all.filter((each) => matches(each.name, each.title ?? "", each.label ?? ""));
  const offers = found
    .map((each) => ({ ...each, names: [each.name], exact: isExact(each) }))
    .sort((a, b) => b.exact - a.exact || (b.name === typed) - (a.name === typed))
    .slice(0, MOST_LISTED);
  if (!(many && typed.trim() && found.length > 1)) return offers;
  return [{ title: `All ${count(found.length)} that match`, names: found.map((each) => each.name), all: true }, ...offers];
}
