// The guards of templates/question.html: rows that are added and removed, and what they ask.

const rowsOf = (form) => [...form.querySelectorAll(".guards > .guard")];
const fieldsOf = (row) => Object.fromEntries([...row.elements].map((field) => [field.name.replace("guard_", ""), field]));

/** Offer the form's arms as each guard's control, and show the fields that apply. */
export function followGuards(form) {
  const rows = rowsOf(form);
  const names = rows.map((row) => fieldsOf(row).name.value.trim());
  for (const [at, row] of rows.entries()) {
    const fields = fieldsOf(row);
    const arms = [...form.elements.control.options];
    if (arms.length !== fields.control.length || arms.some(({ value }, place) => value !== fields.control[place].value)) {
      const chosen = fields.control.value;
      fields.control.replaceChildren(...arms.map(({ text, value }) => new Option(text, value, false, value === chosen)));
    }
    fields.name.setCustomValidity(names.indexOf(names[at]) < at ? "Another guard has this name." : "");
    for (const part of row.querySelectorAll("[data-for]")) {
      const [name, ...wanted] = part.dataset.for.split(/:? /);
      part.hidden = part.disabled = !wanted.includes(fields[name].value);
    }
    row.querySelector("[data-rate]").hidden = fields.outcome.value !== "binary";
  }
}

/** Return the guards as web/questions.py takes them, given how the question reads an outcome and an amount. */
export function guardsOf(form, outcomeOf, inUnits) {
  const entries = rowsOf(form).map((row) => {
    const values = Object.fromEntries(Object.entries(fieldsOf(row)).map(([name, field]) => [name, field.value]));
    const goal = ["above", "below"].includes(values.side)
      ? { [values.side]: inUnits(values, values.target) }
      : { beats: values.control, by: `${-values.by}%`, minimize: values.side === "not-higher" };
    return [values.name.trim(), { ...outcomeOf(values), ...goal }];
  });
  return entries.length ? { guards: Object.fromEntries(entries) } : {};
}

/** Make a form's buttons add and remove guards. */
export function offerGuards(form) {
  const changed = (target) => {
    for (const kind of ["input", "change"]) target.dispatchEvent(new Event(kind, { bubbles: true }));
  };
  const add = form.querySelector(".add-guard");
  add.addEventListener("click", () => {
    const row = form.querySelector("template.new-guard").content.firstElementChild.cloneNode(true);
    row.querySelector("button").addEventListener("click", () => {
      row.remove();
      add.focus();
      changed(add);
    });
    form.querySelector(".guards").append(row);
    changed(add);
    row.elements[0].focus();
  });
}
