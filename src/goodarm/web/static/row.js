// One trial's row. Its fields stay open to typing whatever becomes of the trial, so that no value slides on to the next.

import { state } from "./current.js";
import { byId, columnFields, columnInputs, counted, typedColumns } from "./forms.js";

export const NOT_RUN = "not run";
export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

const BLANK = { value: "", columns: {} };
const texts = ({ value, columns }) => [value, ...state.further.map((name) => columns[name] ?? "")];
const inBrief = (entry) => texts(entry).filter(Boolean).join(", ");

export class TrialRow {
  /** "open" while its trial is pending, and then "saved" from this tab, or "gone" if it was closed elsewhere. */
  status = "open";
  /** What the study has for it, once it is closed. */
  stored = null;
  /** Of what its fields hold: "typed" goes with the next Enter, "sent" is on its way, "held" waits to be seen to. */
  phase = null;
  refusal = "";
  /** What another tab has typed for it. */
  elsewhere = null;

  constructor(trial) {
    [this.trial, this.element] = [trial, byId("row").content.firstElementChild.cloneNode(true)];
    const find = (selector) => this.element.querySelector(selector);
    find(".id").textContent = trial.id;
    find("bdi").textContent = trial.arm;
    find(".item").textContent = trial.item ? ` on item ${trial.item}` : "";
    find("small").textContent = trial.columns;
    find(".entry").append(...columnFields(state.further));
    if (!state.binary) for (const option of this.element.querySelectorAll(".binary")) option.remove();
    [this.input, this.select, this.remark] = [find("input"), find("select"), find(".remark")];
    this.fields = [this.input, ...columnInputs(this.element)];
    for (const input of this.fields.slice(1)) input.ariaLabel = `${input.dataset.column} of trial ${trial.id}`;
    this.remark.id = `remark-${trial.id}`;
    this.input.setAttribute("aria-describedby", this.remark.id);
    this.input.ariaLabel = `Result of trial ${trial.id}, ${trial.arm}${find(".item").textContent}`;
    this.input.placeholder = state.range;
    this.input.inputMode = state.signed || state.binary ? "text" : "decimal"; // a phone's number pad may have no minus
    this.select.ariaLabel = `What became of trial ${trial.id}`;
    this.select.addEventListener("input", () => (this.input.value = this.select.value));
    this.element.addEventListener("focusout", ({ relatedTarget }) => this.element.contains(relatedTarget) || this.#showStored());
  }

  get value() {
    return this.input.value.trim();
  }

  /** What is sent to save it. */
  get entry() {
    return { id: this.trial.id, value: this.value, columns: typedColumns(this.element) };
  }

  get isUnsaved() {
    return Boolean(this.phase && this.value);
  }

  get isEmpty() {
    return this.status === "open" && !this.phase && !this.elsewhere;
  }

  get hasFocus() {
    return this.element.contains(document.activeElement);
  }

  /** Return the field that Enter goes on to within this row. There is none after a word that closes the trial. */
  fieldAfter(field) {
    const at = Math.max(0, this.fields.indexOf(field));
    const hasResult = this.isUnsaved && !state.closings.includes(this.value.toLowerCase().replace(/\s+/g, " "));
    return at || hasResult ? this.fields[at + 1] : undefined;
  }

  focus(field = this.input) {
    field.focus({ preventScroll: true });
    field.select();
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** Take what its fields hold as not saved. */
  edited(phase = "typed", refusal = "") {
    [this.phase, this.refusal] = inBrief(this.entry) ? [phase, refusal] : [null, ""];
  }

  fill(entry, phase, refusal) {
    this.#write(entry);
    this.edited(phase, refusal);
  }

  /** Learn what the study has for it. An entry that says the same needs no saving. */
  closedAs(stored) {
    this.stored = stored;
    if (this.hasFocus) return;
    if (this.phase !== "sent" && isSame(texts(stored), texts(this.entry))) [this.phase, this.refusal] = [null, ""];
    this.#showStored();
  }

  /** Its trial is pending again. A result that was saved from here is not lost with that. */
  reopen() {
    if (!this.phase) this.fill(this.status === "saved" && this.value !== NOT_RUN ? this.entry : BLANK, "held");
    [this.status, this.stored] = ["open", null];
  }

  draw() {
    const word = this.value.toLowerCase();
    this.select.value = [...this.select.options].some((option) => option.value === word) ? word : "";
    this.input.ariaInvalid = this.refusal ? true : null;
    const isOpen = this.status === "open";
    const marks = { typed: this.isUnsaved, refused: this.refusal, holding: isOpen && this.trial.holds_up, retired: isOpen && this.trial.retired };
    this.element.className = [this.status, ...Object.keys(marks).filter((mark) => marks[mark])].join(" ");
    if (this.remark.textContent !== this.#remark) this.remark.textContent = this.#remark;
  }

  get #remark() {
    const stored = this.stored ? ` as ${inBrief(this.stored)}` : "";
    if (this.status !== "open" && this.phase) return `Not saved: it was already saved${stored}`;
    if (this.status !== "open") return this.status === "saved" ? `Saved${stored}` : `Saved elsewhere${stored}`;
    if (this.refusal) return "Not saved: correct it or clear it";
    if (this.phase && !this.value) return "Not saved: it needs its result too";
    if (this.phase === "held") return "Not saved yet: check it, and save";
    if (this.elsewhere) return `Typed in another tab: ${inBrief(this.elsewhere)}`;
    const holds = this.trial.holds_up ? `Holds up ${counted(this.trial.holds_up, "result")}` : "";
    if (this.trial.retired) return `Its arm is retired. ${holds || "It need not be run"}`;
    return holds && `${holds}: ${state.block_size ? "a block counts when whole" : "they count in the order asked"}`;
  }

  /** Never under the cursor, where the next key would be added to it. */
  #showStored() {
    if (!this.stored || this.phase) return;
    this.#write(this.stored);
    this.draw();
  }

  #write(entry) {
    texts(entry).forEach((text, at) => (this.fields[at].value = text));
  }
}
