// The study's limits, and its changes a page at a time, with undo.

import { change } from "./current.js";
import { attempt, byId, counted, element, onSubmit } from "./forms.js";
import { bringBack } from "./rows.js";
import { get } from "./server.js";
import { whileShown } from "./tabs.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const LIMITS = ["budget", "max_cost"];
const limits = byId("limits");
const undo = byId("undo");
const dialog = byId("undoing");

let place = {}; // which page is wanted; the newest, if it says nothing
let shown, confirming;
let requests = 0;
let wasRefused = false; // whoever saves again has been shown any colleague's limit
const unfolded = new Map(); // whether a change's values are shown, where the user has chosen
const seen = {}; // each limit as it stood when its field was last filled

async function load() {
  const request = ++requests;
  const answer = await (await get("history", place)).json();
  if (request !== requests) return;
  shown = answer;
  showLimits();
  showChanges();
}

const typed = (name) => (limits.elements[name].value === "" ? null : limits.elements[name].valueAsNumber);

/** A field that someone is changing keeps their text. */
function showLimits() {
  limits.hidden = false;
  for (const name of LIMITS) {
    const limit = shown.limits[name];
    limits.elements[name].closest("div").hidden = !limit;
    byId(`${name}-use`).textContent = limit?.use ?? "";
    const value = limit?.value ?? null;
    if (name in seen && typed(name) !== seen[name] && typed(name) !== value) continue;
    seen[name] = value;
    if (typed(name) !== value) limits.elements[name].value = value ?? "";
  }
}

function showChanges() {
  const { changes, count } = shown;
  const focused = document.activeElement.closest("#changes li")?.value;
  byId("changes").replaceChildren(...changes.map(rowOf));
  if (focused) byId("changes").querySelector(`li[value="${focused}"] button`)?.focus({ preventScroll: true });
  byId("no-changes").hidden = count > 0;
  byId("no-changes").textContent = "Nothing has changed yet. Each saved result, upload and correction will be listed here.";
  byId("history-pages").hidden = count <= shown.size;
  if (!count) return;
  const [top, bottom] = [changes[0].change, changes.at(-1).change];
  byId("history-place").textContent = `Changes ${top} to ${bottom}, of ${count.toLocaleString("en")}.`;
  for (const button of byId("history-pages").querySelectorAll("button")) {
    button.ariaDisabled = button.dataset.to === "older" ? bottom === 1 : top === count;
  }
}

function rowOf(entry) {
  const row = byId("change-row").content.firstElementChild.cloneNode(true);
  const [time, button] = [row.querySelector("time"), row.querySelector("button")];
  row.value = entry.change;
  row.classList.toggle("undone", entry.undone);
  row.querySelector(".did").textContent = entry.did;
  row.querySelector(".number").textContent = `Change ${entry.change}`;
  row.querySelector(".obstacle").textContent = entry.obstacle ? `It cannot be undone now. ${entry.obstacle}` : "";
  row.querySelector(".name").hidden = !entry.undone;
  time.dateTime = new Date(1000 * entry.time).toISOString();
  time.textContent = WHEN.format(1000 * entry.time);
  const values = row.querySelector("details");
  [values.hidden, values.open] = [!entry.values.length, unfolded.get(entry.change) ?? entry.undone];
  values.lastElementChild.append(...entry.values.flatMap((text) => [element("span", {}, text), " "]));
  values.firstElementChild.addEventListener("click", () => unfolded.set(entry.change, !values.open));
  button.hidden = !entry.undoing;
  button.ariaLabel = `Undo change ${entry.change}`;
  button.addEventListener("click", () => askFirst(entry));
  return row;
}

function askFirst(entry) {
  confirming = { change: entry.change, seen: shown.count };
  byId("undoing-title").textContent = `Undo change ${entry.change}?`;
  dialog.querySelector(".did").textContent = entry.did;
  dialog.querySelector("strong").textContent = entry.undoing;
  dialog.showModal();
}

async function turnTo(wanted) {
  place = wanted;
  await attempt(undo, load);
  if (undo.getBoundingClientRect().top < 0) undo.scrollIntoView();
}

for (const button of byId("history-pages").querySelectorAll("button")) {
  button.addEventListener("click", () => {
    if (button.ariaDisabled === "true") return;
    const newest = shown.changes[0].change + { newest: Infinity, newer: shown.size, older: -shown.size }[button.dataset.to];
    byId("history-day").value = "";
    turnTo(newest < shown.count ? { newest } : {});
  });
}

byId("history-day").addEventListener("change", ({ target }) => {
  const until = new Date(`${target.value}T23:59:59.999`).getTime() / 1000;
  turnTo(Number.isNaN(until) ? {} : { until });
});

// The second half of a double click would land on whatever the first brought up or laid bare.
undo.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
byId("keep-change").addEventListener("click", () => dialog.close());

onSubmit(
  undo,
  async () => {
    dialog.close();
    const said = undo.querySelector(".said");
    let entries = [];
    await change(undo, confirming, { onSaved: (answer) => (entries = answer.entries) });
    const back = bringBack(entries);
    if (back) said.append(` The Trials tab has ${counted(back, "result")} back in ${back > 1 ? "their fields" : "its field"}, to check and save.`);
    said.focus();
  },
  { once: true },
);

onSubmit(
  limits,
  async () => {
    const unread = LIMITS.map((name) => limits.elements[name]).find((field) => field.validity.badInput);
    if (unread) return unread.reportValidity();
    const sent = (name) => ({ value: typed(name), seen: wasRefused ? (shown.limits[name]?.value ?? null) : seen[name] });
    const content = Object.fromEntries(LIMITS.map((name) => [name, sent(name)]));
    const onSaved = () => LIMITS.forEach((name) => (seen[name] = content[name].value));
    wasRefused = false;
    await change(limits, content, { onSaved, onRefused: () => (wasRefused = true) });
  },
  { once: true },
);

whileShown("history", load);
