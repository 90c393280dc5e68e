// What stopped the work, with the ways on. The first of each is chosen already.

import { focusOn, h } from "./dom.js";
import { button, flag, setFlag } from "./inputs.js";
import { act } from "./server.js";

const seen = new Set();

export function problems({ key, problems: all }, { heading, otherwise, takesFocus } = {}) {
  const fixable = all.filter((problem) => problem.fixes.length);
  const nameOf = (problem) => `fix-${key}-${all.indexOf(problem)}`;
  const goOn = (event) => {
    if (event.detail > 1) return; // the second of a double click might land on the next question
    act("fix", { key, choices: fixable.map((problem) => flag(nameOf(problem), 0)) });
  };
  if (takesFocus && !seen.has(key)) seen.add(key) && focusOn(`stopped-${key}`);
  return h("div", { class: "problems", key },
    h("h2", { id: `stopped-${key}`, tabindex: -1 }, heading ?? (fixable.length ? "Before going on, please settle this" : "This cannot be done as it stands")),
    all.map((problem) =>
      h("fieldset", null,
        h("legend", null, problem.message),
        problem.fixes.map((fix, at) =>
          h("label", null,
            h("input", { type: "radio", name: nameOf(problem), checked: flag(nameOf(problem), 0) === at, onchange: () => setFlag(nameOf(problem), at) }),
            " ", fix)))),
    h("div", { class: "bar" }, fixable.length > 0 && button("Go on", goOn, { class: "primary" }), otherwise));
}
