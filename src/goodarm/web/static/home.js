// The home page: a card for each study, in its group, kept current.

import { afterEachAction, offerActions, offerRestoring } from "./actions.js";
import { fill, fillRemoved, pageOf } from "./cards.js";
import { byId } from "./forms.js";
import { poll } from "./server.js";

const PAUSE = 3000;
const FEW = 8; // more studies than this get a search field
const shown = new Map(); // each card, with its study as it was last listed
let [asked, answered] = [0, 0];

const groupOf = (study) => (study.removed ? "bin" : study.archived ? "archived" : study.group);
const changedAt = (study) => Date.parse(study.removed ?? study.changed) || 0;

/** A card is known by its study's id, and so outlasts a change of name. Hard links to one file share an id. */
function keyed(studies) {
  const byKey = new Map();
  for (const study of studies) {
    const key = `${Boolean(study.removed)} ${study.id ?? study.name}`;
    byKey.set(byKey.has(key) ? `${key} ${study.name}` : key, study);
  }
  return byKey;
}

function newCard(study) {
  const entry = { card: byId(study.removed ? "removed-card" : "card").content.firstElementChild.cloneNode(true) };
  (study.removed ? offerRestoring : offerActions)(entry.card, () => entry.study);
  return entry;
}

/** The latest come first. A card then keeps its place until its group changes, so that few move under a finger. */
function show(listing) {
  const studies = keyed([...listing.studies, ...listing.bin].sort((one, other) => changedAt(other) - changedAt(one)));
  const focused = document.activeElement;
  for (const [key, { card }] of shown) {
    if (!studies.has(key) && shown.delete(key)) card.remove();
  }
  for (const [key, study] of studies) {
    if (!shown.has(key)) shown.set(key, newCard(study));
    const { card } = Object.assign(shown.get(key), { study });
    const list = byId(groupOf(study)).querySelector("ul");
    (study.removed ? fillRemoved : fill)(card, study);
    if (card.parentElement !== list) list.append(card);
  }
  byId("welcome").hidden = listing.studies.length > 0;
  byId("finder").hidden = shown.size <= FEW && !byId("find").value;
  document.querySelector("main").hidden = false;
  narrow();
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function narrow() {
  const words = byId("find").value.toLowerCase().split(/\s+/);
  const cards = [...shown.values()].map(({ card }) => card);
  for (const card of cards) {
    const text = [...card.querySelectorAll(":scope > :not(form)")].map((part) => part.textContent).join(" ").toLowerCase();
    card.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    const count = group.querySelectorAll("li:not([hidden])").length;
    group.hidden = !count;
    group.querySelector(".count").textContent = `(${count.toLocaleString("en")})`;
  }
  const isUnmatched = byId("find").value && cards.every((card) => card.hidden);
  const said = isUnmatched ? "No study has those words in its name, question or verdict." : "";
  if (byId("unmatched").textContent !== said) byId("unmatched").textContent = said;
}

async function refresh() {
  const turn = ++asked;
  try {
    const listing = await (await poll("studies", {})).json();
    if (turn < answered) return; // it may be from before an action
    answered = turn;
    // A database's link leads to its default study, if it has one.
    if (location.pathname.endsWith("/") && listing.studies.some((study) => study.name === listing.default)) {
      location.replace(pageOf(listing.default));
      return;
    }
    show(listing);
    byId("trouble").textContent = "";
  } catch (error) {
    const warning = `${shown.size ? "This page may be out of date. " : ""}${error.message}`;
    if (byId("trouble").textContent !== warning) byId("trouble").textContent = warning;
  }
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, PAUSE);
}

afterEachAction(refresh);
byId("find").addEventListener("input", narrow);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
keepCurrent();
