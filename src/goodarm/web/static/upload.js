// Results from a file: a preview of what it would do, and then just that.

import { change, state } from "./current.js";
import { byId, element, onSubmit } from "./forms.js";
import { figure, Preview } from "./preview.js";

const { upload } = document.forms;
const LINES = {
  added: ["new result is added", "new results are added"],
  closed: ["trial is marked as spoiled or not run", "trials are marked as spoiled or not run"],
  replaced: ["earlier result is replaced, and no longer counts", "earlier results are replaced, and no longer count"],
  noted: ["trial gains a note", "trials gain a note"],
  known: ["result is already known, and is not counted again", "results are already known, and are not counted again"],
  empty: ["cell has no result", "cells have no result"],
};

function replacedOf({ replaced, counts }) {
  const lines = replaced.map(([id, arm, value, times]) => element("li", {}, `Result ${id}: `, element("bdi", {}, arm), `, ${value}${times > 1 ? ` (${figure(times)} times)` : ""}`));
  const rest = counts.replaced - replaced.reduce((sum, each) => sum + each[3], 0);
  return element("details", {}, element("summary", {}, "The results that are replaced"), element("ul", {}, ...lines, rest > 0 && element("li", {}, `and ${figure(rest)} more`)));
}

function showEffect(view) {
  const effect = view?.effect;
  byId("effect").hidden = !effect;
  if (!effect) return;
  const lines = Object.entries(LINES).filter(([key]) => effect.counts[key]);
  const items = lines.map(([key, words]) => element("li", {}, element("strong", {}, figure(effect.counts[key])), ` ${words[Number(effect.counts[key] > 1)]}.`));
  if (effect.seal && view.how.split) items.push(element("li", {}, "The intended shares are declared for the whole study."));
  const parts = [element("ul", {}, ...items), effect.replaced.length > 0 && replacedOf(effect), !effect.seal && element("p", {}, "This file has nothing new to save.")];
  byId("effect-lines").replaceChildren(...parts.filter(Boolean));
  upload.elements.save.hidden = !effect.seal;
}

const preview = new Preview(upload, { route: "upload/preview", query: () => ({ study: state.study }), onChange: showEffect });

// What stood in the way, such as an arm that the study lacked, may have been mended in another tab.
addEventListener("hashchange", () => location.hash === "#upload" && !preview.view?.effect?.seal && preview.read());

upload.elements.discard.addEventListener("click", () => {
  preview.next();
  upload.elements.file.focus();
});

// The form stays busy until the study is read again, and by then the next file may be on show.
const saving = new Set();

onSubmit(upload, async () => {
  const { files, content, view } = preview;
  if (!view?.effect?.seal || saving.has(files)) return;
  saving.add(files);
  const query = { name: files[0].name, how: JSON.stringify(view.how), seal: view.effect.seal };
  const onSaved = () => preview.files === files && preview.next();
  // After a lost answer the preview stays as it is: its seal makes a second try count once.
  await change(upload, content, { query, onSaved, onRefused: () => preview.read() });
  saving.delete(files);
  upload.querySelector(":scope > .said").focus();
});
