// What every form does: one request at a time, and a line that says what came of it.

import "./commas.js";

export const byId = (id) => document.getElementById(id);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Return a key for something to send, so that sending it again after a lost answer does it once. */
export const newKey = () => `page-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

/** Return an element. Text goes in as text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** Return a button that the focus comes back to when it is drawn anew. */
export function button(words, onclick, key = words) {
  const made = element("button", { type: "button", className: "quiet", onclick }, words);
  made.dataset.key = key;
  return made;
}

/** Return a field for each further column of a result. */
export const columnFields = (names) =>
  names.map((name) => {
    const input = element("input", { className: "result" });
    input.dataset.column = name;
    return element("label", { className: "further" }, element("bdi", {}, name), input);
  });

/** Return the fields of the further columns within an element. */
export const columnInputs = (root) => [...root.querySelectorAll("[data-column]")];

/** Return what is typed in those fields, by column. */
export const typedColumns = (root) => Object.fromEntries(columnInputs(root).map((input) => [input.dataset.column, input.value.trim()]));

/** Do a form's work, show what came of it, and return whether it went through. */
export async function attempt(form, work) {
  const said = form.querySelector(".said");
  form.ariaBusy = true;
  try {
    said.textContent = ((await work()) ?? []).join(" ");
    said.classList.remove("wrong");
    return true;
  } catch (error) {
    said.textContent = error.message;
    said.classList.add("wrong");
    return false;
  } finally {
    form.ariaBusy = false;
  }
}

/** With `once`, a second click while the first is on its way does nothing. Without it, the work must be safe to repeat. */
export function onSubmit(form, handle, { once = false } = {}) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!once || form.ariaBusy !== "true") handle(event);
  });
}

// After the first click of a double click the page may have moved, and the second would land on something else.
let hasSubmitted = false;
for (const type of ["mousedown", "click"]) {
  addEventListener(type, (event) => {
    if (event.detail <= 1) {
      hasSubmitted = Boolean(event.target.closest?.("form button:not([type='button']), #tell button"));
    } else if (hasSubmitted) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, { capture: true });
}
