// Renaming, archiving, removing and restoring a study. Each request names the study's id, so a repeat is safe.

import { attempt, byId, onSubmit } from "./forms.js";
import { Refusal, call } from "./server.js";

const quoted = (name) => `"\u2068${name}\u2069"`;
const pathOf = (study) => `studies/${encodeURIComponent(study.name)}`;
let refresh, undo;

/** Give the function that shows the studies as they now stand. */
export function afterEachAction(callback) {
  refresh = callback;
}

// Each returns what to say, and perhaps the way back.

async function rename(study, wanted) {
  const { name } = await call("POST", `${pathOf(study)}/rename`, { id: study.id }, { name: wanted });
  return [`${quoted(study.name)} is now called ${quoted(name)}.`];
}

async function archive(study, archived) {
  await call("POST", `${pathOf(study)}/archive`, { id: study.id }, { archived });
  return [`${quoted(study.name)} is ${archived ? "archived" : "back among the others"}.`, () => archive(study, !archived)];
}

async function remove(study) {
  const removed = await call("DELETE", pathOf(study), { id: study.id });
  return [`${quoted(study.name)} is in the bin.`, () => restore(removed)];
}

async function restore(removed, wanted) {
  const { name } = await call("POST", `bin/${removed.id}/restore`, {}, { name: wanted });
  return [`${quoted(name)} is restored.`];
}

/** A refusal stays in its form. The news is shown apart, since the card may have gone. */
async function act(form, work) {
  let words, back;
  if (form !== byId("news")) byId("news").reset();
  if (!(await attempt(form, async () => void ([words, back] = await work())))) return false;
  await refresh();
  undo = back;
  byId("news").hidden = false;
  byId("news-words").textContent = words;
  byId("undo").hidden = !back;
  return true;
}

/** Keep the keyboard's place if the button that was pressed has gone from sight. */
function focusNews() {
  if (document.activeElement === document.body || !document.activeElement.checkVisibility()) byId("news").focus();
}

/** `study` returns the card's study as it was last listed. */
export function offerActions(card, study) {
  const [actions, renaming] = card.querySelectorAll("form");
  const showRenaming = (isShown) => {
    card.dataset.renaming = isShown;
    renaming.hidden = !isShown;
    for (const said of card.querySelectorAll(".said")) said.textContent = "";
    (isShown ? renaming.elements.name : actions.querySelector("button")).focus();
  };
  onSubmit(actions, async ({ submitter }) => {
    if (submitter.value === "rename") {
      renaming.elements.name.value = study().name;
      byId("news").reset(); // it could lie over the field
      showRenaming(true);
      renaming.elements.name.select();
    } else if (await act(actions, () => (submitter.value === "remove" ? remove(study()) : archive(study(), !study().archived)))) {
      focusNews();
    }
  }, { once: true });
  onSubmit(renaming, async () => {
    if (await act(renaming, () => rename(study(), renaming.elements.name.value.trim()))) showRenaming(false);
  }, { once: true });
  renaming.addEventListener("reset", () => showRenaming(false));
  renaming.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && showRenaming(false));
}

/** If its own name is refused, the card asks for another. */
export function offerRestoring(card, removed) {
  const form = card.querySelector("form");
  const [label, field] = [form.querySelector("label"), form.elements.name];
  const work = () =>
    restore(removed(), label.hidden ? undefined : field.value.trim()).catch((error) => {
      if (error instanceof Refusal && label.hidden) {
        label.hidden = false;
        field.value = removed().name;
        field.focus();
      }
      throw error;
    });
  onSubmit(form, async () => (await act(form, work)) && focusNews(), { once: true });
}

onSubmit(byId("news"), async () => (await act(byId("news"), undo)) && focusNews(), { once: true });
byId("news").addEventListener("reset", () => {
  byId("news").hidden = true;
  byId("news").querySelector(".said").textContent = "";
});
