// Asking for trials. The browser keeps a request's key until it has an answer, so asking again gets the same batch.

import { change, follow, state } from "./current.js";
import { ofBrowser } from "./drafts.js";
import { attempt, byId, newKey, onSubmit } from "./forms.js";
import { askedFor } from "./marking.js";
import { rowOf, tidy } from "./rows.js";
import { settle } from "./still.js";

const DOUBLE_TAP = 500;
const UNANSWERED = "The last request for trials had no answer. Ask again: if that batch was made, you get it and not a second one.";
const { ask } = document.forms;
const said = ask.querySelector(".said");

let hasStarted = false;
let justAsked; // the last key, while another press may be the second half of a double tap

follow((isNew) => {
  if (isNew && said.matches(".wrong") && !ofBrowser.get("asking")) said.textContent = ""; // its cause may be gone
  if (hasStarted) return;
  hasStarted = true;
  byId("blocked").hidden = !state.block_size;
  if (state.block_size) [ask.n.min, ask.n.value] = [2, Math.min(state.block_size, ask.n.max)];
  const unanswered = ofBrowser.get("asking");
  if (!unanswered) return;
  [ask.n.value, said.textContent] = [unanswered.n, UNANSWERED];
  said.classList.add("wrong");
});

onSubmit(ask, async () => {
  const request = { key: ofBrowser.get("asking")?.key ?? justAsked ?? newKey(), n: ask.n.valueAsNumber };
  const onRefused = () => ofBrowser.set("asking", null);
  let first;
  const onSaved = (batch) => {
    first = batch.first;
    ofBrowser.set("asking", null);
  };
  ofBrowser.set("asking", request);
  if (!(await change(ask, request, { onSaved, onRefused }))) return;
  justAsked = request.key;
  setTimeout(() => justAsked === request.key && (justAsked = null), DOUBLE_TAP);
  const row = rowOf(first);
  if (row) askedFor(row.trial);
  if (!ask.contains(document.activeElement) && document.activeElement !== document.body) return; // they have gone on
  tidy();
  settle();
  (row ?? said).focus();
  if (said.getBoundingClientRect().top < 0) attempt(document.forms.tell, () => [said.textContent]);
}, { once: true });

for (const type of ["input", "hashchange"]) addEventListener(type, () => (justAsked = null));
