// How the arms of a new study were read, in words, and the other ways to read them.

const LONGEST = 40;
const quoted = (name) => `“${name.length > LONGEST ? `${name.slice(0, LONGEST - 1)}…` : name}”`;

export function summary({ arms, shape, heading, has_headings: hasHeadings, arm_columns: columns, cost_column: cost }) {
  const count = `${arms.length.toLocaleString("en")} ${arms.length === 1 ? "arm" : "arms"}`;
  if (shape === "grid") return `${count}, from a grid.`;
  if (shape === "line") return `${count}, from one line.`;
  if (shape === "list") return heading ? `${count}, under the heading ${quoted(heading)}.` : `${count}, one a line, starting with ${quoted(arms[0][0])}.`;
  const named = `named by ${columns.map(quoted).join(" and ")}${cost ? `, with costs from ${quoted(cost)}` : ""}`;
  return `${count}, ${named}. The first row is ${hasHeadings ? "headings" : "an arm"}.`;
}

/** Return the words of a button for each other likely reading, with its choices. */
export function otherReadings(read) {
  const { arms, shape, heading, has_headings: hasHeadings, is_text: isText } = read;
  const lines = isText && [shape === "line" ? "It is all one arm" : "Each line is one arm", { shape: "list" }];
  const others = {
    list: [
      heading && [`${quoted(heading)} is an arm too`, { shape, heading: false }],
      !heading && arms.length > 1 && [`${quoted(arms[0][0])} is a heading, not an arm`, { shape, heading: true }],
      read.could_be_table && ["These are columns, under headings", { shape: "table", heading: true }],
    ],
    table: [
      isText && hasHeadings && ["The first row is an arm too", { shape, heading: false }],
      (!hasHeadings || (read.refusal && read.columns.length)) && ["The first row is headings", { shape, heading: true }],
      lines,
    ],
  };
  return (others[shape] ?? [lines]).filter(Boolean);
}
