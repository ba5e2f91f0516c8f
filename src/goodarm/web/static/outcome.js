// What one trial gives, for the question and for each guard: from the fields to the server's settings, and back.

import { shifted } from "./fields.js";

export function outcomeOf({ outcome, low, high, noise, sigma, percentile, per_column: per }) {
  if (outcome === "binary") return { binary: true };
  if (outcome === "number") return { number: true, ...(per && { per_column: per.trim() }) };
  if (outcome === "quantile") return { quantile: shifted(percentile, -2) };
  if (outcome === "bounded") return { bounded: [Number(low), Number(high)] };
  return noise === "known" ? { sigma: Number(sigma) } : { normal: true, pooled: noise === "pooled" };
}

export function outcomeFields({ binary, bounded, number, per_column: per, quantile, sigma, normal, pooled }) {
  if (binary) return { outcome: "binary" };
  if (number) return { outcome: "number", mean: per ? "ratio" : "plain", per_column: per ?? null };
  if (quantile) return { outcome: "quantile", percentile: shifted(quantile, 2) };
  if (bounded) return { outcome: "bounded", low: bounded[0], high: bounded[1] };
  if (sigma) return { outcome: "normal", noise: "known", sigma: Array.isArray(sigma) ? null : sigma };
  return normal ? { outcome: "normal", noise: pooled ? "pooled" : "own" } : {};
}

/**
 * Say beside an amount what it is measured in, given its `kind`: "level" or "gap" for a pass rate, and else the words.
 * A pass rate runs from 0 to 1 here, as it does in all that a study says.
 */
export function showUnit(field, kind) {
  const isRate = kind === "level" || kind === "gap";
  const percent = shifted(field.value, 2);
  const isWrong = isRate && (percent > 100 || percent < 0);
  const words = (number) => (kind === "level" ? `${number}%` : `${number} percentage point${number === 1 ? "" : "s"}`);
  const example = kind === "level" ? 70 : 5;
  const meant = percent > 100 && percent <= 10_000 ? Number(field.value) : example;
  const hint = `For ${words(meant)}, type ${shifted(meant, -2)}.`;
  const unit = field.parentNode.querySelector(".unit");
  if (isWrong) unit.textContent = `A pass rate is from 0 to 1. ${hint}`;
  else if (isRate) unit.textContent = field.value ? `which is ${words(percent)}` : `from 0 to 1. ${hint}`;
  else unit.textContent = kind;
  unit.classList.toggle("wrong", isWrong);
  field.setCustomValidity(isWrong ? unit.textContent : "");
}
