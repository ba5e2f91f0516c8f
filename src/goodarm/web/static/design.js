// The fields of templates/design.html: what trials share.

import { valuesOf } from "./fields.js";

/** Return each line's id and what follows it. The last tab parts them, or else the last comma. */
function labelled(lines, what) {
  return lines.map((line) => {
    const at = line.lastIndexOf(line.includes("\t") ? "\t" : ",");
    if (at < 1) throw Object.assign(new Error(`The line “${line}” has no ${what}. Put it after the item's id and a comma.`), { beside: "design" });
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
}

function itemsOf(text, counting) {
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  if (counting === "same") return { items: lines.length === 1 && /^\d+$/.test(lines[0]) ? Number(lines[0]) : lines };
  const pairs = labelled(lines, counting === "weights" ? "weight" : "subject");
  const read = (word) => (counting === "weights" && word && Number.isFinite(Number(word)) ? Number(word) : word);
  return { items: pairs.map(([id]) => id), [counting]: pairs.map(([, word]) => read(word)) };
}

/** Return blocks or items as web/home/drafts.py takes them. It throws if a line of the items lacks a part. */
export function designOf(form) {
  const values = valuesOf(form);
  if (values.design !== "items") return { blocks: values.design === "blocks" && (Number(values.block_size) || true) };
  return { ...itemsOf(values.items, values.counting), generalize: "exact" in values ? false : undefined };
}

/** Return what to type for a body's blocks or items: the inverse of `designOf`. */
export function designFields({ blocks, items, weights, subjects, generalize }) {
  if (!items) return { design: blocks ? "blocks" : "independent", block_size: typeof blocks === "number" ? blocks : null };
  const labels = weights ?? subjects;
  const lines = Array.isArray(items) ? items.map((id, at) => (labels ? `${id}\t${labels[at]}` : id)) : [items];
  return { design: "items", items: lines.join("\n"), counting: weights ? "weights" : subjects ? "subjects" : "same", exact: generalize === false };
}
