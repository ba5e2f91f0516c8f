// The guards of templates/question.html: rows that are added and removed, and what they ask.

import { amountOf, changed, partsOf, typedIn, typeInto } from "./fields.js";
import { outcomeFields, outcomeOf, showUnit } from "./outcome.js";

const PREFIX = "guard_";
// For each way to compare with a control: whether lower is better, and the sign of the margin.
const COMPARISONS = { "not-higher": [true, -1], "not-lower": [false, -1], lower: [true, 1], higher: [false, 1] };

const rowsOf = (form) => [...form.querySelectorAll(".guards > .guard")];
const renamed = (values, rename) => Object.fromEntries(Object.entries(values).map(([name, value]) => [rename(name), value]));
const typedInRow = (row) => renamed(typedIn([...row.elements]), (name) => name.slice(PREFIX.length));

/** Return what is typed in each guard's row. */
export const typedGuards = (form) => rowsOf(form).map(typedInRow);

/** Show each guard's fields that apply. */
export function followGuards(form) {
  const names = typedGuards(form).map(({ name }) => name.trim());
  for (const [at, row] of rowsOf(form).entries()) {
    const values = typedInRow(row);
    row.elements.guard_name.setCustomValidity(names.indexOf(names[at]) < at ? "Another guard has this name." : "");
    for (const part of row.querySelectorAll("[data-for]")) {
      const [name, ...wanted] = part.dataset.for.split(/:? /);
      part.hidden = part.disabled = !wanted.includes(values[name]) || Boolean(part.parentNode.closest("[data-for]")?.hidden);
    }
    const [level, gap] = values.outcome === "binary" ? ["level", "gap"] : ["", ""];
    const margin = values.side in COMPARISONS && values.scale === "share" ? "%" : gap;
    for (const [name, kind] of Object.entries({ target: level, by: margin, tolerance: margin })) showUnit(row.elements[PREFIX + name], kind);
  }
}

function goalOf({ side, target, control, by, scale, tolerance }) {
  const [minimize, sign] = COMPARISONS[side] ?? [];
  const goal = sign ? { beats: control, by: amountOf(sign * by, scale), minimize } : { [side]: Number(target) };
  return tolerance ? { ...goal, tolerance: amountOf(tolerance, sign && scale) } : goal;
}

/** Return the guards as web/questions.py takes them. */
export function guardsOf(form) {
  const entries = typedGuards(form).map((values) => [values.name.trim(), { ...outcomeOf(values), ...goalOf(values) }]);
  return entries.length ? { guards: Object.fromEntries(entries) } : {};
}

/** Return what to type in each row for these guards: the inverse of `guardsOf`. */
export function guardFields(guards) {
  return Object.entries(guards ?? {}).map(([name, guard]) => {
    const [[by, byScale], [tolerance, toleranceScale]] = [guard.by, guard.tolerance].map(partsOf);
    const common = { name, ...outcomeFields(guard), tolerance: tolerance || null };
    if (!guard.beats) return { ...common, side: guard.above == null ? "below" : "above", target: guard.above ?? guard.below };
    const fits = ([minimize, sign]) => minimize === Boolean(guard.minimize) && sign < 0 === by < 0;
    const side = Object.keys(COMPARISONS).find((key) => fits(COMPARISONS[key]));
    return { ...common, side, control: guard.beats, by: Math.abs(by), scale: by || !tolerance ? byScale : toleranceScale };
  });
}

function addRow(form) {
  const add = form.querySelector(".add-guard");
  const row = form.querySelector("template.new-guard").content.firstElementChild.cloneNode(true);
  row.elements.guard_control.append(...[...form.elements.control.options].map(({ text, value }) => new Option(text, value)));
  row.querySelector("button").addEventListener("click", () => {
    row.remove();
    add.focus();
    changed(add);
  });
  form.querySelector(".guards").append(row);
  return row;
}

/** Replace a form's guards with rows that hold these values, in plain sight. */
export function typeGuards(form, guards) {
  form.querySelector(".guards").replaceChildren();
  for (const values of guards) {
    const row = addRow(form);
    typeInto([...row.elements], renamed(values, (name) => PREFIX + name));
    row.closest("details").open = true;
  }
}

/** Make a form's button add guards. */
export function offerGuards(form) {
  form.querySelector(".add-guard").addEventListener("click", ({ target }) => {
    const row = addRow(form);
    changed(target);
    row.elements[0].focus();
  });
}
