// What is typed into the form for a new study outlasts Reload and Back, in this tab, until the study is made.

import { byId } from "./forms.js";
import { armChoices, restoreArms } from "./new_arms.js";
import { retype, typed } from "./question.js";

const [FIELDS, FILE] = ["fields", "file"].map((part) => `${location.pathname}/${part}`);
const form = byId("new");
const { file } = form.elements;
const untouched = JSON.stringify(typed(form));
let isCleared = false;

/** The browser may refuse to keep anything, or a large file. The form then works all the same. */
function keep(key, value) {
  try {
    sessionStorage.removeItem(key);
    if (value && !isCleared) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

function kept(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

function keepFields() {
  const now = typed(form);
  keep(FIELDS, (JSON.stringify(now) !== untouched || file.files.length) && { ...now, choices: armChoices() });
}

function keepFile() {
  const [chosen] = file.files;
  keep(FILE, null);
  if (!chosen) return;
  const reader = new FileReader();
  reader.onload = () => file.files[0] === chosen && keep(FILE, { name: chosen.name, base64: reader.result.split(",").pop() });
  reader.readAsDataURL(chosen);
}

export function clearKept() {
  isCleared = true;
  for (const key of [FIELDS, FILE]) keep(key, null);
}

/** Put back what was kept, and keep each change from now on. */
export function keepTyped() {
  const [fields, chosen] = [FIELDS, FILE].map(kept);
  if (fields) {
    const files = new DataTransfer();
    if (chosen) files.items.add(new File([Uint8Array.from(atob(chosen.base64), (char) => char.charCodeAt(0))], chosen.name));
    file.files = files.files;
    retype(form, fields);
    restoreArms(fields.choices);
    byId("restored").hidden = false;
  }
  form.addEventListener("input", keepFields);
  file.addEventListener("change", keepFile);
  byId("restored").querySelector("button").addEventListener("click", () => {
    clearKept();
    location.reload();
  });
  // Back may bring the very page that made the study.
  addEventListener("pageshow", () => isCleared && location.reload());
}
