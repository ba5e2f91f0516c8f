// The list of trials. While the cursor is in it, no row from there down comes, goes or moves, but for new ones at its end.

import { follow, state } from "./current.js";
import { byId } from "./forms.js";
import { TrialRow } from "./row.js";
import { get } from "./server.js";
import { whileShown } from "./tabs.js";

const MOST_CLOSED = 400;
const body = byId("pending");
const byTrial = new Map();
const followers = [];

/** Return the rows, from the top down. */
export const rows = () => [...body.children].map(rowAt);
export const rowOf = (id) => byTrial.get(id);
export const rowAt = (element) => byTrial.get(element.closest("#pending tr")?.trialId);
export const isTyping = () => body.contains(document.activeElement);

/** Call back whenever the rows are drawn. */
export const followRows = (follower) => followers.push(follower);

/** Draw some rows, and whatever follows from them. */
export function redraw(changed = rows()) {
  for (const row of changed) row.draw();
  for (const follower of followers) follower(changed);
}

/** Return a trial's row, which is made if it has none. */
export function rowFor(trial) {
  if (byTrial.has(trial.id)) return byTrial.get(trial.id);
  const row = new TrialRow(trial);
  const isLast = isTyping() || !(body.lastElementChild?.trialId > trial.id);
  row.element.trialId = trial.id;
  body.insertBefore(row.element, isLast ? null : [...body.children].find((other) => other.trialId > trial.id));
  byTrial.set(trial.id, row);
  return row;
}

/** Take away the rows above the cursor that there is nothing more to do with. With no cursor, take all such, and sort. */
export function tidy() {
  for (const row of rows()) {
    if (row.hasFocus) break;
    if (row.status === "open" || row.phase || row.elsewhere) continue;
    row.element.remove();
    byTrial.delete(row.trial.id);
  }
  if (!isTyping()) body.append(...[...body.children].sort((one, other) => one.trialId - other.trialId));
  redraw();
}

/** Put results that were taken back into their fields, unless something is typed there. Return how many. */
export function bringBack(entries) {
  const free = entries.filter(({ trial }) => !rowFor(trial).phase);
  for (const entry of free) rowOf(entry.trial.id).fill(entry, "held");
  redraw();
  return free.length;
}

/** Bring the rows in step with the study. One whose trial was closed keeps its place. */
export function update() {
  const { pending, unlisted } = state;
  const listed = new Map(pending.map((trial) => [trial.id, trial]));
  pending.forEach(rowFor);
  for (const [id, row] of byTrial) {
    if (listed.has(id)) {
      row.trial = listed.get(id);
      if (row.status !== "open") row.reopen();
    } else if (row.status === "open" && !(unlisted && id > pending.at(-1).id)) {
      row.status = "gone";
    }
  }
  if (byTrial.size - listed.size > MOST_CLOSED) tidy();
  else redraw();
}

/** Learn what the closed rows stand at, since anyone may have corrected them. */
export async function readClosed() {
  const [closed, { version, study }] = [rows().filter((row) => row.status !== "open"), state];
  if (!closed.length) return;
  const stored = await (await get("closed", [["study", study], ...closed.map(({ trial }) => ["id", trial.id])])).json();
  if (version !== state.version) return;
  for (const row of closed) if (stored[row.trial.id]) row.closedAs(stored[row.trial.id]);
  redraw(closed);
}

follow((isNew) => isNew && update());
whileShown("trials", readClosed);
addEventListener("hashchange", () => state && tidy());
