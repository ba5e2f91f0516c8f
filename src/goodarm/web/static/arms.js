// Finding an arm, adding one and retiring one.

import { change } from "./current.js";
import { attempt, byId, element, onSubmit } from "./forms.js";
import { List } from "./list.js";
import { showResultsOf } from "./results.js";
import { get } from "./server.js";

const [add, retire] = [byId("add-arm"), byId("retire")];
let adding;
let retiring;

const list = new List(byId("arm-list"), {
  tab: "arms",
  noun: "arm",
  order: { by: "rank", reverse: false },
  buttons: {
    Results: { press: toResults, shown: () => true, label: (row) => `Results of ${row.cells[0][0]}` },
    Retire: {
      press: (row) => list.open(row.key, retire) && confirmRetiring(row.name),
      shown: (row) => !["retired", "control"].includes(row.kind),
      label: (row) => `Retire ${row.cells[0][0]}`,
    },
  },
  decorate: (line, { strip }) => strip && line.querySelector(".strip").append(drawn(strip)),
  drawn(page) {
    adding = page.adding;
    byId("arm-key").textContent = page.how_to_read;
    byId("arm-terms").replaceChildren(...page.terms.map(([term, meaning]) => element("li", {}, element("b", {}, `${term}: `), meaning)));
    add.hidden = false;
    add.querySelector(".meaning").textContent = adding.meaning;
    add.querySelector(".fields").hidden = !adding.room;
    [add.cost.parentElement.hidden, add.cost.required] = [!adding.has_costs, adding.has_costs];
  },
});

/** Return the report's picture of an arm's interval, beside the line to pass. */
function drawn({ line, shares }) {
  const picture = byId("strip").content.firstElementChild.cloneNode(true);
  const [mark, bar, dot] = picture.children;
  const place = (shape, at) => Object.entries(at).forEach(([name, share]) => shape.setAttribute(name, `${100 * share}%`));
  place(mark, { x1: line, x2: line });
  if (shares) {
    place(bar, { x1: shares[0], x2: shares[2] });
    place(dot, { cx: shares[1] });
  } else {
    picture.replaceChildren(mark);
  }
  return picture;
}

function toResults(row) {
  showResultsOf(row.name);
  addEventListener("hashchange", () => byId("only-arm").querySelector("button").focus(), { once: true });
  location.hash = "results";
}

/** Say what retiring an arm means, and only then offer to do it. */
async function explain(name) {
  retire.confirm.hidden = true;
  retire.querySelector(".meaning").textContent = "";
  const { effect, meaning } = await (await get("retiring", { name })).json();
  retiring = { name, effect };
  retire.querySelector(".meaning").textContent = meaning;
  retire.confirm.hidden = false;
}

async function confirmRetiring(name) {
  await attempt(retire, () => explain(name));
  retire.cancel.focus(); // not the button that retires, which one Enter too many would press
}

onSubmit(retire, async () => {
  if (await change(retire, retiring)) {
    await list.refresh();
    list.finish();
  } else {
    await explain(retiring.name).catch(() => (retire.confirm.hidden = false)); // the refusal has said what is wrong
  }
}, { once: true });

onSubmit(add, async () => {
  const arm = { name: add.arm.value, cost: add.cost.value, effect: adding.effect };
  if (await change(add, arm, { onSaved: () => add.reset() })) list.go(0);
}, { once: true });
