// Every choice goes to the server at once, and the server's state is what the page shows.

import { picker } from "./picker.js";

const { home, limit, tooLarge } = document.body.dataset;
const $ = (selector) => document.querySelector(selector);
const NEW_PAGE = ["data", "example", "job"];
const NEW_FORM = ["ask", "fix", "correct"];
const POLL_MS = 150;
let queue = Promise.resolve();
let shown = {};
let poll;

function notice(text, kind = "error") {
  Object.assign($("#notice"), { textContent: text, hidden: !text, className: kind });
}

async function ask(path, settings) {
  const response = await fetch(home + path, settings).catch(() => {
    throw new Error("regprism has stopped. Start it again, and open the address that it prints.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ message: `That failed (${response.status}).` }));
  throw new Error(refusal.message);
}

// One thing after another, so that "Run" never overtakes the choice made just before it.
function inTurn(work) {
  queue = queue.then(work).catch((error) => notice(error.message));
}

function act(action, body = {}) {
  inTurn(async () => {
    const headers = { "Content-Type": "application/json" };
    await ask(action, { method: "POST", headers, body: JSON.stringify(body) });
    notice("");
    if (action === "quit") {
      $("main").replaceChildren();
      return notice("regprism has stopped, and has removed its copies of your files. You can close this tab.", "banner");
    }
    if (NEW_PAGE.includes(action)) return location.assign(home);
    if (action === "run") showTab($("#tab-answer"));
    if (NEW_FORM.includes(action)) await renewForm();
    await refresh();
  });
}

function replace(box, html) {
  const focused = box.contains(document.activeElement) ? document.activeElement : null;
  const typed = focused?.matches("input, textarea") && focused.value !== focused.defaultValue;
  box.innerHTML = html; // the server's templates escape all text
  const again = focused?.id && document.getElementById(focused.id);
  if (!again) return;
  if (typed && again.matches("[name]")) again.value = focused.value;
  again.closest("details")?.setAttribute("open", "");
  again.focus();
}

async function renewForm() {
  const page = new DOMParser().parseFromString(await (await ask("")).text(), "text/html");
  page.querySelector("#more").open = $("#more").open;
  replace($("#fields"), page.querySelector("#fields").innerHTML);
  startPickers();
}

function startPickers() {
  const columns = JSON.parse($("#names").textContent);
  for (const box of document.querySelectorAll(".picker")) {
    picker(box, columns, (name, words) => act("set", { name, words }));
  }
}

async function refresh() {
  clearTimeout(poll);
  const state = await (await ask("state")).json();
  if (state.ready && !("ready" in $("main").dataset)) return location.assign(home);
  $("#progress").hidden = !state.step;
  if (state.step) {
    const [description, share] = state.step;
    $("#progress span").textContent = description;
    share === null ? $("progress").removeAttribute("value") : ($("progress").value = share);
    poll = setTimeout(() => inTurn(refresh), POLL_MS);
  }
  if (state.answer !== shown.answer) {
    replace($("#answer"), state.answer);
    if ($(".problems")) {
      showTab($("#tab-answer"));
      $(".problems h2").focus();
    }
  }
  if (state.codebook && state.codebook !== shown.codebook) await listColumns();
  shown = state;
}

async function listColumns(most = Math.max($("#columns tbody")?.children.length ?? 0, 50)) {
  const query = new URLSearchParams({ find: $("#find").value, most });
  replace($("#columns"), await (await ask(`columns?${query}`)).text());
}

function showTab(chosen) {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    tab.ariaSelected = tab === chosen;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

function upload(action, files) {
  inTurn(async () => {
    if (files.some((file) => file.size > limit)) throw new Error(tooLarge);
    const keys = [];
    for (const file of files) {
      notice(`Taking in ${file.name}...`, "banner");
      const response = await ask(`upload?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
      keys.push((await response.json()).key);
    }
    if (keys.length) act(action, { keys });
  });
}

async function fetchFile(link) {
  notice(`Preparing the download: ${link.textContent}...`, "banner");
  const response = await ask(link.getAttribute("href").slice(home.length));
  const name = decodeURIComponent(response.headers.get("X-File-Name"));
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  notice("");
}

// It starts in turn, but is not waited for: its progress must show, and Cancel must get through.
function download(link) {
  inTurn(() => {
    fetchFile(link).catch((error) => notice(error.message));
    setTimeout(() => inTurn(refresh), 3 * POLL_MS);
  });
}

document.addEventListener("change", ({ target }) => {
  const { name, dataset } = target;
  const words = target.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const column = target.closest("[data-column]")?.dataset.column;
  if (dataset.upload) {
    upload(dataset.upload, [...target.files]);
    target.value = "";
  } else if (dataset.action) act(dataset.action, { value: target.type === "checkbox" ? target.checked : target.value });
  else if ("set" in dataset) act("set", { name, words });
  else if (column !== undefined) act("correct", { column, name, words });
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("button, a[download]");
  if (!target) return;
  const { action } = target.dataset;
  if (target.matches("a")) {
    event.preventDefault();
    download(target);
  } else if (target.matches("[role=tab]")) showTab(target);
  else if (target.id === "more-columns") inTurn(() => listColumns(target.value));
  else if (action === "fix") {
    const choices = [...document.querySelectorAll("[data-fixes] :checked")].map((each) => Number(each.value));
    act(action, { value: target.value, choices });
  } else if (action) act(action, target.value ? { value: target.value } : {});
});

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  upload(files[0]?.name.endsWith(".toml") ? "job" : "data", files);
});

if ($(".work")) {
  startPickers();
  showTab($(`#tab-${$(".work").dataset.tab}`));
  $("#find").oninput = () => inTurn(() => listColumns(50));
  window.addEventListener("focus", () => inTurn(refresh)); // another tab may have changed things
  inTurn(refresh);
}
