// The arms of a new study: pasted or from a file, and shown as the server read them.

import { changed } from "./fields.js";
import { attempt, button, byId, element } from "./forms.js";
import { otherReadings, summary } from "./new_reading.js";
import { fill } from "./new_tables.js";
import { offerArms } from "./question.js";
import { send } from "./server.js";

const MOST_NAMES = 30;
const MOST_ROWS = 6;
const TYPING_PAUSE = 300;
const NOTHING = { arms: [], costs: null };

const form = byId("new");
const panel = byId("reading");
const { pasted, file, sheet, shape, cost_column: costColumn, priced } = form.elements;
let latest = Promise.resolve(NOTHING);
let turn = 0;
let choices = [];
let chosenFor = "";

const firstLine = () => pasted.value.trimStart().split("\n", 1)[0];

/** Return the choices that were made of how to read the arms, as `restoreArms` takes them. */
export const armChoices = () => choices;

/** Return the arms as [name, config] pairs, and their costs, once what was last typed has been read. */
export async function armsAsRead() {
  for (let awaited; awaited !== latest; ) await (awaited = latest);
  return latest;
}

function offer(select, options, chosen) {
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value, false, value === chosen)));
  select.closest("label").hidden = options.length < 2;
}

function showChoices(read) {
  shape.value = read.shape;
  offer(sheet, read.sheets.map((name) => [name, name]), read.sheet);
  offer(costColumn, [["No costs", ""], ...read.columns.map((name) => [name, name])], read.cost_column);
  const boxes = byId("arm-columns").querySelector(".fields");
  const focused = boxes.contains(document.activeElement) && document.activeElement.value;
  boxes.replaceChildren();
  for (const column of read.columns) {
    const box = element("input", { type: "checkbox", value: column });
    box.checked = read.arm_columns.includes(column);
    boxes.append(element("label", { className: "choice" }, box, column));
    if (column === focused) box.focus();
  }
  byId("arm-columns").hidden = read.columns.length < 2;
  if (read.refusal && read.columns.length + read.sheets.length) panel.querySelector("details").open = true;
  const others = byId("other-readings");
  const hadFocus = others.contains(document.activeElement);
  others.replaceChildren(...otherReadings(read).map(([words, chosen]) => button(words, () => choose(Object.entries(chosen)))));
  if (hadFocus) others.firstChild?.focus();
}

function showArms(read) {
  const [table, list] = panel.querySelector(".scroll").children;
  const isTable = read.columns.length > 1;
  const shown = read.arms.slice(0, isTable ? MOST_ROWS : MOST_NAMES);
  [table.hidden, list.hidden, table.parentNode.hidden] = [!isTable, isTable, !shown.length];
  if (isTable) {
    const used = [...read.arm_columns, read.cost_column].filter(Boolean);
    const columns = [...new Set([...used, ...read.columns])];
    const cell = ([name, config], column) => (column === read.cost_column ? read.costs[name] : config[column]);
    fill(table, [columns, ...shown.map((arm) => columns.map((column) => cell(arm, column)))], used);
  } else list.replaceChildren(...shown.map(([name]) => element("li", { className: "name" }, name)));
  const more = read.arms.length - shown.length;
  byId("reading-notes").textContent = [more ? `And ${more.toLocaleString("en")} more.` : "", ...read.notes].join(" ");
}

async function read(mine, pause) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  if (mine !== turn) return NOTHING;
  const source = file.files[0] ?? (pasted.value.trim() && new File([pasted.value], "Arms"));
  const answer = source && source.arrayBuffer().then((bytes) => send("new/arms", [["name", source.name], ...choices], bytes));
  await Promise.allSettled([answer]);
  if (mine !== turn) return NOTHING;
  let found = NOTHING;
  panel.hidden = !source;
  panel.querySelector(".scroll").hidden = true;
  if (source)
    await attempt(panel, async () => {
      const reading = await answer;
      showChoices(reading);
      showArms(reading);
      if (reading.refusal) throw new Error(reading.refusal);
      found = reading;
      return [summary(reading)];
    });
  priced.value = found.costs ? "yes" : "";
  if (found.arms.length || !source) offerArms(form, found.arms.map(([name]) => name));
  priced.dispatchEvent(new Event("input", { bubbles: true }));
  return found;
}

export function readAgain(pause = 0) {
  latest = read(++turn, pause);
}

function choose(chosen) {
  choices = [...(sheet.value ? [["sheet", sheet.value]] : []), ...chosen];
  chosenFor = firstLine();
  readAgain();
}

/** Read the file or the text that the form holds, with these choices. */
export function restoreArms(made) {
  const chosen = file.files[0];
  byId("pasting").hidden = pasted.disabled = Boolean(chosen);
  Object.assign(byId("file-name"), { textContent: chosen?.name, hidden: !chosen });
  byId("choose-file").textContent = chosen ? "Remove the file" : "Use a file";
  [choices, chosenFor] = [made, firstLine()];
  readAgain();
}

pasted.addEventListener("input", () => {
  if (firstLine() !== chosenFor) choices = []; // each choice speaks of the first line
  readAgain(TYPING_PAUSE);
});
file.addEventListener("change", () => restoreArms([]));
byId("choose-file").addEventListener("click", () => {
  if (!file.files.length) return file.click();
  file.value = "";
  changed(file);
});
panel.addEventListener("change", ({ target }) => {
  if (target === sheet) return choose([]);
  if (target === shape) return choose([["shape", shape.value]]);
  const columns = [...panel.querySelectorAll("input:checked")].map((box) => ["arm_columns", box.value]);
  choose([["shape", shape.value], ...choices.filter(([key]) => key === "heading"), ["cost_column", costColumn.value], ...columns]);
});
restoreArms([]);
