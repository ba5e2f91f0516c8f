// A form's fields as plain values: what is typed, and how to put it back.

/** Return the values of the fields that apply. */
export const valuesOf = (form) => Object.fromEntries(new FormData(form));

/** Tell whatever follows a form that a script has changed it. */
export function changed(target) {
  for (const kind of ["input", "change"]) target.dispatchEvent(new Event(kind, { bubbles: true }));
}

/** Move the decimal point in the text, since 0.7 / 100 is not 0.007 in floating point. */
export function shifted(number, places) {
  const [digits, power = 0] = String(number).toLowerCase().split("e");
  return Number(`${digits}e${Number(power) + places}`);
}

/** Return an amount as the server takes it: a number, or with the scale "share" a percentage such as "5%". */
export const amountOf = (text, scale) => (scale === "share" ? `${text}%` : Number(text));

/** Return the number and the scale of such an amount. */
export const partsOf = (amount) => [parseFloat(amount ?? 0) || 0, String(amount).trim().endsWith("%") ? "share" : "units"];

/** Return what these fields hold by name, whether they apply or not. */
export function typedIn(fields) {
  const kept = fields.filter(({ name, type, checked }) => name && type !== "file" && (type !== "radio" || checked));
  return Object.fromEntries(kept.map(({ name, type, value, checked }) => [name, type === "checkbox" ? checked : value]));
}

/** Put values into these fields by name. A value of null empties its field. */
export function typeInto(fields, values) {
  for (const field of fields.filter(({ name }) => values[name] !== undefined)) {
    const value = values[field.name] ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (field.type === "radio") field.checked = field.value === value;
    else field.value = value;
    // The arms may not have been offered yet.
    if (field.matches("select[data-arms]") && field.value !== value) field.add(new Option(value, value, false, true));
  }
}
