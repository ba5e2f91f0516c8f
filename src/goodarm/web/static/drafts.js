// What this browser keeps of a study, for all its tabs or for this one. A browser may refuse to keep anything.

import { state } from "./current.js";
import "./renamed.js";

export let canKeep = true;

// A copy of a study's file has the same mark, and goes on to trials of its own under the same ids.
const prefix = (kind) => `${kind}${location.pathname.slice(1)}${state.study}/`;

function using(storage) {
  try {
    return storage();
  } catch {
    canKeep = false;
  }
}

/** Values of one kind, by name. What cannot be stored lasts as long as the page. */
class Shelf {
  #unstored = new Map();

  constructor(storage, kind) {
    [this.storage, this.kind] = [storage, kind];
  }

  names() {
    const [keys, start] = [using(() => Object.keys(window[this.storage])) ?? [], prefix(this.kind)];
    return keys.filter((key) => key.startsWith(start)).map((key) => key.slice(start.length));
  }

  get(name) {
    if (this.#unstored.has(name)) return this.#unstored.get(name);
    return using(() => JSON.parse(window[this.storage].getItem(prefix(this.kind) + name)));
  }

  /** With no value, forget it. */
  set(name, value) {
    const key = prefix(this.kind) + name;
    using(() => (value ? window[this.storage].setItem(key, JSON.stringify(value)) : window[this.storage].removeItem(key)));
    if (!canKeep) this.#unstored.set(name, value);
  }
}

export const drafts = new Shelf("localStorage", "");
export const ofBrowser = new Shelf("localStorage", "notes/");
export const ofTab = new Shelf("sessionStorage", "notes/");
