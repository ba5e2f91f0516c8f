// Marking what is left of a batch as not run, and clearing entries that came back. Nothing is saved here.

import { ofTab } from "./drafts.js";
import { byId, counted } from "./forms.js";
import { NOT_RUN } from "./row.js";
import { followRows, redraw, rowAt, rows } from "./rows.js";

let marked = [];

const open = () => rows().filter((row) => row.status === "open");
// While a refusal stands, the entries that are held may be those that were just typed with it.
const returned = () => (rows().some((row) => row.refusal) ? [] : rows().filter((row) => row.phase === "held"));

/** Return the batch that was last typed in here, or else the first that was asked for here, or else the only one. */
function atHand() {
  const batches = new Set(open().map(({ trial }) => trial.batch));
  return ofTab.get("batch") ?? (batches.size === 1 ? [...batches][0] : null);
}

/** Make a new batch the one at hand, unless that still has trials pending. */
export function askedFor({ batch }) {
  if (!open().some(({ trial }) => trial.batch === ofTab.get("batch"))) ofTab.set("batch", batch);
}

function fill(some, value) {
  for (const row of some) row.fill({ value, columns: {} });
  redraw(some);
}

function mark(isMeant) {
  const meant = rows().filter((row) => row.isEmpty && isMeant(row));
  marked.push(...meant);
  fill(meant, NOT_RUN);
  const left = rows().filter((row) => row.isEmpty).length;
  byId("others").hidden = !left;
  byId("marked").textContent = [
    marked.length ? `Marked ${counted(marked.length, "trial")}. Save to confirm.` : "",
    left ? `Left alone: ${counted(left, "trial")} outside the batch that you are working on.` : "",
  ].join(" ");
  byId("marked").focus();
  byId("marked").nextElementSibling.scrollIntoView({ block: "nearest" });
}

followRows(() => {
  const had = marked.length;
  marked = marked.filter((row) => row.isUnsaved && row.value === NOT_RUN);
  const [batch, empty] = [atHand(), rows().filter((row) => row.isEmpty)];
  if (had ? !marked.length : !empty.length) [byId("marked").textContent, byId("others").hidden] = ["", true];
  const ids = empty.filter(({ trial }) => trial.batch === batch).map(({ trial }) => trial.id);
  const which = ids.length > 1 ? `trials ${ids[0]} to ${ids.at(-1)}` : `trial ${ids[0]}`;
  byId("unmark").hidden = !marked.length;
  byId("rest").hidden = marked.length > 0 || !empty.length;
  byId("at-hand").textContent = !marked.length && ids.length && ids.length < empty.length ? `Of this batch only: ${which}.` : "";
  byId("clear").hidden = !returned().length;
  byId("clear").textContent = `Clear ${counted(returned().length, "unchecked result")}`;
});

byId("pending").addEventListener("input", ({ target }) => ofTab.set("batch", rowAt(target).trial.batch), { capture: true });
byId("rest").addEventListener("click", () => {
  const batch = atHand();
  mark(({ trial }) => trial.batch === batch);
});
byId("others").addEventListener("click", () => mark(() => true));
byId("unmark").addEventListener("click", () => {
  fill(marked, "");
  byId("rest").focus();
});
byId("clear").addEventListener("click", () => {
  const cleared = returned();
  fill(cleared, "");
  cleared[0].focus();
});
