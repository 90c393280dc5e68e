// Choose one column or many among a thousand, by typing any words of a name or a label.

const MOST_LISTED = 100;
const MOST_CHIPS = 8;
const PERIODS = ["year", "quarter", "month"];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function picker(box, columns, changed) {
  const input = box.querySelector("input");
  const list = box.querySelector("ul");
  const chips = element("div", { className: "chips" });
  const many = "many" in box.dataset;
  const byPeriod = ["by", "between"].includes(input.name);
  const all = columns.flatMap(([name, label, kind]) => [
    { name, label, kind },
    ...(byPeriod && kind === "date" ? PERIODS : []).map((p) => ({ name: `${name}:${p}`, label, kind })),
  ]);
  let chosen = JSON.parse(box.dataset.chosen);
  let offers = [];
  let active = 0;

  function choose(names) {
    chosen = names;
    showChips();
    changed(input.name, chosen);
  }

  function showChips() {
    const chip = (text, kept) =>
      element("button", {
        className: "chip", title: text, ariaLabel: `Remove ${text}`,
        onclick: () => { choose(kept); input.focus(); },
      }, element("span", {}, text));
    chips.replaceChildren(
      ...chosen.slice(0, MOST_CHIPS).map((name) => chip(name, chosen.filter((each) => each !== name))),
      ...(chosen.length > MOST_CHIPS ? [chip(`${chosen.length - MOST_CHIPS} more`, chosen.slice(0, MOST_CHIPS))] : []),
    );
    input.placeholder = chosen.length ? (many ? "Add another" : "Change") : "Type to find a column";
  }

  function open() {
    const typed = input.value.trim();
    const words = typed.toLowerCase().split(/\s+/);
    const exact = (each) => each.name.toLowerCase() === typed.toLowerCase();
    const found = all
      .filter((each) => words.every((word) => `${each.name} ${each.label} ${each.kind}`.toLowerCase().includes(word)))
      .sort((a, b) => exact(b) - exact(a));
    offers = found.slice(0, MOST_LISTED).map((each) => ({ ...each, names: [each.name] }));
    if (many && typed && found.length > 1) {
      offers.unshift({ name: `All ${found.length} that match`, label: "", kind: "", names: found.map((each) => each.name), all: true });
    }
    if (!found.length) offers = [{ name: typed, label: "No column matches. Use it as a pattern, such as Q7*", kind: "", names: [typed] }];
    list.replaceChildren(...offers.map((offer, at) =>
      element("li", {
        id: `${list.id}-${at}`, role: "option", className: offer.all ? "all" : "",
        ariaSelected: !offer.all && chosen.includes(offer.name), onclick: () => take(at),
      }, element("span", {}, offer.name), element("i", {}, offer.kind), element("small", {}, offer.label))));
    list.hidden = false;
    input.ariaExpanded = true;
    list.scrollIntoView({ block: "nearest" });
    move(offers[0].all ? 1 : 0); // Enter takes the best match
  }

  function close() {
    list.hidden = true;
    input.ariaExpanded = false;
    input.value = "";
    input.removeAttribute("aria-activedescendant");
  }

  function move(to) {
    active = (to + offers.length) % offers.length;
    [...list.children].forEach((item, at) => item.classList.toggle("active", at === active));
    list.children[active].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[active].id);
  }

  function take(at) {
    const { names, all } = offers[at];
    const drop = many && !all && chosen.includes(names[0]);
    choose(drop ? chosen.filter((name) => name !== names[0]) : [...new Set([...(many ? chosen : []), ...names])]);
    // Drivers are picked by the dozen, so their list stays open.
    if (input.name !== "x" || !many || all) return close();
    list.children[at].ariaSelected = !drop;
    input.select();
  }

  input.oninput = input.onclick = open;
  input.onblur = close;
  list.onmousedown = (event) => event.preventDefault(); // the input keeps the focus
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) list.hidden ? open() : move(active + step);
    else if (event.key === "Enter" && !list.hidden) take(active);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  box.prepend(chips);
  showChips();
}
