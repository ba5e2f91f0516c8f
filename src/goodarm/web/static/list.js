// A long list to search, sort and page through. When the study changes, its rows are brought up to date where they
// stand, and move only when the reader asks.

import { element } from "./forms.js";
import { get } from "./server.js";
import { whileShown } from "./tabs.js";

const TYPING_PAUSE = 200;
const number = (count) => count.toLocaleString("en");

export class List {
  #how;
  #root;
  #order;
  #page = { rows: [], start: 0 };
  #lines = new Map();
  #requests = 0;
  #isPlaced = false; // whether the rows are those of the latest search
  #start = 0;
  #panel;
  #isSorted = false; // by a heading, since the search was typed; until then the closest matches come first

  /**
   * `how` has the `tab`, which is also the route; the `noun`; the first `order`; what to say when the list is `empty`;
   * each row's `buttons` by their text, as `{ press(row), shown(row), label(row) }`; and optionally `drawn(page)` and
   * `decorate(line, row)`.
   */
  constructor(root, how) {
    [this.#root, this.#how, this.#order] = [root, how, how.order];
    [this.filters, this.pager] = root.querySelectorAll("form");
    let typing;
    this.filters.addEventListener("input", ({ target }) => {
      if (target === this.filters.search) this.#isSorted = false;
      clearTimeout(typing);
      typing = setTimeout(() => this.go(0), TYPING_PAUSE);
    });
    this.filters.addEventListener("submit", (event) => event.preventDefault());
    this.pager.addEventListener("submit", (event) => event.preventDefault());
    this.pager.number.addEventListener("change", () => this.#turn(this.pager.number.valueAsNumber || 1));
    this.pager.back.addEventListener("click", () => this.#turn(this.#page.start / this.#page.size));
    this.pager.on.addEventListener("click", () => this.#turn(this.#page.start / this.#page.size + 2));
    this.#find(".tally button").addEventListener("click", async () => {
      await this.go(this.#start);
      this.#find("thead button")?.focus();
    });
    root.addEventListener("keydown", (event) => event.key === "Escape" && this.close());
    addEventListener("hashchange", () => {
      if (location.hash === `#${how.tab}` && this.#requests) this.isOpen ? this.refresh() : this.go(this.#start);
    });
    whileShown(how.tab, async () => (await this.refresh()) || Promise.reject());
  }

  /** Show the page of the search that begins there. Return whether the server answered. */
  go(start) {
    [this.#start, this.#isPlaced] = [start, false];
    if (this.#panel) this.#panel.isOwed = this.#panel.form.ariaBusy === "true"; // what comes of it must be seen
    return this.refresh();
  }

  async refresh() {
    const request = ++this.#requests;
    const keep = this.#isPlaced ? this.#page.rows.map(({ key }) => ["keep", key]) : [];
    const query = [...new FormData(this.filters), ...Object.entries({ ...this.#order, closest: !this.#isSorted, start: this.#start }), ...keep];
    const said = this.filters.querySelector(".said");
    this.#root.ariaBusy = !keep.length;
    try {
      const page = await (await get(this.#how.tab, query)).json();
      if (request === this.#requests) this.#draw(page, keep.length > 0);
      said.textContent = "";
      return true;
    } catch (error) {
      said.textContent = error.message;
      said.classList.add("wrong");
      return false;
    } finally {
      if (request === this.#requests) this.#root.ariaBusy = false;
    }
  }

  /** Return a row as it was last fetched, if it is on the page. */
  row(key) {
    return this.#page.rows.find((row) => row.key === key);
  }

  get isOpen() {
    return Boolean(this.#panel?.line.isConnected && !this.#panel.form.classList.contains("done"));
  }

  /** Open a form beneath a row, in the place of any other. That waits while the other is at work. */
  open(key, form) {
    if (form.ariaBusy === "true") return false;
    this.#panel?.line.remove();
    this.#panel = { key, form, line: element("tr", { className: "opened" }), opener: document.activeElement };
    this.#panel.line.append(element("td", { colSpan: this.#page.columns.length + 1 }));
    this.#panel.line.firstChild.append(form);
    this.#lines.get(key).after(this.#panel.line);
    form.classList.remove("done");
    form.querySelector(".said").textContent = "";
    form.cancel.onclick = () => this.close();
    return true;
  }

  /** Leave only what the open form has said. */
  finish() {
    if (this.#panel.form.contains(document.activeElement)) this.#focusRow();
    this.#panel.form.classList.add("done");
  }

  close() {
    if (!this.#panel?.line.isConnected || this.#panel.form.ariaBusy === "true") return;
    if (this.#panel.form.contains(document.activeElement)) this.#focusRow();
    this.#panel.line.remove();
  }

  #focusRow() {
    const buttons = [...(this.#lines.get(this.#panel.key)?.querySelectorAll("button:not([hidden])") ?? [])];
    (buttons.find((button) => button === this.#panel.opener) ?? buttons[0])?.focus();
  }

  /** The column that orders all the rows, if one does. */
  get #sortedBy() {
    return this.#isSorted || !this.filters.search.value.trim() ? this.#order.by : undefined;
  }

  #find(selector) {
    return this.#root.querySelector(selector);
  }

  async #turn(to) {
    const { size, total } = this.#page;
    await this.go((Math.max(1, Math.min(Math.round(to), Math.ceil(total / size))) - 1) * size);
    this.#find(".tally").scrollIntoView({ block: "nearest" });
  }

  #draw(page, isKept) {
    const before = this.#page;
    [this.#page, this.#start, this.#isPlaced] = [page, page.start, true];
    this.#drawHeadings(before.columns);
    this.#drawRows();
    const { start, size, total, rows, moved } = page;
    const isSearch = [...new FormData(this.filters).values()].some((value) => value && value !== "any");
    const whole = `${number(total)} ${isSearch ? "matching " : ""}${this.#how.noun}${total === 1 ? "" : "s"}`;
    const part = total > size && !moved ? `${number(start + 1)} to ${number(start + rows.length)} of ` : "";
    this.#find(".tally span").textContent = rows.length ? part + whole : isSearch ? "Nothing matches." : this.#how.empty;
    this.#find(".tally button").hidden = !moved;
    this.#find("table").hidden = !this.#find("tbody tr");
    this.pager.hidden = total <= size;
    if (!isKept) this.pager.number.value = start / size + 1;
    this.pager.querySelector("span").textContent = `of ${number(Math.ceil(total / size))}`;
    [this.pager.back.ariaDisabled, this.pager.on.ariaDisabled] = [start === 0, start + size >= total];
    this.#how.drawn?.(page);
  }

  #drawHeadings(before) {
    const [line, { columns }] = [this.#find("thead tr"), this.#page];
    const shape = (some) => some?.map(({ by, kind }) => `${by} ${kind}`).join();
    if (shape(before) !== shape(columns)) {
      line.replaceChildren(...columns.map((column) => this.#heading(column)), element("td", { className: "actions" }));
    }
    for (const [place, { title, by }] of columns.entries()) {
      const heading = line.children[place];
      (heading.querySelector("button") ?? heading).textContent = title;
      heading.ariaSort = by !== this.#sortedBy ? null : this.#order.reverse ? "descending" : "ascending";
    }
  }

  #heading({ by, kind }) {
    const heading = element("th", { scope: "col", className: kind });
    if (!by) return heading;
    heading.append(element("button", { type: "button", className: "link" }));
    heading.firstChild.addEventListener("click", () => {
      const isLargestFirst = !["arm", "rank", "stratum"].includes(by);
      this.#order = { by, reverse: by === this.#sortedBy ? !this.#order.reverse : isLargestFirst };
      this.#isSorted = true;
      this.go(0);
    });
    return heading;
  }

  /** A row that stays keeps its buttons and its open form, and so the cursor. */
  #drawRows() {
    const { rows, columns } = this.#page;
    const isSame = rows.map(({ key }) => key).join() === [...this.#lines.keys()].join();
    if (!isSame) {
      this.#lines = new Map(rows.map(({ key }) => [key, this.#line(key)]));
      const wasOpen = this.isOpen;
      this.#find("tbody").replaceChildren(...this.#lines.values());
      if (wasOpen && this.#lines.has(this.#panel.key)) this.#lines.get(this.#panel.key).after(this.#panel.line);
      else if (this.#panel?.isOwed) this.#find("tbody").prepend(this.#panel.line);
    }
    if (this.#panel) this.#panel.line.firstChild.colSpan = columns.length + 1;
    for (const row of rows) {
      const line = this.#lines.get(row.key);
      const actions = line.lastChild;
      while (line.firstChild !== actions) line.firstChild.remove();
      actions.before(...columns.map((column, place) => cell(column, row.cells[place])));
      line.className = row.kind;
      for (const button of actions.children) {
        const { shown, label } = this.#how.buttons[button.textContent];
        [button.hidden, button.ariaLabel] = [!shown(row), label(row)];
      }
      this.#how.decorate?.(line, row);
    }
  }

  #line(key) {
    const [line, actions] = [element("tr"), element("td", { className: "actions" })];
    for (const [textContent, { press }] of Object.entries(this.#how.buttons)) {
      actions.append(element("button", { type: "button", className: "link", textContent }));
      actions.lastChild.addEventListener("click", () => press(this.row(key)));
    }
    line.append(actions);
    return line;
  }
}

function cell({ title, kind }, [text, aside] = []) {
  const made = kind === "arm" ? element("th", { scope: "row" }) : element("td");
  [made.className, made.dataset.title] = [kind, title];
  if (text) made.append(element("bdi", { textContent: text }));
  if (aside) made.append(element("small", { textContent: aside, dir: "auto" }));
  return made;
}
