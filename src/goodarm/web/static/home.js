// The home page: a card for each study, kept current.

import { byId } from "./forms.js";
import { linkTo, poll } from "./server.js";

const PAUSE = 3000;
const FEW = 8; // more studies than this get a search field
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];
const cards = new Map();

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const pageOf = (name) => linkTo(`studies/${encodeURIComponent(name)}/`);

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
  if (study.error) return "It has been left as it is. Pass this on to whoever looks after the server:";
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

function fill(card, study) {
  const write = (selector, text) => {
    const element = card.querySelector(selector);
    if (element.textContent !== text) element.textContent = text;
  };
  const [words, tone] = standing(study);
  const changed = study.changed && new Date(study.changed);
  card.className = `card ${tone}`;
  card.querySelector("a").href = pageOf(study.name);
  write("bdi", study.name);
  write(".badge", words);
  write(".question", study.question ?? "");
  write(".answer", answer(study));
  write(".aside", study.error ?? "");
  write(".figures", figures(study));
  write("time", changed ? `Changed ${ago(changed)}` : "");
  Object.assign(card.querySelector("time"), { dateTime: study.changed ?? "", title: changed?.toLocaleString() ?? "" });
  const hidden = !study.budget || study.verdict !== "undecided" || Boolean(study.withheld);
  Object.assign(card.querySelector("progress"), { hidden, max: study.budget ?? 1, value: study.spent ?? 0 });
}

/** The latest come first. A card then keeps its place, so that none moves under a finger. */
function show(studies) {
  const names = new Set(studies.map((study) => study.name));
  for (const [name, card] of cards) {
    if (!names.has(name) && cards.delete(name)) card.remove();
  }
  const changedAt = (study) => Date.parse(study.changed) || 0;
  for (const study of studies.sort((one, other) => changedAt(other) - changedAt(one))) {
    if (!cards.has(study.name)) {
      cards.set(study.name, byId("studies").appendChild(byId("card").content.firstElementChild.cloneNode(true)));
    }
    fill(cards.get(study.name), study);
  }
  byId("welcome").hidden = cards.size > 0;
  byId("finder").hidden = cards.size <= FEW && !byId("find").value;
  document.querySelector("main").hidden = false;
  narrow();
}

function narrow() {
  const words = byId("find").value.toLowerCase().split(/\s+/);
  for (const card of cards.values()) card.hidden = !words.every((word) => card.textContent.toLowerCase().includes(word));
  const isUnmatched = byId("find").value && [...cards.values()].every((card) => card.hidden);
  const said = isUnmatched ? "No study has those words in its name, question or verdict." : "";
  if (byId("unmatched").textContent !== said) byId("unmatched").textContent = said;
}

async function refresh() {
  try {
    const listing = await (await poll("studies", {})).json();
    // A database's link leads to its default study, if it has one.
    if (location.pathname.endsWith("/") && listing.studies.some((study) => study.name === listing.default)) {
      location.replace(pageOf(listing.default));
      return;
    }
    show(listing.studies);
    byId("trouble").textContent = "";
  } catch (error) {
    const warning = `${cards.size ? "This page may be out of date. " : ""}${error.message}`;
    if (byId("trouble").textContent !== warning) byId("trouble").textContent = warning;
  }
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, PAUSE);
}

byId("find").addEventListener("input", narrow);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
keepCurrent();
