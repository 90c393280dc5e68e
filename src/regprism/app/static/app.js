// The whole page: the start, or the choices beside what comes of them.

import { fieldView, sheetsOf } from "./controls.js";
import { focusOn, h, show } from "./dom.js";
import { button, count, counted, fileButton, flag, fold, found, search, setFlag } from "./inputs.js";
import { playView } from "./play.js";
import { problems } from "./problems.js";
import { reportView } from "./report.js";
import { reviewView } from "./review.js";
import { act, askQuestion, catchUp, fixed, home, isIdle, page, say, shown, upload } from "./server.js";
import { sheetsView } from "./sheets.js";

const FORMATS = "CSV, Excel, OpenDocument, SPSS, Stata, SAS or Parquet";

function open(action, files) {
  setFlag("start", false);
  upload(action, files);
}

function run(tab = "report") {
  const refused = (message) => {
    const lacking = page.state.study.fields.find((field) => field.required && !field.given);
    if (!lacking) return say(message);
    page.errors = { [lacking.name]: message };
    focusOn(`option-${lacking.name}`);
  };
  act("run", {}, { done: () => (page.tab = tab), refused });
}

function view() {
  const { state, message, ended } = page;
  if (ended) return [header(), h("p", { class: "banner" }, "regprism has stopped, and has removed its copies of your files. You can close this tab.")];
  const study = !flag("start") && state?.study;
  return [
    header(study),
    message && h("p", { id: "notice", role: "alert", class: message.kind }, message.text, message.kind === "error" && button("×", () => say(""), { class: "icon", "aria-label": "Close this message" })),
    state && banners(state),
    state && h("main", { "aria-busy": !isIdle(), class: state.opening?.stopped ? "asking" : study ? "work" : "start" },
      state.opening?.stopped ? unread(state) : study ? [choices(study), results(study)] : start()),
  ];
}

function header(study) {
  const waiting = !study && page.state?.study;
  return h("header", { class: "top" },
    h("span", { class: "brand" }, h("img", { src: `${home}static/mark.svg`, alt: "" }), "regprism"),
    h("span", { class: "file" }, study && [
      h("b", null, study.files.join(", ")), ` ${counted(study.rows, "row")}, ${counted(study.columns.length, "column")}`]),
    !page.ended && [
      study?.job && button(`Close the job ${study.job}`, () => act("afresh"), { class: "quiet job" }),
      waiting && button(`Back to ${waiting.files[0]}`, () => setFlag("start", false), { class: "quiet" }),
      study && button("Open another file", () => setFlag("start", true), { class: "quiet" }),
      fileButton("Open a job", { id: "open-job", accept: ".toml" }, (files) => open("job", files)),
      button("Quit", () => act("quit"), { class: "quiet" }),
    ]);
}

function banners({ job, notice, earlier, step }) {
  return [
    job && h("p", { class: "banner", key: "job" }, "The job ", h("b", null, job), " is open, and waits for a file that fits it.", button("Close the job", () => act("afresh"))),
    notice && h("p", { class: "banner", key: "notice", role: "status" }, notice,
      earlier && button(`Go back to ${earlier} as it was`, () => act("back")),
      button("×", () => act("noted"), { class: "icon", "aria-label": "Close this notice" })),
    step && h("div", { id: "progress", role: "status" },
      h("span", null, step[0]),
      h("progress", step[1] === null ? { key: "endless", "aria-label": "Progress" } : { "aria-label": "Progress", value: step[1] }),
      button("Cancel", () => act("cancel"))),
  ];
}

function start() {
  const example = ([name, { title, description }]) =>
    button([h("b", null, title), h("span", null, description)], () => act("example", { name }, { done: () => setFlag("start", false) }));
  return [
    h("h1", null, "From your file to a report you can send"),
    h("p", { class: "lead" }, "Key drivers and trackers for surveys. Entries, fields and series for trials."),
    h("div", { class: "dropzone" },
      fileButton("Choose a data file", { id: "open-data", multiple: true }, (files) => open("data", files), "primary"),
      h("span", null, `or drop it here. ${FORMATS}; several alike are read as one.`),
      h("small", null, "It stays on this computer, and the app's copy is removed when you quit.")),
    h("h2", null, "Or try an example"),
    h("div", { class: "examples" }, fixed.examples.map(example)),
  ];
}

// A file that has not been taken in. All that was open before is still there.
function unread({ opening, study }) {
  const otherwise = [
    button(study ? `Keep ${study.files[0]} as it is` : "Back", () => act("give-up")),
    fileButton("Choose another file", { id: "open-data", multiple: true }, (files) => open("data", files)),
  ];
  const isAsked = opening.stopped.problems.some((problem) => problem.fixes.length);
  const heading = `${opening.files.join(", ")} ${isAsked ? "needs an answer before it is opened" : "was not opened"}`;
  return [problems(opening.stopped, { heading, otherwise, takesFocus: true }), sheetsView(sheetsOf(opening.key) ?? [])];
}

function choices(study) {
  const at = (place) => study.fields.filter((field) => field.place === place);
  const summary = (words, fields) => {
    const given = fields.filter((field) => field.given).map((field) => field.title);
    return [words, given.length > 0 && h("small", null, `Set: ${given.join(", ")}`)];
  };
  const matches = found("find-option");
  return h("section", { class: "choices", "aria-label": "Your question" },
    h("div", { class: "scroll" },
      h("div", { class: "field" }, h("label", { for: "question" }, "What do you want to know?"), question(study)),
      at("asked").map(fieldView),
      fold("more", summary("More options", at("more")), () => [
        search("find-option", "Find an option"),
        at("more").filter((field) => matches(field.title, field.hint)).map(fieldView),
      ]),
      fold("reading", summary("How to read the file", at("reading")), () => at("reading").map(fieldView))),
    button("Run the analysis", () => run(), { id: "run", class: "primary" }));
}

function question({ analysis }) {
  const domains = [...new Set(fixed.questions.map(([, { domain }]) => domain))];
  const onchange = ({ target }) => askQuestion(target.value);
  return h("select", { id: "question", value: shown("question", analysis), onchange }, domains.map((label) =>
    h("optgroup", { label }, fixed.questions.filter(([, { domain }]) => domain === label).map(([name, { words }]) => h("option", { value: name }, words)))));
}

function results(study) {
  const sheets = sheetsOf(study.key) ?? [];
  const headerRow = study.fields.find((field) => field.name === "header_row").value;
  const tabs = [
    ["review", "Review", () => reviewView(study)],
    ["report", "Report", () => reportView(study, run)],
    study.play && ["play", "What if", () => playView(study, run)],
    sheets.length > 0 && ["sheets", `Sheets (${count(sheets.length)})`, () => sheetsView(sheets, headerRow)],
  ].filter(Boolean);
  const at = Math.max(0, tabs.findIndex(([name]) => name === page.tab));
  const turnTo = (name) => {
    page.tab = name;
    focusOn(`tab-${name}`);
  };
  const onkeydown = ({ key }) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (step) turnTo(tabs.at((at + step) % tabs.length)[0]);
  };
  const [name, , panel] = tabs[at];
  return h("section", { class: "results", "aria-label": "Results" },
    h("div", { role: "tablist", onkeydown }, tabs.map(([each, words]) =>
      button(words, () => turnTo(each), { id: `tab-${each}`, role: "tab", "aria-selected": each === name, "aria-controls": each }))),
    h("div", { id: name, role: "tabpanel", "aria-labelledby": `tab-${name}` }, panel()));
}

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  open(files[0]?.name.toLowerCase().endsWith(".toml") ? "job" : "data", files);
});

show(view);
catchUp();
