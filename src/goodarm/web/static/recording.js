// Results that nobody asked for. The fields are free for the next at once, and one that is refused is kept beside them.

import { change, follow, state } from "./current.js";
import { button, byId, columnFields, columnInputs, element, newKey, onSubmit, typedColumns } from "./forms.js";
import { get } from "./server.js";

const { record } = document.forms;
const fields = () => [record.value, ...columnInputs(record)];

let hasStarted = false;
let retried; // the key of a result that was put back, so that it counts once if only its answer was lost

follow(() => {
  if (hasStarted) return;
  hasStarted = true;
  [byId("on-item").hidden, record.item_id.required] = [!state.has_items, state.has_items];
  record.value.parentElement.after(...columnFields(state.further));
  record.hidden = Boolean(state.block_size); // a result must come with the rest of its block
});

async function suggestArms() {
  const having = record.arm.value;
  const names = await get("names", { study: state.study, having }).then((answer) => answer.json(), () => []);
  // A browser hides any suggestion that lacks the very letters that were typed, unless its label has them.
  const label = (name) => (name.toLowerCase().includes(having.toLowerCase()) ? "" : `${name} (for “${having}”)`);
  if (having === record.arm.value) byId("arm-names").replaceChildren(...names.map((name) => new Option(label(name), name)));
}

function putBack({ key, arm, item, value, columns }) {
  [record.arm.value, record.item_id.value, record.value.value, retried] = [arm, item, value, key];
  for (const input of columnInputs(record)) input.value = columns[input.dataset.column];
}

function setAside(result, why) {
  const line = element("li", {}, element("bdi", {}, `${result.arm}: ${result.value}`), ` may not be recorded. ${why} `);
  const onclick = () => {
    const typed = typedResult();
    line.remove();
    if (typed.value) setAside(typed, "It was still being typed.");
    putBack(result);
    record.value.focus();
  };
  line.append(button("Put it back", onclick));
  byId("unrecorded").append(line);
}

const typedResult = () => ({
  key: retried ?? newKey(),
  arm: record.arm.value,
  item: record.item_id.value,
  value: record.value.value,
  columns: typedColumns(record),
});

for (const type of ["focus", "input"]) record.arm.addEventListener(type, suggestArms);
record.addEventListener("input", () => (retried = null));

record.addEventListener("keydown", (event) => {
  const at = fields().indexOf(event.target);
  if (event.key !== "Enter" || at < 0 || !fields()[at + 1]) return;
  event.preventDefault();
  fields()[at + 1].focus();
});

onSubmit(record, async () => {
  const [result, isTyping] = [typedResult(), () => fields().includes(document.activeElement)];
  retried = null;
  for (const input of fields()) input.value = "";
  if (isTyping()) record.value.focus();
  if (await change(record, result)) return;
  const isAsLeft = !fields().some((input) => input.value) && record.arm.value === result.arm;
  if (isAsLeft && !isTyping()) putBack(result);
  else setAside(result, record.querySelector(".said").textContent);
});

addEventListener("beforeunload", (event) => byId("unrecorded").children.length && event.preventDefault());
