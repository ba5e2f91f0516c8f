// Requests to the server, which all carry the token from the page's link.

const token = new URLSearchParams(location.search).get("token") ?? "";
const PATIENCE = 20_000;
const LONG_PATIENCE = 3_600_000;
const SLOW = ["file", "upload/preview", "upload", "correct", "copy", "retire", "undo"]; // each may weigh every result again
const UNREACHABLE = "The server cannot be reached. Keep this page open, and try again when it is back.";
const MAYBE_ASKED = "The server did not answer. Ask again: if this batch was made, you get it and not a second one.";

/** The server understood a request, and did not carry it out. */
export class Refusal extends Error {}

/** Return the server's answer, or throw an error whose message can be shown. */
async function request(path, query, settings, root = "page") {
  const headers = { ...settings.headers, Authorization: `Bearer ${token.replace(/[^!-~]/g, "?")}` };
  let answer;
  try {
    answer = await fetch(`${root}/${path}?${new URLSearchParams(query)}`, { ...settings, headers });
  } catch {
    throw new Error(path === "ask" ? MAYBE_ASKED : UNREACHABLE);
  }
  if (answer.status === 401) throw new Error("This link is not valid now. Get the new one from whoever started the server.");
  if (answer.ok) return answer;
  const refusal = await answer.json().catch(() => ({ error: `The server answered ${answer.status}. Try again.` }));
  throw new (answer.status < 500 ? Refusal : Error)(refusal.error);
}

export const get = (path, query = {}) => request(path, query, {});

/** Like `get`, but a connection that has gone silent does not hold it up for ever. */
export const poll = (path, query) => request(path, query, { signal: AbortSignal.timeout(PATIENCE) });

/** Send a file's bytes or a JSON document, and return the answer's document. */
export async function send(path, query, content) {
  const json = { body: JSON.stringify(content), headers: { "Content-Type": "application/json" } };
  const sent = content instanceof ArrayBuffer ? { body: content } : json;
  const signal = AbortSignal.timeout(SLOW.includes(path) ? LONG_PATIENCE : PATIENCE); // later requests wait for this one
  const answer = await request(path, query, { method: "POST", signal, ...sent });
  return answer.json();
}

/** Call the JSON interface from a page at the server's top, and return the answer's document. */
export async function call(method, path, query, content) {
  const settings = { method, body: JSON.stringify(content), signal: AbortSignal.timeout(PATIENCE) };
  return (await request(path, query, settings, "api")).json();
}

/** Have the browser save a file. */
export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE);
}

export async function download(path) {
  const answer = await get(path);
  save(await answer.blob(), decodeURIComponent(answer.headers.get("Content-Disposition").split("UTF-8''")[1]));
}

/** Return the address of another page of this server, with the token. */
export const linkTo = (path) => `${path}?${new URLSearchParams({ token })}`;

for (const link of document.querySelectorAll("a[data-inward]")) link.href = linkTo(link.getAttribute("href"));
