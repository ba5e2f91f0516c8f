// The fields for the shares of the trials that the arms were meant to get.

import { button, element } from "./forms.js";

/** Return a field for each arm, and the buttons that call `take` with the shares by name, or with "any". */
export function splitFields(arms, split, take) {
  const known = new Map(typeof split === "object" ? Object.entries(split) : []);
  const inputs = arms.map((arm) => element("input", { type: "number", step: "any", value: known.get(arm) ?? "" }));
  const submit = () => {
    const empty = inputs.find((input) => input.value === "");
    if (empty) empty.focus();
    else take(Object.fromEntries(arms.map((arm, at) => [arm, Number(inputs[at].value)])));
  };
  for (const input of inputs) input.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), submit());
  const fields = arms.map((arm, at) => element("label", {}, element("span", {}, "Share of ", element("bdi", {}, arm)), inputs[at]));
  return element(
    "div",
    {},
    element("div", { className: "fields" }, ...fields, arms.length > 0 && button("Use these shares", submit), button("The shares were free", () => take("any"))),
    element("p", { className: "aside" }, "Give the plan, such as 90 and 10, and not the counts that came of it. Shares were free if none were planned, as when the results so far steered the traffic."),
  );
}
