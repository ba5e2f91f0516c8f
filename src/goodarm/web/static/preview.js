// A file and how the server read it, in templates/preview.html. Every mark is the server's: nothing is read here.

import { button, element } from "./forms.js";
import { choicesInForce, controls, numberField, valueOfBlanks, withChoice } from "./reading.js";
import { send } from "./server.js";

const LARGEST = 50e6;
const FATES = {
  used: "Used",
  new: "New",
  known: "Already known",
  altered: "Read as another number",
  empty: "No result",
  filtered: "Left out by you",
  summary: "Sums up others",
  earlier: "Earlier total",
  passed: "Title, total or remark",
};
const JOBS = { sd: "standard deviation", total: "trials", key: "identifies the row", count: "count of a rating", ignored: "left out", trial: "trial's id" };
const USED = ["used", "new", "known"];

export const figure = (number) => number.toLocaleString("en");

function tableOf({ columns, rows, trouble }, isRead) {
  const kind = (job) => (!job || job === "ignored" || job === "note" ? "spare" : ["arm", "block", "item", "unit", "key", "cost", "weight", "subject", "trial"].includes(job) ? "label" : "result");
  const classes = columns.map(({ job }) => (job || isRead ? kind(job) : ""));
  const heads = columns.map(({ name, job }, at) =>
    element("th", { scope: "col", className: classes[at] }, element("small", {}, JOBS[job] ?? job ?? (isRead ? "not used" : "")), element("bdi", {}, name)),
  );
  const lines = rows.map(({ number, fate, cells, read }) =>
    element(
      "tr",
      { className: number === trouble ? "trouble" : !fate ? "" : USED.includes(fate) ? fate : "out" },
      element("th", { scope: "row" }, element("span", {}, number), " ", element("small", {}, number === trouble ? "See above" : FATES[fate])),
      ...cells.map((cell, at) => element("td", { className: classes[at] }, element("bdi", {}, cell), at in read && element("strong", {}, ` → ${read[at]}`))),
    ),
  );
  return element("table", {}, element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Row"), ...heads)), element("tbody", {}, ...lines));
}

/** Shows the file that is chosen in a form. `query` adds to each request, and `onChange` hears of each new view or of none. */
export class Preview {
  file = null;
  view = null;
  #how = {};
  #turn = 0;

  constructor(form, { route, query, onChange }) {
    Object.assign(this, { form, route, query, onChange, root: form.querySelector(".preview") });
    this.parts = Object.fromEntries([...this.root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
    this.prompts = [this.parts.name.textContent, this.parts.hint.textContent];
    const input = form.elements.file;
    input.addEventListener("change", () => input.files.length && this.#open([...input.files]));
    addEventListener("dragover", (event) => this.root.checkVisibility() && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!this.root.checkVisibility() || !event.dataTransfer.files.length) return;
      event.preventDefault();
      this.#open([...event.dataTransfer.files]);
    });
  }

  /** Forget the file, and with it every choice about it. */
  clear() {
    this.file = this.view = null;
    this.#how = {};
    this.#turn++;
    this.form.elements.file.value = ""; // so that the same file can be chosen again once it is mended
    [this.parts.name.textContent, this.parts.hint.textContent] = this.prompts;
    this.parts.status.replaceChildren();
    this.parts.reading.hidden = true;
    this.root.ariaBusy = this.parts.change.open = false;
    this.onChange(null);
  }

  async #open([file, ...others]) {
    this.clear();
    this.form.querySelector(":scope > .said").textContent = "";
    if (others.length) return this.#fail("Give one file at a time.");
    if (file.size > LARGEST) return this.#fail("This file is over 50 MB. Leave out columns that are not needed, or give it in parts.");
    const turn = this.#turn;
    const content = await file.arrayBuffer().catch(() => null);
    if (turn !== this.#turn) return;
    if (!content) return this.#fail("This file cannot be opened. Choose it again.");
    this.file = { name: file.name, content };
    [this.parts.name.textContent, this.parts.hint.textContent] = [file.name, "Drop or choose another file to start again"];
    this.parts.status.replaceChildren(element("p", {}, "Reading…"));
    await this.read();
  }

  #choose(how) {
    this.form.querySelector(":scope > .said").textContent = "";
    this.onChange(null); // what followed from the old reading goes now, and not once the new one has come
    this.read(how);
  }

  #fail(message) {
    this.parts.status.replaceChildren(element("div", { className: "doubt" }, element("p", {}, message), this.file && button("Try again", () => this.read())));
  }

  /** Have the file read, and return the view unless it failed or a later one was asked for. `view` is null meanwhile. */
  async read(how = this.#how, more = {}) {
    if (!this.file) return null;
    const turn = ++this.#turn;
    this.#how = how;
    this.view = null;
    this.root.ariaBusy = true;
    try {
      const query = { ...this.query(), ...more, name: this.file.name, how: JSON.stringify(how) };
      const view = await send(this.route, query, this.file.content);
      if (turn !== this.#turn) return null;
      [this.view, this.#how] = [view, view.how];
      this.#draw(view);
    } catch (error) {
      if (turn !== this.#turn) return null;
      this.parts.reading.hidden = true;
      this.#fail(error.message);
    }
    this.root.ariaBusy = false;
    this.onChange(this.view, more);
    return this.view;
  }

  #draw(view) {
    const { parts, root } = this;
    const focused = root.contains(document.activeElement) && document.activeElement;
    const read = (how) => this.#choose(how);
    parts.reading.hidden = false;
    parts.status.replaceChildren(...this.#status(view).filter(Boolean));
    parts.chosen.replaceChildren(
      ...choicesInForce(view.how).map(([words, without]) =>
        element("li", {}, element("span", {}, words), Object.assign(button("×", () => read(without), words), { ariaLabel: `Remove: ${words}` })),
      ),
    );
    parts.controls.replaceChildren(...controls(view, read).filter(Boolean));
    parts.change.hidden = !parts.controls.children.length;
    if (view.refusal && view.choices.length < 2 && !view.table?.trouble) parts.change.open = true;
    parts.table.hidden = parts.fates.hidden = parts.pages.hidden = !view.table;
    if (view.table) this.#drawTable(view.table, Boolean(view.account || view.effect));
    if (focused && !focused.isConnected) {
      ([...root.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === focused.dataset.key) ?? parts.status).focus();
    }
  }

  #status({ how, account, notes, refusal, choices, effect }) {
    const offer = ([words, choice]) => {
      const [word] = Object.keys(choice.values ?? {});
      if (word === undefined) return button(words, () => this.#choose(withChoice(how, choice)));
      const [input, take] = numberField(`The number for ${word}`, (number) => this.#choose(withChoice(how, { values: { [word]: number } })));
      return element("span", { className: "fields" }, button(words, take), input);
    };
    const filling = choices.some(([, choice]) => choice.blanks) && valueOfBlanks("Their value", (blanks) => this.#choose({ ...how, blanks }));
    const line = account ?? (effect && "This is a sheet of this study's trials.");
    const lines = [...(how.recalled ? ["The choices of the last upload were taken over, since this file has its columns."] : []), ...notes];
    return [
      refusal && element("div", { className: "doubt" }, element("p", {}, refusal), element("div", { className: "fields" }, filling, ...choices.map(offer))),
      line && element("p", { className: "account" }, line),
      lines.length > 0 && element("ul", { className: "notes" }, ...lines.map((note) => element("li", {}, note))),
    ];
  }

  #drawTable(table, isRead) {
    const { parts } = this;
    const { show, start, page, count, hidden } = table;
    const turnTo = (window) => () => this.read(this.#how, window);
    const filters = [["", "All rows", table.all], ...Object.keys(FATES).filter((fate) => table.fates[fate]).map((fate) => [fate, FATES[fate], table.fates[fate]])];
    parts.fates.replaceChildren(
      ...filters.map(([fate, words, rows]) => Object.assign(button(`${words}: ${figure(rows)}`, turnTo({ show: fate, start: 0 }), words), { ariaPressed: fate === show })),
    );
    parts.table.replaceChildren(tableOf(table, isRead));
    const trouble = parts.table.querySelector(".trouble");
    parts.table.scrollTop = trouble ? trouble.offsetTop - parts.table.clientHeight / 2 : 0;
    const steps = { First: 0, Previous: start - page, Next: start + page, Last: Math.floor((count - 1) / page) * page };
    const turners = Object.entries(steps).map(([words, to]) => Object.assign(button(words, turnTo({ show, start: to })), { disabled: to < 0 || to >= count || to === start }));
    parts.pages.replaceChildren(
      ...(count > page ? [...turners, element("span", {}, `${figure(start + 1)} to ${figure(Math.min(start + page, count))} of ${figure(count)}`)] : []),
      ...(hidden ? [element("span", {}, `${figure(hidden)} more columns are not shown.`)] : []),
    );
  }
}
