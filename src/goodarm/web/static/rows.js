// The table of pending trials. What is typed stays until the server has it, and no row moves unless the user asks.

import { columnFields, columnInputs, typedColumns } from "./forms.js";

const MOST_CLOSED = 400;
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const numberIn = (text) => (/^-?\d+(\.\d*|,\d\d?)?$/.test(text) ? Number(text.replace(",", ".")) : NaN);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** One trial's row. Its `status` is "open", "saved" from this page, or "gone" if it was closed elsewhere. */
class TrialRow {
  status = "open";

  constructor(trial, state) {
    [this.trial, this.state, this.element] = [trial, state, document.getElementById("row").content.firstElementChild.cloneNode(true)];
    const find = (selector) => this.element.querySelector(selector);
    find(".id").textContent = trial.id;
    find("bdi").textContent = trial.arm;
    find(".item").textContent = trial.item ? ` on item ${trial.item}` : "";
    find(".entry").append(...columnFields(state.further));
    this.further = columnInputs(this.element);
    for (const input of this.further) input.ariaLabel = `${input.dataset.column} of trial ${trial.id}`;
    if (!state.binary) for (const option of this.element.querySelectorAll(".binary")) option.remove();
    [this.input, this.select, this.remark] = [find("input"), find("select"), find(".remark")];
    find("small").textContent = trial.columns;
    this.remark.id = `remark-${trial.id}`;
    this.input.setAttribute("aria-describedby", this.remark.id);
    this.input.ariaLabel = `Result of trial ${trial.id}, ${trial.arm}${find(".item").textContent}`;
    this.select.ariaLabel = `What became of trial ${trial.id}`;
    this.input.inputMode = state.signed ? "text" : "decimal"; // a phone's number pad may have no minus
  }

  get value() {
    return this.select.value || this.input.value.trim();
  }

  /** What is sent to save it. */
  get entry() {
    return { id: this.trial.id, value: this.value, columns: typedColumns(this.element) };
  }

  /** The first of its columns that is still to be typed beside a result. */
  get lacking() {
    const isResult = this.value && !this.state.words.slice(0, 2).includes(this.value.toLowerCase());
    return isResult ? this.further.find((input) => !input.value.trim()) : undefined;
  }

  get isUnsaved() {
    return this.status !== "saved" && Boolean(this.value);
  }

  get isEmpty() {
    return this.status === "open" && !this.value;
  }

  get hasFocus() {
    return this.element.contains(document.activeElement);
  }

  /** Whether the entry is so plainly allowed that the cursor can move on before the server has answered. */
  get isPlain() {
    const { words, binary, bounds } = this.state;
    if (this.status !== "open" || this.input.ariaInvalid || this.lacking) return false;
    if (this.further.some(({ value }) => value && Number.isNaN(numberIn(value)))) return false;
    if (words.includes(this.value.toLowerCase())) return true;
    if (binary) return ["0", "1"].includes(this.value);
    const number = numberIn(this.value);
    return bounds ? bounds[0] <= number && number <= bounds[1] : Number.isFinite(number);
  }

  fill(value, columns) {
    if (columns) for (const input of this.further) input.value = columns[input.dataset.column] ?? "";
    const listed = [...this.select.options].some((option) => option.value === value);
    [this.select.value, this.input.value] = listed ? [value, ""] : ["", value];
    this.input.ariaInvalid = null;
    this.draw();
  }

  focus() {
    const field = this.lacking ?? (this.select.value ? this.select : this.input);
    field.focus({ preventScroll: true });
    field.select?.();
    this.element.scrollIntoView({ block: "nearest" });
  }

  draw() {
    // The row under the cursor stays open to typing, or what is typed next would go nowhere.
    const isShut = this.status !== "open" && !this.isUnsaved && (this.status === "saved" || !this.hasFocus);
    this.input.disabled = isShut || Boolean(this.select.value);
    this.input.placeholder = this.input.disabled ? "" : this.state.range;
    for (const field of [this.select, ...this.further]) field.disabled = isShut;
    // Tab stops once in each row, or every second value would be typed into a list and lost.
    this.select.tabIndex = this.select.value ? 0 : -1;
    const holdsUp = this.status === "open" && this.trial.holds_up;
    this.element.className = [this.status, this.isUnsaved && "typed", holdsUp && "holding"].filter(Boolean).join(" ");
    if (this.remark.textContent !== this.#remark) this.remark.textContent = this.#remark;
  }

  get #remark() {
    if (this.status === "saved") return "Saved";
    if (this.status === "gone") return `Closed elsewhere${this.value ? ": save to compare, or clear" : ""}`;
    const why = this.state.block_size ? "a block counts when whole" : "they count in the order asked";
    return this.trial.holds_up ? `Holds up ${counted(this.trial.holds_up, "result")}: ${why}` : "";
  }
}

export class PendingRows {
  #body;
  #state;
  #drafts;
  #onChange;
  #rows = new Map();

  constructor(body, state, drafts, onChange) {
    [this.#body, this.#state, this.#drafts, this.#onChange] = [body, state, drafts, onChange];
    for (const { trial, value, columns } of drafts.all()) this.#add(trial).fill(value, columns);
    drafts.follow((id, draft) => this.#mirror(id, draft));
  }

  /** The rows, from the top down. */
  get all() {
    return [...this.#rows.values()].sort((one, other) => one.trial.id - other.trial.id);
  }

  /** Return the entry of each row that is filled in and not saved. */
  typed() {
    return this.all.filter((row) => row.isUnsaved).map((row) => row.entry);
  }

  /** Bring the rows in step with the study. One whose trial was closed keeps its place. */
  update({ pending, unlisted }) {
    const listed = new Map(pending.map((trial) => [trial.id, trial]));
    for (const trial of pending) if (!this.#rows.has(trial.id)) this.#add(trial);
    for (const [id, row] of this.#rows) {
      if (listed.has(id)) {
        if (row.status === "saved") row.fill("", {}); // its saving was undone
        [row.status, row.trial] = ["open", listed.get(id)];
      } else if (row.status === "open" && !(unlisted && id > pending.at(-1).id)) {
        row.status = "gone";
      }
      row.draw();
    }
    if (this.#rows.size - listed.size > MOST_CLOSED) this.tidy();
    this.#onChange();
  }

  /** Take away the rows that there is nothing more to do with. */
  tidy() {
    for (const [id, row] of this.#rows) {
      if (row.status === "open" || row.isUnsaved) continue;
      row.element.remove();
      this.#rows.delete(id);
    }
    this.#onChange();
  }

  /** Close the rows that the server has saved, unless they were changed while it did. */
  saved(results) {
    for (const entry of results) {
      const row = this.#rows.get(entry.id);
      if (!isSame(row?.entry, entry)) continue;
      row.status = "saved";
      row.fill(entry.value);
      this.#drafts.keep(entry.id, null);
    }
    this.#onChange();
  }

  /** Mark the row that a refusal is about, and put the cursor there, unless that would split an entry being typed. */
  blame(id, sent) {
    const [row, busy] = [this.#rows.get(id), this.all.find((each) => each.hasFocus)];
    if (!row) return;
    row.input.ariaInvalid = true;
    if (!busy?.value || (!busy.lacking && sent.some((entry) => isSame(entry, busy.entry)))) row.focus();
  }

  fill(rows, value) {
    for (const row of rows) {
      row.fill(value);
      this.#keep(row);
    }
    this.#onChange();
  }

  /** Return the first empty row from an id on, or else the first of all. */
  emptyFrom(id) {
    const empty = this.all.filter((row) => row.isEmpty);
    return empty.find((row) => row.trial.id >= id) ?? empty[0];
  }

  #add(trial) {
    const row = new TrialRow(trial, this.#state);
    row.element.addEventListener("input", () => {
      row.input.ariaInvalid = null;
      row.draw();
      this.#keep(row);
      this.#onChange();
    });
    const last = this.#body.lastElementChild;
    const later = last?.trialId > trial.id ? [...this.#body.children].find((other) => other.trialId > trial.id) : null;
    row.element.trialId = trial.id;
    this.#body.insertBefore(row.element, later);
    this.#rows.set(trial.id, row);
    return row;
  }

  /** Show what another tab has typed or saved, so that this one never saves half of it. */
  #mirror(id, draft) {
    const row = this.#rows.get(id) ?? (draft && this.#add(draft.trial));
    if (row && row.status !== "saved") row.fill(draft?.value ?? "", draft?.columns ?? {});
    this.#onChange();
  }

  #keep({ trial, entry: { value, columns } }) {
    this.#drafts.keep(trial.id, [value, ...Object.values(columns)].some(Boolean) && { trial, value, columns });
  }
}
