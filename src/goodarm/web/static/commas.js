// A browser that writes decimals with a point drops a comma from a number field, so that 2,5 would become 25.

const THOUSANDS = /^-?[1-9]\d*\.\d{3}$/;
const dropsCommas = !(0.5).toLocaleString().includes(",");
const withComma = new WeakSet(); // the fields whose point was typed as a comma

addEventListener("beforeinput", (event) => {
  const { target, data } = event;
  if (!dropsCommas || !data || !target.matches('input[type="number"][step="any"]')) return;
  if (data.includes(".")) withComma.delete(target);
  if (!event.cancelable || !/^[^.,]*,[^.,]*$/.test(data)) return;
  event.preventDefault();
  withComma.add(target);
  document.execCommand("insertText", false, data.replace(",", ".")); // a number field has no other way to write at the cursor
});

addEventListener("input", ({ target }) => {
  if (THOUSANDS.test(target.value) && withComma.delete(target)) target.value = target.value.replace(".", "");
}, { capture: true });
