// Reads the index that search.go writes. Browsers load no modules from a disk, so archive.js shares this script's names.
// biome-ignore-all lint/correctness/noUnusedVariables: archive.js uses them
"use strict";

/** @typedef {{kind: string, month: number, file: string, filter: string}} ShardSummary */
/** @typedef {{spellings: Record<string, string>, shards: ShardSummary[]}} Index */
/** @typedef {{places: {link: string, title: string}[], text: string, hits: string}} Shard */
/** @typedef {{kind: string, link: string, anchor: string, title: string, text: string, time: number, rank: number, terms: string[]}} Hit */
/** @typedef {(text: string) => string} Fold */

const SHARDS_AT_ONCE = 16;
const LONGEST_GRAM = 5;

const root = document.body.dataset.root ?? "";

/**
 * Loads a data file, which hands its content to its own script element.
 * @param {string} file
 * @returns {Promise<unknown>}
 */
function load(file) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: root + file });
    const settle = () => {
      script.remove();
      if ("data" in script) resolve(script.data);
      else reject(new Error(`${file} is missing or damaged. Copy the whole folder again.`));
    };
    script.onload = script.onerror = settle;
    document.head.append(script);
  });
}

/**
 * Makes the function that gives a text as a search compares it. It must agree with fold in fold.go.
 * @param {Record<string, string>} spellings
 * @returns {Fold}
 */
function foldWith(spellings) {
  const special = new RegExp(`[${Object.keys(spellings).join("")}]`, "g");
  return (text) => text.normalize("NFKD").toLowerCase().replace(special, (letter) => spellings[letter]);
}

/**
 * Hashes each run of a term's bytes. It must agree with filterOf in search.go.
 * @param {string} term
 */
function hashesOf(term) {
  const bytes = new TextEncoder().encode(term);
  /** @type {number[]} */
  const hashes = [];
  for (let start = 0; start < bytes.length; start++) {
    let hash = 2166136261;
    for (const byte of bytes.subarray(start, start + LONGEST_GRAM)) {
      hash = Math.imul(hash ^ byte, 16777619);
      hashes.push((hash ^ (hash >>> 15)) >>> 0);
    }
  }
  return hashes;
}

/**
 * @param {ShardSummary} shard
 * @param {number[]} hashes
 */
function mayHold(shard, hashes) {
  const filter = atob(shard.filter);
  return hashes.every((hash) => filter.charCodeAt((hash >>> 3) % filter.length) & (1 << (hash % 8)));
}

/**
 * Splits a query at spaces, but not between quotation marks.
 * @param {string} folded
 */
function termsOf(folded) {
  return Array.from(folded.matchAll(/"([^"]*)"|\S+/g), ([word, phrase]) => (phrase ?? word).trim()).filter(Boolean);
}

/**
 * Among names, a phone number in any spelling is one run of digits, less the zeros that are dialled before it.
 * @param {string} folded
 */
function nameTermsOf(folded) {
  const digits = folded.replace("(0)", "").replace(/\D/g, "").replace(/^00/, "");
  return digits.length >= 3 && /^[\d\s+().\-‐–/]+$/.test(folded) ? [digits] : termsOf(folded);
}

/**
 * @param {ShardSummary} summary
 * @param {string[]} terms
 * @param {Fold} fold
 * @returns {Promise<Hit[]>}
 */
async function scan({ kind, file }, terms, fold) {
  const shard = /** @type {Shard} */ (await load(file));
  const lines = fold(shard.text).split("\n");
  const found = [...lines.keys()].filter((line) => terms.every((term) => lines[line].includes(term)));
  if (found.length === 0) return [];
  const [texts, hits] = [shard.text.split("\n"), shard.hits.split("\n")];
  return found.map((line) => {
    const [place, anchor, detail] = hits[line].split("\t");
    const hit = { kind, anchor, terms, ...shard.places[Number(place)] };
    if (kind === "texts") return { ...hit, text: texts[line], time: Number(detail), rank: Number(detail) };
    // Marcus comes before Amara for "mar".
    return { ...hit, text: detail, time: 0, rank: terms.filter((term) => ` ${lines[line]}`.includes(` ${term}`)).length };
  });
}

/**
 * Gives the hits of one kind, newest first, and loads only as many shards as are asked for.
 * @param {Index} index
 * @param {string} kind
 * @param {string[]} terms
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Hit, void>}
 */
async function* find(index, kind, terms, signal) {
  const fold = foldWith(index.spellings);
  const hashes = terms.flatMap((term) => term.split(/\s+/)).flatMap(hashesOf);
  const shards = index.shards.filter((shard) => terms.length > 0 && shard.kind === kind && mayHold(shard, hashes));
  while (shards.length > 0) {
    const ofOneMonth = shards.slice(0, SHARDS_AT_ONCE).filter((shard) => shard.month === shards[0].month);
    shards.splice(0, ofOneMonth.length);
    const hits = await Promise.all(ofOneMonth.map((shard) => scan(shard, terms, fold)));
    signal.throwIfAborted();
    yield* hits.flat().sort((a, b) => b.rank - a.rank);
  }
}
