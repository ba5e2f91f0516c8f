// A new study: say its question back as the form is filled in, and make it.

import { designOf } from "./design.js";
import { attempt, byId, onSubmit } from "./forms.js";
import { armsAsRead, readAgain } from "./new_arms.js";
import { estimate, forget } from "./new_forecast.js";
import { clearKept, keepTyped } from "./new_kept.js";
import { questionOf, showRefusal, valuesOf } from "./question.js";
import { get, linkTo, send } from "./server.js";

const TYPING_PAUSE = 250;
const form = byId("new");
const forecast = byId("forecast");
// With it, the server knows a second try from a second study of the same name.
const key = crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Return the study as web/home/drafts.py takes it, or null while it lacks arms or a question. */
async function settings() {
  const { arms, costs } = await armsAsRead();
  const question = questionOf(form);
  if (!arms.length || !question) return null;
  const values = valuesOf(form);
  const number = (name) => (values[name] ? Number(values[name]) : null);
  return {
    ...question,
    arms: arms.map(([name]) => name),
    configs: arms[0][1] && Object.fromEntries(arms),
    costs,
    budget: number("budget"),
    max_cost: number("max_cost"),
    max_arms: number("room") ? arms.length + number("room") : null,
    ...designOf(form),
  };
}

/** Return a function that shows what `work` gives, or its error, once typing pauses. Only the latest call counts. */
function whenQuiet(work, show) {
  let turn = 0;
  return () => {
    const mine = ++turn;
    setTimeout(async () => {
      if (mine !== turn) return;
      const outcome = await work().catch((error) => error);
      if (mine === turn) show(outcome);
    }, TYPING_PAUSE);
  };
}

const typedName = () => form.elements.name.value.trim();
const checkName = whenQuiet(
  async () => typedName() && get("new/name", { name: typedName() }),
  (outcome) => (byId("name-said").textContent = outcome.message ?? ""),
);

const sayBack = whenQuiet(
  async () => {
    const draft = await settings();
    return draft ? send("new/sentence", {}, { ...draft, configs: null }) : {};
  },
  ({ sentence, refusal, message = refusal, beside }) => {
    showRefusal(form, beside, message);
    const line = byId("summary").firstElementChild;
    line.textContent = sentence ?? message ?? "Give the arms and answer the questions above, and it will be put in one sentence here.";
    line.className = sentence ? "sentence" : "";
    byId("summary").classList.toggle("doubtful", Boolean(message));
    forecast.hidden = forecast.disabled = !sentence;
  },
);

form.addEventListener("input", ({ target }) => {
  byId("create").querySelector(".said").textContent = "";
  if (target === form.elements.name) return checkName();
  byId("room-costs").hidden = !Number(form.elements.room.value);
  forget();
  if (!forecast.contains(target)) sayBack();
});

// Enter must not make a study whose last fields are yet to be filled in.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  if (forecast.contains(event.target)) estimate(settings());
});
forecast.querySelector("button").addEventListener("click", () => estimate(settings()));

onSubmit(form, () => {
  if (byId("create").ariaBusy === "true") return;
  attempt(byId("create"), async () => {
    if (!(await armsAsRead()).arms.length) readAgain(); // the server may have been out of reach
    const draft = await settings();
    if (!draft) throw new Error(byId("reading").querySelector(".wrong")?.textContent ?? "Give the arms, and choose the control again if there is one.");
    const { name } = await send("new/study", {}, { ...draft, name: typedName(), key });
    clearKept();
    location.assign(linkTo(`studies/${encodeURIComponent(name)}/`));
  });
});

document.querySelector("main").hidden = false;
keepTyped();
checkName();
