// A browser keeps what is typed under the study's address. Before that is read, it follows the study to a new name.

import { poll } from "./server.js";

const ADDRESS = /studies\/([^/]+)\//;
const here = location.pathname.match(ADDRESS);
const nameIn = (match) => decodeURIComponent(match[1]);

async function bringAlong(storage) {
  const elsewhere = Object.keys(storage).map((key) => key.match(ADDRESS)).filter((match) => match && match[0] !== here[0]);
  if (!elsewhere.length) return;
  const { study, names } = await (await poll("former-names", {})).json();
  for (const match of elsewhere) {
    const [old, key] = [match.input, match.input.replace(ADDRESS, () => here[0])];
    const isOurs = old.includes(match[0] + study) && [...names, nameIn(here)].includes(nameIn(match));
    if (isOurs && storage.getItem(old) !== null && storage.getItem(key) === null) {
      storage.setItem(key, storage.getItem(old));
      storage.removeItem(old);
    }
  }
}

try {
  for (const storage of here ? [localStorage, sessionStorage] : []) await bringAlong(storage);
} catch {
  // They stay where they are until the next load. The page itself says if the server or the storage fails.
}
