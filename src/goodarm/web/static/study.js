// A study's page: its verdict, above one section for each thing to do.

import { follow, keepCurrent, state } from "./current.js";
import { attempt, byId } from "./forms.js";
import { download } from "./server.js";
import "./tabs.js";

import "./arms.js";
import "./declare.js";
import "./history.js";
import "./plates.js";
import "./plots.js";
import "./results.js";
import "./trials.js";
import "./upload.js";

follow((isNew) => {
  if (!isNew) return;
  showSummary();
  const { tone, word, arm } = state.headline;
  byId("headline").className = tone;
  byId("headline").querySelector("strong").textContent = word;
  byId("headline").querySelector("bdi").textContent = arm;
  byId("copying").classList.toggle("wanted", state.withheld);
  byId("name").textContent = state.name;
  document.title = `${state.name} · ${word} · goodarm`;
  for (const part of document.querySelectorAll("main, #headline, #reporting")) part.hidden = false;
});

/** Notes start folded on a phone, where they would push the work out of sight. Each fold stays as the user left it. */
function showSummary() {
  const folds = () => [...byId("summary").querySelectorAll("details")];
  const open = { cautions: matchMedia("(min-width: 36rem)").matches, ...Object.fromEntries(folds().map((fold) => [fold.className, fold.open])) };
  const focused = folds().find((fold) => fold.contains(document.activeElement))?.className;
  byId("summary").innerHTML = state.summary;
  for (const fold of folds()) {
    fold.open = Boolean(open[fold.className]);
    if (fold.className === focused) fold.firstElementChild.focus({ preventScroll: true });
  }
}

for (const button of document.querySelectorAll("[data-download]")) {
  button.addEventListener("click", () => attempt(button.form, () => download(button.dataset.download)));
}

keepCurrent();
