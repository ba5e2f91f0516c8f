// Finding a result, and correcting it where it stands.

import { change, state } from "./current.js";
import { byId, columnFields, columnInputs, onSubmit, typedColumns } from "./forms.js";
import { List } from "./list.js";

const form = byId("correct");
let seen; // the row as the person last read it

const list = new List(byId("result-list"), {
  tab: "results",
  noun: "result",
  empty: "No results yet. Enter them under Trials, or upload a file.",
  order: { by: "id", reverse: true },
  buttons: { Change: { press: open, shown: (row) => row.actions.length, label: (row) => `Change result ${row.key}` } },
  drawn({ stratum }) {
    Object.assign(list.filters.querySelector('[value="stratum"]'), { textContent: stratum, hidden: !stratum });
  },
});

function open(row) {
  if (!list.open(row.key, form)) return;
  if (!columnInputs(form).length) form.value.parentElement.after(...columnFields(state.further));
  form.reset();
  form.value.inputMode = state.signed || state.binary ? "text" : "decimal";
  offer(row);
  form.querySelector("label:not([hidden]) input, button:not([hidden])").focus();
}

function offer(row) {
  seen = row;
  for (const button of form.querySelectorAll("button[value]")) button.hidden = !row.actions.includes(button.value);
  const fields = [form.value, ...columnInputs(form)];
  const keeps = fields.length > 1 && !row.kind; // then a field that is left empty stays as it is
  for (const [place, field] of fields.entries()) {
    [field.parentElement.hidden, field.required] = [!row.actions.includes("save"), !keeps];
    field.placeholder = keeps ? row.cells.at(place - fields.length)[0] : state.binary && !place ? "pass or fail" : "";
  }
  form.querySelector(".note").textContent = row.note;
}

onSubmit(form, async ({ submitter }) => {
  const correction = { id: seen.key, seen: seen.stands, action: submitter?.value ?? "save", value: form.value.value, columns: typedColumns(form) };
  let isRefused = false;
  const isSaved = await change(form, correction, { onRefused: () => (isRefused = true) });
  const isCurrent = await list.refresh();
  const now = list.row(seen.key);
  if (isSaved) return list.finish();
  if (!isRefused || !isCurrent || !now || now.stands === seen.stands) return;
  const again = now.actions.length ? " To replace theirs, send it again." : "";
  form.querySelector(".said").textContent =
    `Result ${now.key} was changed meanwhile, from ${seen.result} to ${now.result}. Yours was not saved.${again}`;
  offer(now);
}, { once: true });

/** Narrow the list to one arm, or with "" to none. */
export function showResultsOf(arm) {
  list.filters.reset();
  list.filters.arm.value = byId("only-arm").querySelector("bdi").textContent = arm;
  byId("only-arm").hidden = !arm;
  list.go(0);
}

byId("only-arm").querySelector("button").addEventListener("click", () => {
  showResultsOf("");
  list.filters.search.focus();
});
