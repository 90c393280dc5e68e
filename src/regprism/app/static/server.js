// Every choice goes to the server at once, and the server's state is what the page shows.

import { redraw } from "./dom.js";

export const home = document.body.dataset.home;
export const fixed = JSON.parse(document.body.dataset.fixed);
export const page = { state: null, message: null, errors: {}, tab: "review", ended: false };

const POLL_MS = 120;
const otherTabs = new BroadcastChannel(home);
const queue = [];
const loaded = new Map();
const expected = new Map();
let working = false;
let poll;

export function say(text, kind = "error") {
  page.message = text ? { text, kind } : null;
  redraw();
}

async function ask(path, settings) {
  const response = await fetch(home + path, settings).catch(() => {
    throw new Error("regprism has stopped. Start it again, and open the address that it prints.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ message: `That failed (${response.status}).` }));
  throw new Error(refusal.message);
}

export function post(path, body) {
  return ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

// One thing after another, so that "Run" never overtakes the choice made just before it, and
// never follows one that was refused.
async function inTurn(work, refused = say) {
  queue.push({ work, refused });
  redraw();
  if (working) return;
  working = true;
  while (queue.length && !page.ended) {
    const next = queue.shift();
    try {
      await next.work();
    } catch (error) {
      queue.length = 0;
      forget();
      next.refused(error.message);
      await refresh().catch(() => {});
    }
  }
  working = false;
  if (!page.state?.reviewing) expected.clear();
  redraw();
}

export const isIdle = () => !working && !page.state?.busy;

export function act(action, body = {}, { done, refused, expecting = {} } = {}) {
  for (const [key, value] of Object.entries(expecting)) expected.set(key, value);
  inTurn(async () => {
    await post(`${action}?version=${page.state.version}`, body);
    Object.assign(page, { message: null, errors: {}, ended: action === "quit" });
    otherTabs.postMessage("changed");
    if (!page.ended) await refresh();
    done?.();
  }, refused);
}

async function refresh() {
  const [before, state] = [page.state?.study, await (await ask("state")).json()];
  if (state.study?.key !== before?.key) {
    loaded.clear();
    forget();
    if (page.tab !== "sheets" || !before) page.tab = state.study?.report || state.step ? "report" : "review";
  }
  if (state.study?.stopped && state.study.stopped.key !== before?.stopped?.key) page.tab = "report";
  page.state = state;
  keepWatch();
}

export function catchUp() {
  inTurn(async () => {
    const progress = await (await ask("progress")).json();
    if (progress.stamp !== page.state?.stamp) return refresh();
    Object.assign(page.state, progress);
    keepWatch();
  });
}

function keepWatch() {
  clearTimeout(poll);
  if (page.state.busy) poll = setTimeout(catchUp, POLL_MS);
  redraw();
}

// What is at an address, or undefined until it has come.
export function resource(path) {
  if (!loaded.has(path)) {
    loaded.set(path, undefined);
    ask(path)
      .then((response) => response.json())
      .catch((error) => Object.assign([], { error: error.message }))
      .then((content) => loaded.has(path) && loaded.set(path, content) && redraw());
  }
  return loaded.get(path);
}

export const valuesOf = (column) => resource(`values?${new URLSearchParams({ column })}`);

// What an action is `expecting` shows at once, until the codebook has been made again with it.
export const shown = (key, fromServer) => (expected.has(key) ? expected.get(key) : fromServer);

export function correct(how, given, expecting) {
  act("correct", { how, ...given }, { expecting });
}

// A control's draft may hold what is not yet whole, such as a filter with no value. It stands for
// as long as the server holds what it made of it.
const drafts = new Map();
const stored = (name) => JSON.stringify(page.state.study?.fields.find((field) => field.name === name)?.value);

export function valueOf({ name, value }) {
  const draft = drafts.get(name);
  if (draft?.made !== undefined && draft.made !== JSON.stringify(value)) drafts.delete(name);
  return drafts.has(name) ? draft.value : value;
}

export function choose(name, value, others = {}) {
  const draft = { value };
  drafts.set(name, draft);
  act("set", { values: { [name]: value, ...others } }, {
    done: () => (page.state.opening ? drafts.delete(name) : (draft.made = stored(name))),
    refused: (message) => (document.getElementById(`field-${name}`) ? (page.errors = { [name]: message }) : say(message)),
  });
}

function forget() {
  drafts.clear();
  expected.clear();
}

export function askQuestion(analysis) {
  act("ask", { analysis }, { done: () => drafts.clear(), expecting: { question: analysis } });
}

export function upload(action, files) {
  if (!files.length) return;
  inTurn(async () => {
    if (files.some((file) => file.size > fixed.limit)) throw new Error(fixed.tooLarge);
    const keys = [];
    for (const file of files) {
      say(`Taking in ${file.name}...`, "banner");
      const response = await ask(`upload?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
      keys.push((await response.json()).key);
    }
    act(action, { keys });
  });
}

// It starts in turn, but is not waited for: its progress must show, and Cancel must get through.
export function download(path, title) {
  const save = async () => {
    say(`Preparing the download: ${title}...`, "banner");
    const response = await ask(path);
    const name = decodeURIComponent(response.headers.get("X-File-Name"));
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    say("");
  };
  inTurn(() => {
    save().catch((error) => say(error.message)).finally(catchUp);
    setTimeout(catchUp, 3 * POLL_MS);
  });
}

otherTabs.onmessage = catchUp;
window.addEventListener("focus", catchUp);
