// The controls that say how to read a file, in plain words. `how` holds the keywords of settings/reading.py.

import { button, element } from "./forms.js";
import { splitFields } from "./split.js";

const LAYOUTS = {
  results: ["one result", {}],
  across: ["one result of every arm, in a column each", { wide: true }],
  repeats: ["one arm, with its repeats side by side", { wide: true }],
  successes: ["successes in some trials", { successes_column: "", total_column: "" }],
  summary: ["a mean, with its spread and count", { mean_column: "", sd_column: "", total_column: "" }],
  frequencies: ["a result, and how often it occurred", { value_column: "", total_column: "" }],
  ratings: ["how often each rating was given", { counts: {} }],
};
const OF_LAYOUT = ["wide", "value_column", "successes_column", "total_column", "mean_column", "sd_column", "counts", "cumulative"];
const OF_ITEMS = ["reduce", "weight_column", "macro"];
const RESTING_ON = { item_column: OF_ITEMS, unit_column: ["per_unit"] }; // what goes when these columns do
const SAYINGS = ["replace", "replaces", "update", "new"];
const ALPHABETS = {
  "utf-8": "Unicode (UTF-8)", "utf-16": "Unicode (UTF-16)", cp1252: "Western European", cp1250: "Central European",
  cp1251: "Cyrillic", cp1253: "Greek", cp1254: "Turkish", cp1255: "Hebrew", cp1256: "Arabic", cp1257: "Baltic",
  cp932: "Japanese", gb18030: "Simplified Chinese", cp950: "Traditional Chinese", cp949: "Korean",
};
/** Each setting's label, and the words for each of its values. */
const SETTINGS = JSON.parse(document.querySelector(".preview").dataset.settings);
SETTINGS.encoding[1] = Object.entries(ALPHABETS);
const labelOf = (key) => SETTINGS[key][0];
const REDUCERS = ["mean", "max", "min", "pass@1", "pass@2", "pass@3", "pass@5", "pass@10", "pass@100"];
const UNSAID = { per_unit: "the mean of its rows", clip: "are refused", fill_down: "is refused" };

function layoutOf(how) {
  if (how.counts) return "ratings";
  if ("mean_column" in how) return "summary";
  if ("successes_column" in how) return "successes";
  if ("total_column" in how) return "frequencies";
  return !how.wide ? "results" : how.arm_column ? "repeats" : "across";
}

const omitting = (object, ...keys) => Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
const setting = (how, key, value) => (value === undefined ? omitting(how, key) : { ...how, [key]: value });
const unlessEmpty = (some) => (Object.keys(some).length ? some : undefined);

/** Return the reading after one of a refusal's choices. Another sheet, alphabet or kind of file starts afresh. */
export function withChoice(how, choice) {
  if (["sheet", "encoding", "holds"].some((key) => key in choice)) return { sheet: how.sheet, encoding: how.encoding, ...choice };
  const reshapes = ["wide", "successes_column", "mean_column"].some((key) => key in choice);
  const says = SAYINGS.some((key) => key in choice);
  const next = { ...omitting(how, ...(reshapes ? OF_LAYOUT : []), ...(says ? SAYINGS : [])), ...choice };
  for (const key of ["ignore", "where", "missing"]) if (key in choice) next[key] = [...new Set([...(how[key] ?? []), ...choice[key]])];
  if (choice.values) next.values = { ...how.values, ...choice.values };
  return next;
}

/** Return each choice that the table's own marks do not show, in words, with the reading that is left without it. */
export function choicesInForce(how) {
  const listed = (key, words) => (how[key] ?? []).map((each) => [words(each), setting(how, key, unlessEmpty(how[key].filter((other) => other !== each)))]);
  const numbered = (key, words) => Object.entries(how[key] ?? {}).map(([name, value]) => [words(name, value), setting(how, key, key === "counts" ? omitting(how[key], name) : unlessEmpty(omitting(how[key], name)))]);
  const condition = (text) => {
    const [, column, not, value] = text.match(/^(.*?)(!?)=(.*)$/s);
    return `${not ? "Without" : "Only"} rows where “${column}” is ${value ? `“${value}”` : "empty"}`;
  };
  const plain = { replace: "It replaces the last file of its series", replaces: `It replaces the file of change ${how.replaces}`, update: "It updates the rows with its keys", new: "These are new results, however alike" };
  const stated = (key, words) => (key in how ? [[words(how[key]), omitting(how, key)]] : []);
  return [
    ...Object.entries(plain).filter(([key]) => how[key]).map(([key, words]) => [words, omitting(how, key)]),
    ...Object.entries(SETTINGS).filter(([key, [, values]]) => key in how && values.length && key !== "wide").map(([key, [label, values]]) => [`${label} ${values.find(([value]) => value === how[key])?.[1] ?? how[key]}`, omitting(how, key)]),
    ...stated("arm", (arm) => `It is a log of “${arm}”`),
    ...listed("where", condition),
    ...listed("ignore", (name) => (name ? `“${name}” is left out` : how.wide ? "All other columns hold results" : "The columns hold what they are read as")),
    ...listed("missing", (word) => (word === "*" ? "Starred values are left out" : `“${word}” means no result`)),
    ...numbered("values", (word, value) => `“${word}” counts as ${value}`),
    ...numbered("counts", (name, value) => `“${name}” counts ratings of ${value}`),
    ...stated("blanks", (blanks) => (blanks === "skip" ? "Empty results are left out" : `Empty results count as ${blanks}`)),
    ...stated("split", (split) => (split === "any" ? "The shares were free" : `Intended shares: ${Object.entries(split).map(([arm, share]) => `“${arm}” ${share}`).join(", ")}`)),
  ];
}

/** Return a list to choose from. `options` pairs each value with its words. */
function menu(label, options, chosen, choose = () => {}) {
  const select = element("select", { onchange: () => choose(options[select.selectedIndex][0]) });
  for (const [value, words] of options) select.add(new Option(words, words, false, JSON.stringify(value) === JSON.stringify(chosen)));
  select.dataset.key = select.ariaLabel = label;
  return Object.assign(element("label", {}, label, select), { select, chosen: () => options[select.selectedIndex][0] });
}

/** Return a field for a number, and what calls back with it if it is filled in. */
export function numberField(label, take) {
  const input = element("input", { type: "number", step: "any", ariaLabel: label });
  const submit = () => (input.value === "" ? input.focus() : take(Number(input.value)));
  input.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), submit());
  return [input, submit];
}

/** Return the button and the field that give empty results a value. */
export function valueOfBlanks(label, take) {
  const [input, submit] = numberField(label, take);
  return element("span", { className: "fields" }, button("Count empty results as", submit), input);
}

const pairs = (names) => names.map((name) => [name, name || "(empty)"]);
const row = (...fields) => element("div", { className: "fields" }, ...fields);

function group(title, ...rows) {
  const filled = rows.filter((each) => each && each.children.length);
  return filled.length > 0 && element("fieldset", {}, element("legend", {}, title), ...filled);
}

/** Return the controls that bear on a file. Each calls `read` with a new reading. */
export function controls({ how, offers, takes, split_among }, read) {
  const { names, jobs } = offers;
  const layout = layoutOf(how);
  const among = (...layouts) => layouts.includes(layout);
  const found = (job) => Object.keys(jobs).filter((name) => jobs[name] === job).join(", ");
  const automatic = (job) => (found(job) ? `${found(job)} (found)` : "Choose a column");
  const column = (key, unsaid, blank) => menu(labelOf(key), [[blank, unsaid], ...pairs(names)], how[key], (name) => read(setting(how, key, name)));
  const needed = (key) => column(key, "Choose a column", "");

  /** A menu for each chosen column, and one to add another. `whole` words an empty list, where that has a meaning. */
  function columns(key, unsaid, whole) {
    const [label, chosen] = [labelOf(key), how[key] ?? []];
    const put = (at, name) => {
      const now = Array.isArray(name) ? name : unlessEmpty(chosen.toSpliced(at, 1, ...(name ? [name] : [])));
      read(now ? { ...how, [key]: now } : omitting(how, key, ...(RESTING_ON[key] ?? [])));
    };
    const first = [[undefined, chosen.length ? "None" : unsaid], ...(whole ? [[[], whole]] : []), ...pairs(names)];
    const rest = chosen.map((_, at) => menu(`${label}, column ${at + 2}`, [[undefined, "no other column"], ...pairs(names)], chosen[at + 1], (name) => put(at + 1, name)));
    for (const each of rest) each.firstChild.data = "together with";
    return [menu(label, first, chosen[0] ?? how[key], (name) => put(0, name)), ...rest];
  }

  function option(key, applies = true) {
    const [label, values] = SETTINGS[key];
    const choose = (value) => read(key === "encoding" ? withChoice(how, { encoding: value }) : setting(how, key, value));
    return (applies || key in how) && menu(label, [[undefined, UNSAID[key] ?? "as the file shows"], ...values], how[key], choose);
  }

  function reshape(name) {
    const arms = name === "across" ? undefined : name === "repeats" ? (how.arm_column ?? [Object.keys(jobs).find((each) => jobs[each] === "arm") ?? names[0]]) : how.arm_column;
    read(setting({ ...omitting(how, ...OF_LAYOUT), ...LAYOUTS[name][1] }, "arm_column", arms));
  }

  function addRating() {
    const name = menu(labelOf("counts"), pairs(names.filter((each) => !(each in how.counts) && jobs[each] !== "arm")));
    const [value, add] = numberField("Its rating", (number) => read({ ...how, counts: { ...how.counts, [name.chosen()]: number } }));
    return row(name, element("label", {}, "Its rating", value), button("Add the rating", add));
  }

  function addCondition() {
    const keep = menu("Use", [["", "the rows as shown"], ["=", "only the rows"], ["!=", "all but the rows"]], "", (sign) => (rest.hidden = !sign));
    const valuesOf = (at) => menu("holds", pairs(offers.levels[at][1]));
    let value = valuesOf(0);
    const name = menu("whose column", offers.levels.map(([each], at) => [at, each]), 0, (at) => value.replaceWith((value = valuesOf(at))));
    const add = () => read(withChoice(how, { where: [`${offers.levels[name.chosen()][0]}${keep.chosen()}${value.chosen()}`] }));
    const rest = Object.assign(row(name, value, button("Choose these rows", add, "Use")), { hidden: true });
    return row(keep, rest);
  }

  function addMeaning() {
    const word = menu("A cell that says", pairs(offers.words));
    const [value, add] = numberField("Its number", (number) => read(withChoice(how, { values: { [word.chosen()]: number } })));
    const missing = button(labelOf("missing"), () => read(withChoice(how, { missing: [word.chosen()] })));
    return row(word, missing, ...(isSheet || among("results", "across", "repeats") ? [element("span", { className: "fields" }, button(labelOf("values"), add), value)] : []));
  }

  const isSheet = how.holds === "trials" || how.holds === "log";
  const kinds = [["trials", "a sheet of this study's trials"], ...(takes.items ? [["log", "a tool's log of this study's trials"]] : []), ["others", "other results"]];
  const overlaps = [[undefined, "as it shows, or ask me"], ["replace", "it replaces the last one"], ["update", "it updates the rows with its keys"], ["new", "these are new results"]];
  const file = group("The file", row(
    how.holds && menu("It holds", kinds, how.holds, (holds) => read(withChoice(how, { holds }))),
    how.holds === "log" && menu("Arm", [[undefined, "as the log says"], ...pairs(offers.arms)], how.arm, (arm) => read(setting(how, "arm", arm))),
    offers.sheets.length > 1 && menu(labelOf("sheet"), [...(offers.sheet ? [] : [[null, "Choose a sheet"]]), ...pairs(offers.sheets)], offers.sheet, (sheet) => read(withChoice(how, { sheet }))),
    option("encoding", offers.encoding),
    how.holds === "others" && menu("Beside earlier files", overlaps, SAYINGS.find((key) => how[key]), (key) => read({ ...omitting(how, ...SAYINGS), ...(key && { [key]: true }) })),
  ));
  const cells = row(option("decimal", offers.decimal), option("percent", offers.percent), option("clip", takes.range && (isSheet || among("results", "across", "repeats"))));
  const results = column("value_column", automatic("result"));
  if (!names.length) return [file];
  if (isSheet) return [file, group("Columns", row(results)), how.holds === "log" && group(labelOf("where"), offers.levels.length > 0 && addCondition()), group("Values", offers.words.length > 0 && addMeaning(), cells)];

  const layouts = Object.entries(LAYOUTS).map(([name, [words]]) => [name, words]);
  const spare = names.filter((name) => !how.ignore?.includes(name) && (how.wide ? jobs[name] !== "arm" : !jobs[name]));
  const explained = (words, fields) => element("div", {}, row(...fields), element("p", { className: "aside" }, words));
  return [
    file,
    group(
      "Columns",
      row(menu(labelOf("wide"), layouts, layout, reshape)),
      row(
        ...(among("across") ? [] : columns("arm_column", automatic("arm"))),
        among("results") && results,
        among("frequencies") && needed("value_column"),
        among("successes") && needed("successes_column"),
        among("summary") && needed("mean_column"),
        among("summary") && needed("sd_column"),
        among("successes", "summary", "frequencies") && needed("total_column"),
      ),
      among("ratings") && addRating(),
      (takes.blocks || how.block_column) && explained("A block is a plate, day or site whose results share conditions. Arms are then compared only within a block, and a target is for a typical block.", columns("block_column", "No blocks", how.holds && "The whole file is one block")),
      (takes.items || how.item_column) && explained("An item is a test question or case that each arm was scored on. Arms are then compared item by item.", columns("item_column", found("item") ? automatic("item") : "No items", how.wide && (among("across") ? "Each row is an item" : "Each column is an item"))),
      (how.item_column || found("item") || OF_ITEMS.some((key) => key in how)) && row(
        menu(labelOf("reduce"), [[undefined, how.holds ? "No repeats" : "as the file shows"], ...pairs([...new Set([...REDUCERS, how.reduce ?? "mean"])])], how.reduce, (way) => read(setting(how, "reduce", way))),
        !how.holds && !how.macro && column("weight_column", "No weights"),
        !how.holds && !how.weight_column && column("macro", "No subjects"),
      ),
      (how.unit_column || how.per_unit || (!how.item_column && !among("across"))) && explained("A unit is a user or plot with several rows, which then make one result.", [...columns("unit_column", "No units"), option("per_unit", Boolean(how.unit_column?.length))]),
      how.holds && !takes.items && explained("If this file will grow, what tells an arm's rows apart, such as a date or a sample's id. Only new rows are then added.", columns("key_column", "Nothing")),
      row(
        (takes.covariate || how.covariate_column) && column("covariate_column", "Choose a column"),
        (takes.costs || how.cost_column) && !among("across") && column("cost_column", "No costs"),
        spare.length > 0 && menu(labelOf("ignore"), [[undefined, "Choose a column"], ...pairs(spare)], undefined, (name) => read(withChoice(how, { ignore: [name] }))),
      ),
    ),
    group(labelOf("where"), offers.levels.length > 0 && addCondition(), row(option("cumulative", among("successes", "ratings")), option("summary_rows"), option("fill_down"), option("similar_names"))),
    group("Values", offers.words.length > 0 && addMeaning(), cells),
    among("results", "across", "repeats") && group(labelOf("blanks"), explained(
      "If a trial timed out or did not pass, give it the value that it deserves, such as the time limit or 0. Leave them out only if being empty has nothing to do with the result.",
      [valueOfBlanks("The value of an empty result", (blanks) => read({ ...how, blanks })), button("Leave them out", () => read({ ...how, blanks: "skip" }))],
    )),
    !found("item") && !how.item_column && group("Intended shares of the trials", splitFields(split_among, how.split, (split) => read({ ...how, split }))),
  ];
}
