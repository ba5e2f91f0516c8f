// What a new study is likely to take. The server gives a first figure at once, and this asks until it has a closer one.

import { amountOf, valuesOf } from "./fields.js";
import { byId, element } from "./forms.js";
import { fill } from "./new_tables.js";
import { send } from "./server.js";

const PAUSE = 1000;
const NEWS = {
  working: "That is a first figure. A simulation is refining it, which can take a minute. You need not wait.",
  waiting: "That is a first figure. It will be refined once another estimate has ended. You need not wait.",
};
const DISTANCES = {
  target: "Likely distance from the target",
  control: "Likely difference from the control",
  best: "Likely lead of the best",
};

const form = byId("new");
const panel = byId("forecast");
const figures = byId("figures");
let turn = 0;

const items = (texts) => texts.map((text) => element("li", {}, text));
const toleranceOf = (values) => Number(values.tolerance ?? values.within) || "";

function say(line, text, kind = "") {
  line.className = `said ${kind}`;
  if (line.textContent !== text) line.textContent = text;
}

function show({ state, advice = "", refusal, caveats = [], rows, notes }) {
  say(byId("advice"), advice, "working");
  byId("caveats").replaceChildren(...items(caveats));
  say(byId("progress"), refusal ?? NEWS[state] ?? "", refusal ? "wrong" : "working");
  figures.hidden = !rows;
  if (!rows) return;
  fill(figures.querySelector("table"), rows);
  figures.querySelector("ul").replaceChildren(...items(notes));
}

/** Drop the estimate, which no longer fits the form. */
export function forget() {
  turn++;
  show({});
  const values = valuesOf(form);
  byId("distance-label").textContent = DISTANCES[values.goal] ?? "";
  form.elements.distance.placeholder = toleranceOf(values);
}

export async function estimate(settings) {
  forget();
  const mine = turn;
  const values = valuesOf(form);
  const distance = values.distance || toleranceOf(values);
  if (values.within_scale === "share" && !values.baseline) return show({ refusal: "Fill in “The best arm's likely result” first." });
  const wrong = panel.querySelector("input:invalid");
  if (wrong || !distance) {
    (wrong ?? form.elements.distance).focus();
    return show({ refusal: wrong?.validationMessage ?? `Fill in “${DISTANCES[values.goal]}” first.` });
  }
  const guesses = { distance: amountOf(distance, values.scale ?? values.within_scale) };
  for (const name of ["spread", "baseline"]) if (values[name]) guesses[name] = Number(values[name]);
  let answer = {};
  try {
    const body = { ...(await settings), ...guesses };
    for (; mine === turn; await new Promise((resolve) => setTimeout(resolve, PAUSE))) {
      answer = await send("new/forecast", {}, body);
      if (mine === turn) show(answer);
      if (!NEWS[answer.state]) return;
    }
  } catch (error) {
    if (mine === turn) show({ ...answer, refusal: error.message });
  }
}
