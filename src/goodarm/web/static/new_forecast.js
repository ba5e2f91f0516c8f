// What a new study is likely to take. The server works on one estimate at a time, so this asks until it is ready.

import { byId, element } from "./forms.js";
import { fill } from "./new_tables.js";
import { amountOf, valuesOf } from "./fields.js";
import { send } from "./server.js";

const PAUSE = 1000;
const NEWS = {
  working: "Simulating this study. The first of its kind can take a minute. You need not wait to create it.",
  waiting: "Another estimate is under way, and this one will follow. You need not wait to create the study.",
};
const DISTANCES = {
  target: "Smallest distance from the target that matters",
  control: "Smallest difference that matters",
  best: "Likely lead of the best",
};

const form = byId("new");
const panel = byId("forecast");
const figures = byId("figures");
let turn = 0;

function say(text, kind = "") {
  const said = panel.querySelector(".said");
  said.className = `said ${kind}`;
  if (said.textContent !== text) said.textContent = text;
}

/** Drop the estimate, which no longer fits the form. */
export function forget() {
  turn++;
  say("");
  figures.hidden = true;
  byId("distance-label").textContent = DISTANCES[valuesOf(form).goal] ?? "";
}

export async function estimate(settings) {
  forget();
  const mine = turn;
  const values = valuesOf(form);
  if (!values.distance) {
    form.elements.distance.focus();
    return say(`Fill in “${DISTANCES[values.goal]}” first.`, "wrong");
  }
  const guesses = { distance: amountOf(values.distance, values.scale ?? values.within_scale) };
  for (const name of ["spread", "baseline"]) if (values[name]) guesses[name] = Number(values[name]);
  try {
    for (let answer; mine === turn; await new Promise((resolve) => setTimeout(resolve, PAUSE))) {
      answer = await send("new/forecast", {}, { ...(await settings), ...guesses });
      if (mine !== turn) return;
      if (answer.state === "ready") return show(answer);
      say(NEWS[answer.state], "working");
    }
  } catch (error) {
    if (mine === turn) say(error.message, "wrong");
  }
}

function show({ advice, rows, notes }) {
  say(advice);
  fill(figures.querySelector("table"), rows);
  figures.querySelector("ul").replaceChildren(...notes.map((note) => element("li", {}, note)));
  figures.hidden = false;
}
