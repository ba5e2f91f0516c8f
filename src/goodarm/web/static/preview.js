// Files and how the server read them, in templates/preview.html. Every mark is the server's: nothing is read here.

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
  unasked: "Not asked for",
  passed: "Title, total or remark",
};
const JOBS = { sd: "standard deviation", total: "trials", key: "identifies the row", count: "count of a rating", ignored: "left out", trial: "trial's id" };
const USED = ["used", "new", "known"];

export const figure = (number) => number.toLocaleString("en");

const chip = (words, remove) => element("li", {}, element("bdi", {}, words), Object.assign(button("×", remove, words), { ariaLabel: `Remove: ${words}` }));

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

/**
 * Shows the files that are chosen in a form: read `together`, or else each in its turn. `query` adds to each request,
 * and `onChange` hears of each new view or of none.
 */
export class Preview {
  files = [];
  view = null;
  #waiting = [];
  #how = {};
  #turn = 0;

  constructor(form, { route, query, onChange, together = false }) {
    Object.assign(this, { form, route, query, onChange, together, root: form.querySelector(".preview") });
    this.parts = Object.fromEntries([...this.root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
    this.prompts = [this.parts.name.textContent, this.parts.hint.textContent];
    const input = form.elements.file;
    input.addEventListener("change", () => input.files.length && this.#take([...input.files]));
    const more = this.parts.more.querySelector("input");
    more.addEventListener("change", () => {
      if (more.files.length) this.#take([...this.files, ...more.files]);
      more.value = "";
    });
    addEventListener("dragover", (event) => this.root.checkVisibility() && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!this.root.checkVisibility() || !event.dataTransfer.files.length) return;
      event.preventDefault();
      this.#take([...event.dataTransfer.files]);
    });
  }

  /** Go on to the next file that waits, if any does. */
  next() {
    return this.#waiting.length ? this.#open(this.#waiting.splice(0, 1)) : this.#clear();
  }

  /** Forget the files, and with them every choice about them. */
  #clear() {
    [this.files, this.view] = [[], null];
    this.#list();
    this.#how = {};
    this.#turn++;
    this.form.elements.file.value = ""; // so that the same file can be chosen again once it is mended
    [this.parts.name.textContent, this.parts.hint.textContent] = this.prompts;
    this.parts.status.replaceChildren();
    this.parts.reading.hidden = true;
    this.root.ariaBusy = this.parts.change.open = false;
    this.onChange(null);
  }

  #take(files) {
    this.form.querySelector(":scope > .said").textContent = "";
    this.#waiting = this.together ? [] : files.slice(1);
    return files.length ? this.#open(this.together ? files : files.slice(0, 1)) : this.#clear();
  }

  async #open(files) {
    this.#clear();
    const [turn, which] = [this.#turn, files.length > 1 ? "These files" : `“${files[0].name}”`];
    if (files.reduce((sum, { size }) => sum + size, 0) > LARGEST) {
      return this.#fail(`${which} cannot be sent: the limit is 50 MB. Leave out columns that are not needed, or give fewer rows.`);
    }
    // A copy, since a file that changes on the disk can no longer be read.
    const copies = await Promise.all(files.map(async (file) => new File([await file.arrayBuffer()], file.name))).catch(() => null);
    const content = copies && (await new Blob(copies).arrayBuffer());
    if (turn !== this.#turn) return;
    if (!content) return this.#fail(`${which} cannot be opened. Choose again.`);
    [this.files, this.content] = [copies, content];
    this.parts.name.textContent = files.length > 1 ? `${figure(files.length)} files` : files[0].name;
    this.parts.hint.textContent = "Drop or choose other files to start again";
    this.#list();
    this.parts.status.replaceChildren(element("p", {}, "Reading…"));
    await this.read();
  }

  #list() {
    const { parts, files } = this;
    const without = (file) => () => {
      this.form.elements.file.focus();
      this.#take(files.filter((other) => other !== file));
    };
    parts.files.replaceChildren(...(files.length > 1 ? files : []).map((file) => chip(file.name, without(file))));
    parts.more.hidden = !this.together || !files.length;
    parts.waiting.hidden = !this.#waiting.length;
    parts.waiting.replaceChildren(
      element("span", {}, `Each file is shown and saved by itself. After this one: ${this.#waiting.map(({ name }) => name).join(", ")}.`),
      button("Skip this file", () => (this.form.elements.file.focus(), this.next())),
    );
  }

  #choose(how) {
    this.form.querySelector(":scope > .said").textContent = "";
    this.onChange(null); // what followed from the old reading goes now, and not once the new one has come
    this.read(how);
  }

  #fail(message) {
    this.parts.status.replaceChildren(element("div", { className: "doubt" }, element("p", {}, message), this.files.length > 0 && button("Try again", () => this.read())));
  }

  /** Have the file read, and return the view unless it failed or a later one was asked for. `view` is null meanwhile. */
  async read(how = this.#how, more = {}) {
    if (!this.files.length) return null;
    const turn = ++this.#turn;
    this.#how = how;
    this.view = null;
    this.root.ariaBusy = true;
    try {
      let start = 0;
      const starts = this.files.slice(0, -1).map(({ size }) => ["start_of", (start += size)]);
      const query = Object.entries({ ...this.query(), ...more, how: JSON.stringify(how) });
      const view = await send(this.route, [...query, ...this.files.map(({ name }) => ["name", name]), ...starts], this.content);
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
    parts.chosen.replaceChildren(...choicesInForce(view.how).map(([words, without]) => chip(words, () => read(without))));
    parts.tables.replaceChildren(
      ...view.tables.map((file) => Object.assign(button(file, () => this.read(this.#how, { file, start: 0 }), `table ${file}`), { ariaPressed: file === view.file })),
    );
    parts.controls.replaceChildren(...controls(view, read).filter(Boolean));
    parts.change.hidden = !parts.controls.children.length;
    if (view.refusal && !view.beside && view.choices.length < 2 && !view.table?.trouble) parts.change.open = true;
    parts.table.hidden = parts.fates.hidden = parts.pages.hidden = !view.table;
    if (view.table) this.#drawTable(view.table, view.file, Boolean(view.account || view.effect));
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
    const ofLog = how.holds === "log" ? ["It is a tool's log, whose rows are matched to this study's trials by arm and item."] : [];
    const lines = [...ofLog, ...(how.recalled ? ["The choices of the last upload were taken over, since this file has its columns."] : []), ...notes];
    return [
      refusal && element("div", { className: "doubt" }, element("p", {}, refusal), element("div", { className: "fields" }, filling, ...choices.map(offer))),
      line && element("p", { className: "account" }, line),
      lines.length > 0 && element("ul", { className: "notes" }, ...lines.map((note) => element("li", {}, note))),
    ];
  }

  #drawTable(table, file, isRead) {
    const { parts } = this;
    const { show, start, page, count, hidden } = table;
    const turnTo = (window) => () => this.read(this.#how, { file, ...window });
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
