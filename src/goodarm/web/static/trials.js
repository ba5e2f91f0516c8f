// The Trials tab: which of its parts are shown, and why no more trials are called for.

import { change, state } from "./current.js";
import { byId, counted, onSubmit } from "./forms.js";
import { followRows, rows } from "./rows.js";

import "./asking.js";
import "./keeping.js";
import "./recording.js";
import "./typing.js";

const LIMITS = {
  budget: { label: "New budget, in trials", step: 1 },
  max_cost: { label: "New spending limit", step: "any" },
};
const { ask, raise } = document.forms;

let wantsMore = false;
let shownLimit;

function show() {
  const isListed = rows().length > 0;
  wantsMore &&= Boolean(state.stop) && !state.withheld;
  const isStopped = Boolean(state.stop) && !wantsMore;
  showStop();
  showLimit(isStopped ? null : state.limit);
  ask.hidden = isStopped;
  byId("asking").hidden = Boolean(state.limit);
  ask.go.classList.toggle("quiet", Boolean(state.stop || state.pending.length));
  byId("idle").hidden = Boolean(isListed || state.stop || state.limit);
  byId("listed").hidden = byId("saving").hidden = !isListed;
  byId("sheets").hidden = !state.pending.length;
  byId("unlisted").textContent = state.unlisted ? `The sheet holds ${counted(state.unlisted, "more trial")}.` : "";
  byId("waits").textContent = state.waits;
}

function showStop() {
  byId("stop").hidden = !state.stop;
  byId("stop").className = state.proven ? "proven" : "";
  byId("stop-title").textContent = state.proven ? "You can stop" : state.withheld ? "The verdict is withheld" : "Stopped, with no proof";
  byId("why").textContent = state.stop;
  byId("more").hidden = wantsMore || state.withheld;
}

function showLimit(limit) {
  raise.hidden = !limit;
  if (limit?.name !== shownLimit) raise.limit.value = "";
  shownLimit = limit?.name;
  if (!limit) return;
  const about = LIMITS[limit.name];
  byId("raise-why").textContent = limit.why;
  byId("raising").hidden = !about;
  if (!about) return;
  byId("raise-label").textContent = about.label;
  Object.assign(raise.limit, { min: limit.value, step: about.step, placeholder: `Over ${limit.value}` });
}

const focusNextStep = () => (state.limit ? raise.limit : ask.n).focus();

followRows(show);

byId("more").addEventListener("click", () => {
  wantsMore = true;
  show();
  focusNextStep();
});

onSubmit(raise, async () => {
  const unchanged = { value: null, seen: null };
  const limits = { budget: unchanged, max_cost: unchanged, [state.limit.name]: { value: raise.limit.valueAsNumber, seen: state.limit.value } };
  if (!(await change(raise, limits, { route: "limits" }))) return;
  raise.limit.value = "";
  if (state.limit) return;
  const [from, to] = [raise, ask].map((form) => form.querySelector(".said"));
  [to.textContent, to.className, from.textContent] = [from.textContent, "said", ""];
  if (raise.contains(document.activeElement) || document.activeElement === document.body) focusNextStep();
}, { once: true });
