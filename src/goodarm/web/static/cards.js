// What a card on the home page says of its study.

import { linkTo } from "./server.js";

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const pageOf = (name) => linkTo(`studies/${encodeURIComponent(name)}/`);

/** Return the badge's words and its tone. Only a proven verdict looks like one. */
function standing(study) {
  if (study.error) return ["Cannot be opened", "doubtful"];
  if (!study.verdict) return ["Opening…", "none"];
  if (study.withheld) return ["Withheld", "doubtful"];
  if (study.contradicted) return ["In doubt", "doubtful"];
  if (study.verdict !== "undecided") {
    if (!study.proven) return ["Not proven", "doubtful"];
    return study.verdict === "found" ? ["Found", "found"] : ["None is good", "none"];
  }
  if (study.exhausted && !study.pending) return ["At its limit", "doubtful"];
  return [study.trials || study.pending ? "Undecided" : "Not started", "undecided"];
}

function answer(study) {
  if (study.error) return "It has been left as it is. If you cannot mend it, pass this on to whoever looks after the server:";
  if (!study.verdict) return "It is large, or another program is using it.";
  if (study.withheld) return study.withheld;
  if (study.verdict !== "undecided" || study.contradicted) return study.sentence;
  if (!study.trials) return "No results yet.";
  return `No verdict yet.${study.best_guess === null ? "" : ` The best guess so far is "\u2068${study.best_guess}\u2069".`}`;
}

function figures(study) {
  if (!study.verdict) return "";
  const parts = [counted(study.arms, "arm"), counted(study.trials, "result")];
  if (study.pending) parts.push(`${study.pending.toLocaleString("en")} pending`);
  if (study.budget) parts.push(`${study.spent.toLocaleString("en")} of ${counted(study.budget, "trial")} used`);
  if (study.busy) parts.push("busy, so this may be out of date");
  return parts.join(" · ");
}

function ago(date) {
  const seconds = (Date.now() - date) / 1000;
  if (seconds > 7 * 86_400) return `on ${date.toLocaleDateString("en-GB", { dateStyle: "medium" })}`;
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? [];
  return unit ? `${counted(Math.floor(seconds / length), unit)} ago` : "just now";
}

const writer = (card) => (selector, text) => {
  const element = card.querySelector(selector);
  if (element.textContent !== text) element.textContent = text;
};

function date(card, verb, text) {
  const when = text && new Date(text);
  writer(card)("time", when ? `${verb} ${ago(when)}` : "");
  Object.assign(card.querySelector("time"), { dateTime: text ?? "", title: when?.toLocaleString() ?? "" });
}

export function fillRemoved(card, study) {
  writer(card)("bdi", study.name);
  date(card, "Removed", study.removed);
}

export function fill(card, study) {
  const write = writer(card);
  const [words, tone] = standing(study);
  card.className = `card ${tone}`;
  card.querySelector("a").href = pageOf(study.name);
  write("bdi", study.name);
  write(".badge", words);
  write(".question", study.question ?? "");
  write(".answer", answer(study));
  write(".aside", study.error ?? "");
  write(".figures", figures(study));
  write("[value=archive]", study.archived ? "Bring back" : "Archive");
  date(card, "Changed", study.changed);
  card.querySelector(".actions").hidden = !study.id;
  const hidden = !study.budget || study.verdict !== "undecided" || Boolean(study.withheld);
  Object.assign(card.querySelector("progress"), { hidden, max: study.budget ?? 1, value: study.spent ?? 0 });
}
