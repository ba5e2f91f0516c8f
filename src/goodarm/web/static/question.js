// The fields of templates/question.html: which of them apply, and the question that they ask.

import { followGuards, guardsOf, offerGuards } from "./guards.js";

/** Return the values of the fields that apply. */
export const valuesOf = (form) => Object.fromEntries(new FormData(form));

/** Move the decimal point in the text, since 0.7 / 100 is not 0.007 in floating point. */
function hundredth(text) {
  const [digits, power = 0] = text.toLowerCase().split("e");
  return Number(`${digits}e${power - 2}`);
}

/** Return a typed amount in the results' units. Pass rates are typed as percentages. */
export const inUnits = (values, text) => (values.outcome === "binary" ? hundredth(text) : Number(text));

/** Return a typed distance, which may be a percentage of the control's mean. */
export const distance = (values, text) => (values.scale === "share" ? `${text}%` : inUnits(values, text));

/** Show each fieldset with data-when="name: value value" only while that field applies and has one of those values. */
export function showWhatApplies(form) {
  for (const part of form.querySelectorAll("fieldset[data-when]")) {
    const [name, ...wanted] = part.dataset.when.split(/:? /);
    part.hidden = part.disabled = !wanted.includes(new FormData(form).get(name));
  }
  followGuards(form);
  const { outcome, scale } = valuesOf(form);
  const [level, gap] = outcome === "binary" ? ["% pass rate", "percentage points"] : ["", ""];
  const share = `% of the control's ${outcome === "quantile" ? "percentile" : "average"}`;
  const margin = scale === "share" ? share : gap;
  const units = { target: level, baseline: level, tolerance: margin, distance: margin };
  for (const unit of form.querySelectorAll("[data-unit]")) unit.textContent = units[unit.dataset.unit] ?? "";
  for (const name of ["scale", "within_scale"]) form.elements[name].options[0].text = gap || "the result's units";
  form.elements.scale.options[1].text = share;
  Object.assign(form.elements.target, level ? { min: 0, max: 100 } : { min: "", max: "" });
}

/** Offer these arms as the control, and keep the choice if it is still among them. */
export function offerArms(form, names) {
  const control = form.elements.control;
  const chosen = control.value;
  control.replaceChildren(new Option(names.length ? "Choose an arm" : "Give the arms first", ""));
  for (const name of names) control.add(new Option(name, name, false, name === chosen));
  followGuards(form);
}

function outcomeOf({ outcome, low, high, noise, sigma, percentile }) {
  if (outcome === "binary") return { binary: true };
  if (outcome === "number") return { number: true };
  if (outcome === "quantile") return { quantile: hundredth(percentile) };
  if (outcome === "bounded") return { bounded: [Number(low), Number(high)] };
  return noise === "known" ? { sigma: Number(sigma) } : { normal: true, pooled: noise === "pooled" };
}

function goalOf(values) {
  const minimize = "minimize" in values;
  if (values.goal === "best") {
    const within = values.within_scale === "share" ? `${values.within}%` : inUnits(values, values.within);
    return { near_best: within, top: Number(values.top), minimize };
  }
  const labelling = { label_all: values.until === "all", cheapest: values.until === "cheapest" };
  if (values.tolerance) labelling.tolerance = distance(values, values.tolerance);
  if (values.goal === "target") return { [values.side]: inUnits(values, values.target), ...labelling };
  const by = values.by && distance(values, String(values.margin === "no-worse" ? -values.by : values.by));
  return { beats: values.control, by, minimize, ...labelling };
}

/** Return the question as web/questions.py takes it, or null while a field is missing or out of range. */
export function questionOf(form) {
  if (form.querySelector(".question :invalid")) return null;
  const values = valuesOf(form);
  return { ...outcomeOf(values), ...("covariate" in values && { covariate: true }), ...goalOf(values), ...guardsOf(form, outcomeOf, inUnits), confidence: hundredth(values.confidence) };
}

for (const form of document.querySelectorAll("form:has(.question)")) {
  form.addEventListener("input", () => showWhatApplies(form));
  offerGuards(form);
  // A browser cannot point at a wrong field that is folded away.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  showWhatApplies(form);
}
