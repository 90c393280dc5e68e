// Sliders that change the gain, or the advance list, as they move.

import { h, redraw } from "./dom.js";
import { BOUNDS, button, count, table } from "./inputs.js";
import { act, page, post } from "./server.js";

const MOST_LIFT = 2; // of a driver's usual steps, either way
const MOST_WEIGHT = 3;
let game = {}; // for one report: the sliders' values, and the tables that the server last gave

const rounded = (number, digits = 3) => (number == null ? "" : Number(number.toPrecision(digits)).toLocaleString("en", { maximumFractionDigits: 6 }));
const signed = (number, digits) => (number > 0 ? "+" : "") + rounded(number, digits);
const amounts = (rules) => new Map((rules ?? []).flatMap((rule) => (rule.columns ?? []).map((name) => [name, rule.value])));

// Only one request is under way, and the next takes the latest values.
async function send(own) {
  if (own.asking) return;
  own.asking = true;
  while (own.sent !== own.values) {
    own.sent = own.values;
    try {
      Object.assign(own, { tables: await (await post(`play/${own.key}`, own.sent)).json(), error: null });
    } catch (error) {
      Object.assign(own, { tables: null, error: error.message });
    }
    redraw();
  }
  own.asking = false;
}

function move(changes) {
  game.values = { ...game.values, ...changes };
  send(game);
  redraw();
}

function withAmount(option, name, value) {
  const all = amounts(game.values[option]).set(name, value);
  move({ [option]: [...all].filter(([, amount]) => amount).map(([column, amount]) => ({ columns: [column], value: amount })) });
}

function slider(words, label, [min, max, step], value, said, set) {
  return h("label", { class: "slider", key: label },
    h("span", null, words),
    h("span", { class: "track" },
      h("input", { type: "range", "aria-label": label, "aria-valuetext": said, min, max, step, value, oninput: ({ target }) => set(Number(target.value)) }),
      h("output", null, said)));
}

const figures = (id, heads, body) => table({ id, class: "figures" }, heads, body);
const cells = (first, ...rest) => [h("th", { scope: "row" }, first), rest.map((cell) => h("td", null, cell))];

export function playView({ play, report }, run) {
  if (!play.values) {
    const selects = play.kind === "selection";
    return h("div", { class: "empty" },
      h("h2", null, selects ? "Which entries should advance?" : "What would better ratings gain?"),
      h("p", null, selects ? "Weigh the traits and set limits with sliders, and watch the list change. It starts with a tenth advancing, and every trait alike." : "Move a slider for each driver, and watch the gain change."),
      button(selects ? "Start a selection" : "Run the analysis first", () => (selects ? act("select") : run("play")), { class: "primary" }));
  }
  if (game.key !== report.key) send((game = { key: report.key, values: play.values }));
  const keep = () => act("set", { values: game.values }, { done: () => run() });
  const [sliders, answer] = (play.kind === "lift" ? lifts : selection)(play);
  return h("div", { class: "play" },
    h("div", { class: "sliders" }, sliders),
    h("div", { class: "outcome", "aria-live": "polite", "aria-busy": page.state.busy },
      game.error ? h("p", { class: "refusal" }, game.error) : game.tables && answer(game.tables),
      game.values !== play.values && button("Put this in the report", keep, { class: "primary", disabled: Boolean(game.error) })));
}

function lifts({ drivers, metrics, metric }) {
  const lifted = amounts(game.values.lift);
  const sliders = drivers.map(({ name, label, unit }) => {
    const value = lifted.get(name) ?? 0;
    const most = Math.max(MOST_LIFT * Math.abs(unit), Math.abs(value));
    return slider(label, `Lift of ${label}`, [-most, most, Math.abs(unit) / 10], value, signed(value), (to) => withAmount("lift", name, to));
  });
  const answer = ({ gains }) => {
    if (!gains.length) return h("p", { class: "muted" }, drivers.length ? "Move a slider, to see what it would gain." : "None of the drivers is a rating that can be lifted.");
    const rows = gains.filter((row) => row.metric === metric || !row.segment).sort((a, b) => (b.metric === metric) - (a.metric === metric));
    return [
      h("h3", null, "What it would gain"),
      figures("gains", ["Score", "Expected", "In this sample"], rows.map((row) =>
        h("tr", { class: row.metric === metric ? "lead" : "" }, cells(
          [row.outcome, row.segment, metrics[row.metric] ?? row.metric].filter(Boolean).join(": "),
          h("b", null, signed(row.expected, 2)),
          [signed(row.estimate, 2), row.ci_lower !== null && h("small", null, `${signed(row.ci_lower, 2)} to ${signed(row.ci_upper, 2)}`)])))),
      h("p", { class: "muted" }, "Shares change by percentage points. The expected gain has the luck of the sample taken out."),
    ];
  };
  return [[h("h3", null, "Points towards the good end"), sliders], answer];
}

// A slider at its far end is no limit.
function limitSlider({ name, label, ends }, isCeiling) {
  const step = 10 ** Math.floor(Math.log10((ends[1] - ends[0] || 1) / 20));
  const [min, max] = [Math.floor(ends[0] / step) - 1, Math.ceil(ends[1] / step) + 1].map((steps) => Number((steps * step).toPrecision(12)));
  const limits = game.values.require ?? [];
  const conditions = Object.assign({}, ...limits.filter((rule) => rule.column === name).map((rule) => rule.conditions));
  const signs = isCeiling ? ["<", "<="] : [">", ">="];
  const sign = signs.find((each) => each in conditions) ?? signs[1];
  const [none, bound] = [isCeiling ? max : min, conditions[sign]?.[0]];
  const words = BOUNDS[sign];
  const set = (to) => move({ require: [...limits.filter((rule) => rule.column !== name), { column: name, conditions: { ...conditions, [sign]: to === none ? [] : [to] } }] });
  return slider(words, `${words}, in ${label}`, [min, max, step], bound ?? none, bound === undefined ? "any" : String(bound), set);
}

function selection({ traits, candidates, advancing, is_long }) {
  const weights = amounts(game.values.index);
  const kept = game.values.keep?.percent === false ? game.values.keep.amount : advancing;
  const sliders = [
    slider("How many advance", "How many advance", [1, candidates, 1], kept, count(kept), (amount) => move({ keep: { amount, percent: false } })),
    traits.map((trait) => {
      const weight = weights.get(trait.name) ?? 0;
      const most = Math.max(MOST_WEIGHT, Math.ceil(2 * Math.abs(trait.weight ?? 0)));
      return h("fieldset", { key: trait.name },
        h("legend", null, trait.label),
        slider("Weight", `Weight of ${trait.label}`, [-most, most, 0.1], weight, signed(weight), (to) => withAmount("index", trait.name, to)),
        limitSlider(trait, false),
        limitSlider(trait, true));
    }),
    !is_long && h("p", { class: "muted" }, "To weigh another trait, add it under “Traits” on the left."),
  ];
  const answer = ({ response, entries, advancing: total }) => [
    h("h3", null, `The expected gain, with ${count(total)} advancing`),
    figures("response", ["Trait", "Gain", "Their mean", "All candidates"], response.map((row) =>
      h("tr", null, cells([row.segment, row.label].filter(Boolean).join(": "), h("b", null, signed(row.gain, 2)), rounded(row.advanced), rounded(row.candidates))))),
    figures("advancing", ["Entry", "Decision", ...traits.map((trait) => trait.label)], entries.map((row) =>
      h("tr", { key: `${row.segment} ${row.entry}`, class: row.decision, title: row.reason },
        cells([row.segment, row.entry].filter(Boolean).join(": "), row.decision, ...traits.map((trait) => rounded(row[trait.column])))))),
  ];
  return [sliders, answer];
}
