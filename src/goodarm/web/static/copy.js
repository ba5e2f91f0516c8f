// A copy of a study: its question's form, filled in with the settings that it has.

import { attempt, byId, onSubmit } from "./forms.js";
import { fillQuestion, offerArms, questionOf } from "./question.js";
import { get, linkTo, send } from "./server.js";

const form = byId("copy");
const fields = form.elements;
const name = decodeURIComponent(location.pathname.split("/").at(-2));
// With it, the server knows a second try from a second study of the same name.
const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function show({ settings, arms, controls, results, pending, reported_costs: costs }) {
  byId("original").firstElementChild.textContent = name;
  byId("taken").textContent = `the ${counted(results, "result")}`;
  byId("pending").textContent = pending ? `The copy also waits for its ${counted(pending, "pending trial")}, and takes the sheets that you have.` : "";
  byId("caveat").hidden = !results;
  byId("batches").hidden = "generalize" in settings;
  byId("scope").hidden = !("generalize" in settings);
  byId("prices").hidden = !costs;
  offerArms(form, controls);
  fillQuestion(form, settings);
  fields.name.value = `${name} 2`;
  fields.blocked.checked = Boolean(settings.blocks);
  fields.only_these.checked = settings.generalize === false;
  fields.room.value = fields.room.min = settings.max_arms - arms.length;
  document.querySelector("main").hidden = false;
}

/** Return the settings as web/home/copies.py takes them. What is left out stays, so a field that was cleared must say so. */
function changes({ settings, arms, reported_costs: costs }, filled) {
  const cleared = Object.entries(filled).map(([field, value]) => [field, typeof value === "boolean" ? false : null]);
  return {
    ...Object.fromEntries(cleared),
    guards: {},
    ...questionOf(form),
    blocks: fields.blocked.checked && (settings.blocks || true),
    generalize: "generalize" in settings ? !fields.only_these.checked : null,
    costs: fields.reported.checked ? costs : null,
    max_arms: arms.length + Number(fields.room.value),
  };
}

async function begin() {
  const study = await (await get("copy")).json();
  show(study);
  const filled = questionOf(form) ?? {};
  onSubmit(form, () => {
    if (byId("create").ariaBusy === "true") return;
    attempt(byId("create"), async () => {
      const made = await send("copy", {}, { ...changes(study, filled), name: fields.name.value.trim(), key });
      location.assign(linkTo(`../${encodeURIComponent(made.name)}/`));
    });
  });
}

// Enter must not make a copy whose last fields are yet to be changed.
form.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
form.addEventListener("input", () => (byId("create").querySelector(".said").textContent = ""));

begin().catch((error) => (byId("trouble").textContent = error.message));
