// Typing results and saving them. Only the typist moves the cursor, so the nth value meets the nth row whatever the
// server answers, and whenever it does.

import { change } from "./current.js";
import { attempt, byId, onSubmit } from "./forms.js";
import { isSame } from "./row.js";
import { followRows, isTyping, redraw, rowAt, rowOf, rows, tidy } from "./rows.js";
import { settle } from "./still.js";

const { tell } = document.forms;
const said = tell.querySelector(".said");
const heldWith = new WeakMap(); // for a refused row, those that were sent with it
let shownRefusal = "";

/** Send some rows as one change. Each keeps its entry until the server has it. */
async function save(sending) {
  const results = sending.map((row) => row.entry);
  const unchanged = () => sending.filter((row, at) => row.phase && isSame(row.entry, results[at]));
  let isAnswered = false;
  const onSaved = () => {
    isAnswered = true;
    for (const row of unchanged()) Object.assign(row, { status: "saved", phase: null, refusal: "" });
    redraw(sending);
  };
  const onRefused = ({ message }) => {
    const [culprit, held] = [rowOf(Number(message.match(/\btrial (\d+)/i)?.[1])), unchanged()];
    if (!(isAnswered = held.includes(culprit))) return;
    for (const row of held) row.edited("held", row === culprit ? message : row.refusal);
    heldWith.set(culprit, held);
  };
  for (const row of sending) row.phase = "sent";
  const isSaved = await change(tell, { results }, { onSaved, onRefused });
  if (!isAnswered) for (const row of unchanged()) row.edited();
  redraw(sending);
  if (isAnswered) showRefusal();
  if (isSaved && !isTyping() && !rows().some((row) => row.status === "open" || row.isUnsaved)) finish();
}

function finish() {
  const isHere = tell.contains(document.activeElement) || document.activeElement === document.body;
  tidy();
  if (!isHere || !tell.offsetParent) return;
  settle();
  scrollTo(0, 0);
  said.focus(); // not the button that asks, which one Enter too many would press
}

const refused = () => rows().filter((row) => row.refusal);

/** Rows that came later may have been saved, so the server's "Nothing was recorded" would mislead. */
function refusalText() {
  const [first, ...more] = refused();
  const also = more.length ? ` Refused too: ${more.map(({ trial }) => `trial ${trial.id}`).join(", ")}.` : "";
  return first ? `Not saved. ${first.refusal.replace(/ Nothing was recorded\.$/, "")}${also}` : "";
}

/** A refusal stands in place of any later news, until its row is seen to. */
function showRefusal() {
  const text = refusalText();
  if (text || said.textContent === shownRefusal) {
    said.textContent = text;
    said.classList.toggle("wrong", Boolean(text));
  }
  shownRefusal = text;
}

followRows(() => {
  const [unsaved, [first]] = [rows().filter((row) => row.isUnsaved).length, refused()];
  byId("unsaved").textContent = unsaved ? `${unsaved} not saved yet` : "";
  byId("to-refused").hidden = !first;
  byId("to-refused").textContent = `Go to trial ${first?.trial.id}`;
  if (refusalText() !== shownRefusal) showRefusal();
});

byId("to-refused").addEventListener("click", () => refused()[0].focus());

byId("pending").addEventListener("input", ({ target }) => {
  const row = rowAt(target);
  const freed = (heldWith.get(row) ?? []).filter((other) => other.phase === "held" && !other.refusal);
  heldWith.delete(row);
  for (const each of [row, ...freed]) each.edited();
  redraw([row, ...freed]);
});

byId("pending").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault(); // so that Enter does the same in a list as in a field
  const [row, all] = [rowAt(event.target), rows()];
  const field = row.fieldAfter(event.target);
  if (field) return row.focus(field);
  const sending = all.filter((each) => each.isUnsaved && (each.phase === "typed" || (each === row && row.phase === "held")));
  (all[all.indexOf(row) + 1] ?? said).focus();
  if (sending.length) save(sending);
});

onSubmit(tell, () => {
  const unsaved = rows().filter((row) => row.isUnsaved);
  const sending = unsaved.filter((row) => row.phase !== "sent");
  if (sending.length) save(sending);
  else if (!unsaved.length) attempt(tell, () => [rows().some((row) => row.phase) ? "No result is filled in yet." : "Nothing is filled in yet."]);
});
