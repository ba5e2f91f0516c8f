// The fields of templates/question.html: which of them apply, the question that they ask, and how to fill them with one.

import { designFields } from "./design.js";
import { amountOf, changed, partsOf, shifted, typedIn, typeInto, valuesOf } from "./fields.js";
import { followGuards, guardFields, guardsOf, offerGuards, typedGuards, typeGuards } from "./guards.js";
import { outcomeFields, outcomeOf, showUnit } from "./outcome.js";

export { valuesOf };

const ownFields = (form) => [...form.elements].filter((field) => !field.closest(".guard"));

/** Show each fieldset with data-when="name: value value" only while that field applies and has one of those values. */
export function showWhatApplies(form) {
  for (const part of form.querySelectorAll("fieldset[data-when]")) {
    const [name, ...wanted] = part.dataset.when.split(/:? /);
    part.hidden = part.disabled = !wanted.includes(new FormData(form).get(name));
  }
  followGuards(form);
  const { outcome, scale, within_scale: withinScale } = valuesOf(form);
  const [level, gap] = outcome === "binary" ? ["level", "gap"] : ["", ""];
  const margin = scale === "share" ? "%" : gap;
  const within = withinScale === "share" ? "%" : gap;
  const units = { target: level, baseline: level, by: margin, tolerance: margin, within, distance: withinScale ? within : margin };
  for (const field of ownFields(form)) if (field.name in units) showUnit(field, units[field.name]);
  for (const name of ["scale", "within_scale"]) form.elements[name].options[0].text = gap ? "pass rate" : "the result's units";
  form.elements.scale.options[1].text = `% of the control's ${{ quantile: "percentile", binary: "pass rate" }[outcome] ?? "average"}`;
}

/** Offer these arms as the control, and keep each choice that is still among them. */
export function offerArms(form, names) {
  for (const select of form.querySelectorAll("select[data-arms]")) {
    const chosen = select.value;
    select.replaceChildren(new Option(names.length ? "Choose an arm" : "Give the arms first", ""));
    for (const name of names) select.add(new Option(name, name, false, name === chosen));
  }
}

function goalOf(values) {
  const minimize = "minimize" in values;
  if (values.goal === "best") return { near_best: amountOf(values.within, values.within_scale), top: Number(values.top), minimize };
  const labelling = { label_all: values.until === "all", cheapest: values.until === "cheapest" };
  if (values.tolerance) labelling.tolerance = amountOf(values.tolerance, values.scale);
  if (values.goal === "target") return { [values.side]: Number(values.target), ...labelling };
  const by = values.by && amountOf(values.margin === "no-worse" ? -values.by : values.by, values.scale);
  return { beats: values.control, by, minimize, ...labelling };
}

function goalFields(body) {
  const [[by, byScale], [tolerance, toleranceScale], [within, withinScale]] = [body.by, body.tolerance, body.near_best].map(partsOf);
  const minimize = Boolean(body.minimize);
  if (body.near_best != null) return { goal: "best", within, within_scale: withinScale, top: body.top ?? 1, minimize };
  const labelling = { tolerance: tolerance || null, until: body.cheapest ? "cheapest" : body.label_all ? "all" : "one" };
  const target = body.above ?? body.below;
  if (target != null) return { goal: "target", side: body.above == null ? "below" : "above", target, ...labelling };
  if (body.beats == null) return {};
  const margin = { margin: ["no-worse", "any", "better"][Math.sign(by) + 1], by: Math.abs(by) || null, scale: by ? byScale : toleranceScale };
  return { goal: "control", control: body.beats, minimize, ...margin, ...labelling };
}

/** Return the question as web/questions.py takes it, or null while a field is missing or out of range. */
export function questionOf(form) {
  if (form.querySelector(".question :invalid")) return null;
  const values = valuesOf(form);
  const covariate = "covariate" in values && { covariate: true };
  return { ...outcomeOf(values), ...covariate, ...goalOf(values), ...guardsOf(form), confidence: shifted(values.confidence, -2) };
}

/** Show a refusal beside one part of a form, as web/home/faults.py names them, and beside no other. */
export function showRefusal(form, beside, message) {
  for (const line of form.querySelectorAll("[data-refusal]")) {
    line.textContent = line.dataset.refusal === beside ? message : "";
    if (line.textContent) line.closest("details")?.setAttribute("open", "");
  }
}

/** Return all that is typed in a form, finished or not, as `retype` takes it. */
export const typed = (form) => ({ values: typedIn(ownFields(form)), guards: typedGuards(form) });

/** Put values into a form's fields by name, and give it these guards. */
export function retype(form, { values, guards }) {
  typeInto(ownFields(form), values);
  typeGuards(form, guards);
  changed(form.querySelector(".question"));
}

/** Fill a form from a body of POST /api/studies: the inverse of `questionOf`, and of `designOf` if it has those fields. */
export function fillQuestion(form, body) {
  const rest = { covariate: Boolean(body.covariate), confidence: shifted(body.confidence ?? 0.95, 2), budget: body.budget ?? null, max_cost: body.max_cost ?? null };
  retype(form, { values: { ...outcomeFields(body), ...goalFields(body), ...designFields(body), ...rest }, guards: guardFields(body.guards) });
}

for (const form of document.querySelectorAll("form:has(.question)")) {
  form.addEventListener("input", () => showWhatApplies(form));
  offerGuards(form);
  // A browser cannot point at a wrong field that is folded away.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  showWhatApplies(form);
}
