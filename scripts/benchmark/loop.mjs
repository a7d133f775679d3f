// The peer: the least a program can do to copy Ody's lists into JSONL files.
// It keeps no place, retries nothing and syncs nothing to disk.
//
//   ODY_API_KEY=… node loop.mjs ORIGIN FOLDER
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [, , origin, folder] = process.argv;
const authorized = { headers: { authorization: "Bearer " + process.env.ODY_API_KEY } };

/**
 * @param {string} list
 * @param {number} pageSize
 * @returns {Promise<void>}
 */
async function copy(list, pageSize) {
  const output = openSync(join(folder, list + ".jsonl"), "w");
  const firstPage = `${origin}/v1/api/${list}?limit=${pageSize}`;
  let address = firstPage;
  while (true) {
    const response = await fetch(address, authorized);
    if (response.status !== 200) throw new Error(`${address} answered ${response.status}`);
    const { [list]: records, nextCursor } = await response.json();
    let lines = "";
    for (const record of records) lines += JSON.stringify(record) + "\n";
    writeFileSync(output, lines);
    if (!nextCursor) break;
    address = `${firstPage}&cursor=${encodeURIComponent(nextCursor)}`;
  }
  closeSync(output);
}

mkdirSync(folder, { recursive: true });
await copy("contacts", 200);
await copy("conversations", 100);
await copy("calls", 200);
