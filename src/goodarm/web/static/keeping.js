// Entries that are not saved outlast a reload. Each belongs to the tab that it was typed in, and no other tab saves it.

import { follow } from "./current.js";
import { canKeep, drafts, ofTab } from "./drafts.js";
import { byId, counted, newKey } from "./forms.js";
import { followRows, readClosed, redraw, rowFor, rows, update } from "./rows.js";

const tab = newKey(); // new at each load, since a tab that is duplicated starts with all that the first has stored
const written = new Map(); // each of this tab's drafts as it was last stored, by its trial's id
let others; // each draft of another tab, with its name

function keep(row, hasLeft = false) {
  const { trial, entry: { value, columns }, phase, refusal } = row;
  const draft = phase ? { trial, value, columns, isHeld: phase === "held", refusal, tab, hasLeft } : null;
  const text = JSON.stringify(draft);
  if (text === (written.get(trial.id) ?? "null")) return;
  written.set(trial.id, text);
  drafts.set(`${trial.id}/${tab}`, draft);
}

function readOthers() {
  others = drafts.names().map((name) => ({ name, ...drafts.get(name) })).filter((draft) => draft.trial && draft.tab !== tab);
  const byTrial = new Map(others.map((draft) => [draft.trial.id, draft]));
  for (const row of rows()) row.elsewhere = byTrial.get(row.trial.id) ?? null;
}

/** Make drafts this tab's own. Those that were typed in another, perhaps by half, wait to be checked. */
function adopt(some, isOwn = () => false) {
  for (const draft of some.toSorted((one, other) => isOwn(other) - isOwn(one))) {
    const row = rowFor(draft.trial);
    if (row.phase) continue;
    row.fill(draft, isOwn(draft) && !draft.isHeld ? "typed" : "held", draft.refusal);
    keep(row);
    drafts.set(draft.name, null);
  }
  readOthers();
  update();
  readClosed().catch(() => {}); // the next look at the server reports any trouble
}

function start() {
  const before = ofTab.get("tab");
  ofTab.set("tab", tab);
  readOthers();
  for (const { trial } of others) rowFor(trial);
  adopt(others.filter((draft) => draft.hasLeft ?? true), (draft) => draft.tab === before);
}

function showOthers() {
  readOthers();
  redraw();
}

follow((isNew) => (others ? isNew && showOthers() : start()));

followRows((changed) => {
  for (const row of changed) keep(row);
  const count = rows().filter((row) => row.elsewhere && !row.phase).length;
  byId("elsewhere").hidden = !count;
  byId("elsewhere-count").textContent = `Another tab, which may be closed by now, has not saved ${counted(count, "trial")}.`;
  byId("kept").textContent = canKeep
    ? `Until you save them, entries are kept only in this browser, at this address (${location.host}).`
    : "This browser keeps nothing: entries that are not saved are lost if you leave or reload the page.";
});

byId("adopt").addEventListener("click", () => {
  const first = rows().find((row) => row.elsewhere && !row.phase);
  adopt(others);
  first.focus();
});

addEventListener("storage", () => others && showOthers());
addEventListener("pagehide", () => rows().forEach((row) => keep(row, true)));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // another tab may have its drafts by now
addEventListener("beforeunload", (event) => rows().some((row) => row.isUnsaved) && event.preventDefault());
