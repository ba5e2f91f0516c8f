// A batch drawn as a plate, to pipette from and to see its results at a glance.

import { attempt, byId, element } from "./forms.js";
import { get } from "./server.js";
import { whileShown } from "./tabs.js";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const BY_NAME = new Intl.Collator(undefined, { numeric: true });
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const form = byId("plates");
const grid = byId("plate");

let wanted = {}; // a plate's `number`, which gives way to a new plate if it says how many were `known`
let isAsking = false; // whether a batch that was asked for here may yet arrive
let plate, chosen, drawn, latest;

/** Show the plate that is wanted. A request that another overtakes ends when that one does. */
function load() {
  const request = (latest = get("plate", wanted).then(async (answer) => {
    const text = await answer.text();
    if (request !== latest) return latest;
    const before = plate?.count;
    if (text !== drawn) show((plate = JSON.parse((drawn = text))));
    if (plate.count !== before) isAsking = false;
    form.classList.remove("stale");
    if (plate.count) stay(location.hash === "#plates" && !isAsking);
  }));
  return request;
}

/** A plate that someone is reading stays `firmly`: a colleague's new batch must not take its place. */
function stay(firmly) {
  wanted = firmly ? { number: plate.number } : { number: plate.number, known: plate.count };
}

/** Until the answer has come, the plate in sight may be the wrong one, and is not printed. */
function reload() {
  form.classList.add("stale");
  return attempt(form, load);
}

function show() {
  form.hidden = !plate.count;
  byId("no-plates").hidden = plate.count > 0;
  byId("no-plates").textContent = "There is no plate yet. Ask for a batch under Trials, and it is laid out here.";
  const others = plate.blocked ? "Blocks that came from a file" : "Trials asked for one at a time, and results that nobody asked for,";
  byId("off-plates").textContent = plate.elsewhere ? `${others} have no known wells, so they are not drawn. Find them under Results.` : "";
  if (!plate.count) return;
  showHeading();
  showWells();
  showKey();
  showArms();
}

function showHeading() {
  const pending = plate.wells.filter(({ status }) => status === "pending").length;
  const size = (plate.rows.length * plate.columns).toLocaleString("en");
  byId("plate-title").textContent = plate.choices.find(({ number }) => number === plate.number).title;
  byId("plate-about").textContent =
    `Asked for on ${DAY.format(1000 * plate.time)}, with ${pending || "none"} still pending. ` +
    `Laid out row by row on ${size} wells${plate.blocked ? ", in a random order that you should keep" : ""}.`;
  byId("plate-choice").replaceChildren(...plate.choices.map(({ number, title }) => new Option(title, number)));
  byId("plate-choice").value = plate.number;
  byId("plate-newer").hidden = plate.number >= plate.newest;
  for (const button of form.querySelectorAll("[data-step]")) {
    const next = plate.number + Number(button.dataset.step);
    button.ariaDisabled = next < 0 || next >= plate.count;
  }
}

function showWells() {
  const hadFocus = grid.contains(document.activeElement);
  const columns = Array.from({ length: plate.columns }, (_, column) => column + 1);
  const cells = plate.rows.map(() => columns.map(() => element("td", {}, element("span", { className: "well empty" }))));
  for (const well of plate.wells) cells[well.row][well.column].replaceChildren(buttonOf(well));
  form.dataset.size = plate.columns <= 6 ? "small" : plate.columns <= 12 ? "medium" : "large";
  grid.style.setProperty("--columns", plate.columns);
  grid.style.setProperty("--rows", plate.rows.length);
  grid.style.setProperty("--across", plate.letters);
  grid.replaceChildren(
    element("thead", {}, element("tr", {}, element("td"), ...columns.map((name) => element("th", { scope: "col" }, name)))),
    element("tbody", {}, ...plate.rows.map((name, row) => element("tr", {}, element("th", { scope: "row" }, name), ...cells[row]))),
  );
  const stop = choose(plate.wells.find(({ id }) => id === chosen));
  if (hadFocus) stop.focus({ preventScroll: true });
}

const armOf = (well) => well.arm + (well.control ? " (control)" : "");
const resultOf = (well) => (well.status === "told" ? well.result : well.status);

function buttonOf(well) {
  const button = element("button", { type: "button", className: well.control ? "well control" : "well", tabIndex: -1 });
  button.ariaLabel = `${well.well}: ${armOf(well)}, ${resultOf(well)}`;
  Object.assign(button.dataset, { id: well.id, status: well.status }, "shade" in well ? { shade: well.shade } : {});
  if (well.status !== "pending") button.append(element("b", {}, well.figure ?? well.status));
  button.style.setProperty("--letters", (well.figure ?? well.status).length);
  button.style.setProperty("--down", well.label.length);
  button.append(element("bdi", {}, well.label.join("\n")));
  button.addEventListener("click", () => choose(well));
  button.addEventListener("focus", () => chosen === well.id || !button.matches(":focus-visible") || choose(well));
  button.addEventListener("keydown", (event) => move(event, well));
  return button;
}

/** Show a well's trial in full, or none. Return the plate's one stop for the Tab key. */
function choose(well) {
  chosen = well?.id;
  const stop = grid.querySelector(well ? `[data-id="${well.id}"]` : "button");
  for (const old of grid.querySelectorAll('[tabindex="0"]')) [old.tabIndex, old.parentNode.ariaSelected] = [-1, null];
  [stop.tabIndex, stop.parentNode.ariaSelected] = [0, well ? "true" : null];
  const texts = well
    ? [`${well.well} · trial ${well.id} · ${resultOf(well)}`, armOf(well), [well.item && `item ${well.item}`, well.columns].filter(Boolean).join(" · ")]
    : ["Choose a well to see its trial in full.", "", "Tap it, or move with the arrow keys."];
  byId("well").classList.toggle("chosen", Boolean(well));
  for (const [line, text] of texts.entries()) {
    if (byId("well").children[line].textContent !== text) byId("well").children[line].textContent = text;
  }
  return stop;
}

function move(event, from) {
  const [down, right] = STEPS[event.key] ?? [];
  if (down === undefined || event.altKey) return;
  event.preventDefault();
  const to = plate.wells.find(({ row, column }) => row === from.row + down && column === from.column + right);
  if (to) choose(to).focus();
}

function showKey() {
  for (const entry of form.querySelectorAll("[data-key]")) {
    const { key } = entry.dataset;
    entry.hidden = !plate.wells.some((well) => (key === "control" ? well.control : well.status === key));
  }
  byId("plate-marks").replaceChildren(
    ...plate.key.map((texts) => element("div", {}, ...["dt", "dd"].map((tag, at) => element(tag, {}, element("bdi", {}, texts[at]))))),
  );
  byId("plate-scale").hidden = !plate.scale;
  if (!plate.scale) return;
  const [low, high] = plate.scale.ends;
  const swatches = plate.scale.shades.map((shade) => {
    const swatch = element("i", { className: "well" });
    swatch.dataset.shade = shade;
    return swatch;
  });
  byId("plate-scale").replaceChildren(low === high ? "" : `${low} `, ...swatches, ` ${high}`);
}

function showArms() {
  const arms = new Map();
  for (const well of plate.wells) arms.set(armOf(well), [...(arms.get(armOf(well)) ?? []), well.well]);
  const rows = [...arms].sort(([one], [other]) => BY_NAME.compare(one, other)).map(([arm, wells]) =>
    element("tr", {}, element("th", { scope: "row", className: "arm" }, element("bdi", {}, arm)), element("td", {}, wells.join(", "))),
  );
  byId("plate-arms").tBodies[0].replaceChildren(...rows);
}

function turnTo(number) {
  [wanted, isAsking] = [{ number }, false];
  return reload();
}

byId("plate-choice").addEventListener("change", ({ target }) => turnTo(target.value));
byId("plate-print").addEventListener("click", async () => (await reload()) && print());
byId("plate-newer").querySelector("button").addEventListener("click", () => {
  byId("plate-choice").focus();
  turnTo(plate.newest);
});
for (const button of form.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => button.ariaDisabled === "true" || turnTo(plate.number + Number(button.dataset.step)));
}

// Whoever leaves a plate comes back to it, unless a new one was made meanwhile.
byId("ask").addEventListener("submit", () => (isAsking = true));
addEventListener("hashchange", () => {
  if (plate?.count) location.hash === "#plates" ? reload() : stay(false);
});

whileShown("plates", load);
