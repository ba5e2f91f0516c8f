// Asking for trials, and typing their results.

import { change, follow, state } from "./current.js";
import { Drafts } from "./drafts.js";
import { attempt, byId, columnFields, columnInputs, onSubmit, typedColumns } from "./forms.js";
import { PendingRows, counted } from "./rows.js";
import { get } from "./server.js";
import { settle } from "./still.js";

const NOT_RUN = "not run";
const DOUBLE_TAP = 500;
const { ask, tell, record } = document.forms;
const said = (form) => form.querySelector(".said");
// One key for each thing sent, so that sending it again after a lost answer does it once.
const newKey = () => `page-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

let drafts, pending, asking;
let marked = [];
let wantsMore = false;

follow((isNew) => {
  if (!pending) start();
  if (isNew && said(ask).matches(".wrong") && !asking) said(ask).textContent = ""; // its cause may be gone
  pending.update(state);
});

function start() {
  drafts = new Drafts(state.study);
  pending = new PendingRows(byId("pending"), state, drafts, show);
  [byId("on-item").hidden, record.item_id.required] = [!state.has_items, state.has_items];
  record.value.parentElement.after(...columnFields(state.further));
  if (!state.block_size) return;
  [ask.n.min, ask.n.value] = [2, Math.min(state.block_size, ask.n.max)];
  byId("blocked").hidden = false;
  record.hidden = true; // a result must come with the rest of its block
}

function show() {
  const [rows, unsaved] = [pending.all, pending.typed().length];
  wantsMore &&= Boolean(state.stop) && !state.withheld;
  byId("stop").hidden = !state.stop;
  byId("stop").className = state.proven ? "proven" : "";
  byId("stop-title").textContent = state.proven ? "You can stop" : state.withheld ? "The verdict is withheld" : "Stopped, with no proof";
  byId("why").textContent = state.stop;
  ask.hidden = Boolean(state.stop) && !wantsMore;
  byId("more").hidden = wantsMore || state.withheld;
  ask.go.classList.toggle("quiet", Boolean(state.stop || state.pending.length));
  byId("idle").hidden = Boolean(rows.length || state.stop);
  byId("listed").hidden = byId("saving").hidden = !rows.length;
  byId("sheets").hidden = !state.pending.length;
  byId("unsaved").textContent = unsaved ? `${unsaved} not saved yet` : "";
  byId("unlisted").textContent = state.unlisted ? `The sheet holds ${counted(state.unlisted, "more trial")}.` : "";
  byId("kept").textContent = drafts.works
    ? `Until you save them, entries are kept only in this browser, at this address (${location.host}).`
    : "This browser keeps nothing: entries that are not saved are lost if you leave or reload the page.";
  marked = marked.filter((row) => row.isUnsaved && row.value === NOT_RUN);
  byId("unmark").hidden = !marked.length;
  byId("rest").hidden = marked.length > 0 || !rows.some((row) => row.isEmpty);
}

byId("more").addEventListener("click", () => {
  wantsMore = true;
  show();
  ask.n.focus();
});

// Asking

onSubmit(ask, async () => {
  const sent = (asking ??= newKey());
  let first;
  const onSaved = (batch) => drafts.askedFor((first = batch.first), batch.last);
  const onRefused = () => (asking = null);
  if (!(await change(ask, { key: sent, n: ask.n.valueAsNumber }, { onSaved, onRefused }))) return;
  setTimeout(() => asking === sent && (asking = null), DOUBLE_TAP);
  pending.tidy();
  settle();
  const row = pending.all.find(({ trial }) => trial.id === first);
  (row ?? said(ask)).focus();
  if (said(ask).getBoundingClientRect().top < 0) attempt(tell, () => [said(ask).textContent]);
}, { once: true });

// Whoever has gone on to other work means a new batch by the next press.
for (const type of ["input", "hashchange"]) addEventListener(type, () => (asking = null));

// Typing and saving

onSubmit(tell, async () => {
  const results = pending.typed();
  if (!results.length) return attempt(tell, () => ["Nothing is filled in yet."]);
  const row = pending.all.find((each) => each.hasFocus);
  if (row?.lacking) return row.focus(); // Enter goes on to the rest of a result
  const moveOn = () => pending.emptyFrom(row.trial.id + 1)?.focus();
  if (row?.isPlain) moveOn();
  else if (row?.value) row.focus();
  const onSaved = () => {
    if (row?.hasFocus && results.some(({ value }) => value === row.value)) moveOn();
    pending.saved(results);
    forgetMarks();
  };
  if (!(await change(tell, { results }, { onSaved }))) {
    pending.blame(Number(said(tell).textContent.match(/\btrial (\d+)/i)?.[1]), results);
  } else if (!pending.all.some((each) => each.status === "open" || each.isUnsaved)) {
    pending.tidy();
    settle();
    scrollTo(0, 0);
    said(tell).focus(); // not the button that asks, which one Enter too many would press
  }
});

byId("pending").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // so that Enter does the same in a list as in a field
  if (pending.typed().length) tell.requestSubmit();
  else pending.emptyFrom(event.target.closest("tr").trialId + 1)?.focus();
});

addEventListener("hashchange", () => pending?.tidy());
addEventListener("beforeunload", (event) => pending?.typed().length && event.preventDefault());

// Trials that will not be run

function mark(isMeant) {
  const rows = pending.all.filter((row) => row.isEmpty && isMeant(row));
  marked.push(...rows);
  pending.fill(rows, NOT_RUN);
  const left = pending.all.filter((row) => row.isEmpty).length;
  byId("others").hidden = !left;
  byId("marked").textContent = [
    marked.length ? `Marked ${counted(marked.length, "trial")}. Save to confirm.` : "",
    left ? `Left alone: ${counted(left, "trial")} that a colleague or another device asked for.` : "",
  ].join(" ");
  byId("marked").focus();
  byId("marked").nextElementSibling.scrollIntoView({ block: "nearest" });
}

function forgetMarks() {
  byId("marked").textContent = "";
  byId("others").hidden = true;
}

byId("rest").addEventListener("click", () => mark((row) => drafts.isOwn(row.trial.id)));
byId("others").addEventListener("click", () => mark(() => true));
byId("unmark").addEventListener("click", () => {
  pending.fill(marked, "");
  forgetMarks();
  byId("rest").focus();
});

// Results that nobody asked for

let recording;
record.addEventListener("input", () => (recording = null));

async function suggestArms() {
  const having = record.arm.value;
  const names = await get("names", { study: state.study, having }).then((answer) => answer.json(), () => []);
  if (having === record.arm.value) byId("arm-names").replaceChildren(...names.map((name) => new Option("", name)));
}

for (const type of ["focus", "input"]) record.arm.addEventListener(type, suggestArms);

onSubmit(record, async () => {
  const sent = (recording ??= newKey());
  const result = { key: sent, arm: record.arm.value, item: record.item_id.value, value: record.value.value, columns: typedColumns(record) };
  const clear = () => [record.value, ...columnInputs(record)].forEach((input) => (input.value = ""));
  await change(record, result, { onSaved: () => recording === sent && clear() });
});
