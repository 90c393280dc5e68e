// The report, and its downloads.

import { h } from "./dom.js";
import { button, fileButton, fold, labelledTick } from "./inputs.js";
import { problems } from "./problems.js";
import { act, download, fixed, home, page, shown, upload } from "./server.js";

export function reportView({ report, stopped, cancelled }, run) {
  const otherwise = h("p", { class: "muted" }, "Your choices are kept. You can change them on the left, or under Review.");
  if (stopped) return problems(stopped, { otherwise, takesFocus: true });
  if (!report) {
    return !page.state.step && h("div", { class: "empty" },
      h("h2", null, cancelled ? "The analysis was cancelled" : "Your report will appear here"),
      h("p", null, "Check the question and the columns on the left, then run the analysis. Under Review you can see how the file was understood."));
  }
  return [
    report.current ? downloads(report) : !page.state.step && h("p", { class: "banner" },
      cancelled && "The analysis was cancelled. ",
      "This report is out of date: your choices have changed since it was made.",
      button("Run it again", () => run(), { class: "primary" })),
    h("iframe", { key: report.key, title: "Report", sandbox: "", src: `${home}report/${report.key}`, class: report.current ? "" : "stale" }),
  ];
}

function downloads({ key, template, appendix, commands, python }) {
  const link = ([suffix, name]) => {
    const path = `download/${suffix}?report=${key}`;
    const onclick = (event) => {
      event.preventDefault();
      download(path, name);
    };
    return h("a", { class: "button", href: home + path, title: suffix === "toml" ? "These choices, to repeat on another file" : null, onclick }, name);
  };
  const code = (where, line, id) => [h("small", null, `In ${where}`), h("pre", { id, tabindex: 0 }, line)];
  return [
    h("div", { class: "downloads" }, h("b", null, "Download"), fixed.downloads.map(link)),
    h("div", { class: "extras" },
      fileButton(template ? `Template: ${template}` : "Use my PowerPoint template", { id: "template", accept: ".pptx,.potx" }, (files) => upload("template", files)),
      template && button("Remove it", () => act("template"), { class: "quiet" }),
      labelledTick("Every table in the deck", { id: "appendix" }, shown("appendix", appendix), (value) => act("appendix", { value }, { expecting: { appendix: value } })),
      fold("as-code", "As a command, or in Python", () => [commands.map(([shells, line], at) => code(shells, line, at ? null : "command")), code("Python", python, "python")])),
  ];
}
