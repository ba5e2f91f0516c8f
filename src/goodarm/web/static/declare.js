// Saying what was intended, where a verdict is withheld for want of that.

import { change, follow, state } from "./current.js";
import { byId, onSubmit } from "./forms.js";
import { splitFields } from "./split.js";

const form = byId("declare");
let drawnFor;

async function declare(content) {
  if (form.ariaBusy !== "true" && (await change(form, content))) form.querySelector(".said").focus();
}

follow(() => {
  for (const part of form.querySelectorAll("[data-declares]")) part.hidden = part.dataset.declares !== state.to_declare;
  if (drawnFor === (drawnFor = JSON.stringify(state.split_among))) return; // someone may be typing
  byId("shares").replaceChildren(splitFields(state.split_among, undefined, (split) => declare({ split })));
});

onSubmit(form, () => declare({ blanks: "skip" }));
