// A verdict on a file, which is not stored.

import { attempt, byId, onSubmit } from "./forms.js";
import { Preview } from "./preview.js";
import { offerArms, questionOf, showRefusal, showWhatApplies, valuesOf } from "./question.js";
import { save } from "./server.js";

const { weigh } = document.forms;
let report = null;

const asked = (look) => JSON.stringify({ question: questionOf(weigh), look });
const preview = new Preview(weigh, { route: "file", query: () => ({ asked: asked() }), onChange: follow, together: true });

/** A report never stays beside a file, a reading or a question other than its own. */
function showReport(html) {
  report = html;
  byId("outcome").hidden = !html;
  byId("report").replaceChildren(...(html ? new DOMParser().parseFromString(html, "text/html").querySelector("main").children : []));
}

function follow(view, more = {}) {
  byId("asking").hidden = !preview.files.length;
  if (!("start" in more)) {
    showReport(view?.report ?? null);
    showRefusal(weigh, view?.beside, view?.refusal);
  }
  if (!preview.files.length) {
    for (const name of ["look", "about"]) weigh.elements[name][0].checked = true; // these speak of one file
    weigh.elements.max_arms.value = "";
    offerArms(weigh, []);
  }
  if (view?.account) {
    const hasItems = Object.values(view.offers.jobs).includes("item") || "item_column" in view.how;
    byId("of-items").hidden = byId("of-items").disabled = !hasItems;
    byId("of-looks").querySelector(".option-cards").hidden = hasItems;
    if (hasItems) weigh.elements.look.value = "again";
    offerArms(weigh, view.arms);
  }
  showWhatApplies(weigh);
}

let question = asked();
byId("asking").addEventListener("input", () => showReport(null));
byId("asking").addEventListener("change", () => {
  if (question !== (question = asked())) preview.read(); // the range and the goal bear on the reading
});

onSubmit(weigh, () => attempt(weigh, async () => {
  const values = valuesOf(weigh);
  const look = { final: values.look === "final", generalize: values.about === "these" ? false : undefined, max_arms: Number(values.max_arms) || null };
  const view = await preview.read(undefined, { asked: asked(look) });
  if (JSON.stringify(values) !== JSON.stringify(valuesOf(weigh))) return showReport(null);
  weigh.querySelector("[data-refusal]:not(:empty)")?.scrollIntoView({ block: "center" });
  if (!view?.report) throw new Error(view?.refusal ? `There is no verdict yet. ${view.refusal}${view.choices.length ? " Choose above the table." : ""}` : "There is no verdict yet. Check the reading above, and try again.");
  byId("outcome").focus();
  byId("outcome").scrollIntoView();
}), { once: true });

byId("save-report").addEventListener("click", () => {
  const [first, ...others] = preview.files;
  const more = others.length ? `-and-${others.length}-more` : "";
  save(new Blob([report], { type: "text/html" }), `${first.name.replace(/(?<=.)\.[^.]*$/, "")}${more}-report.html`);
});

document.querySelector("main").hidden = false;
