// Shows a search's results, and the list of conversations beside pages that do not hold it.
// Every page reads without this script. Customers' text only ever becomes text nodes.
"use strict";

/** @typedef {{photo?: string, initials?: string, group?: boolean, colour: number}} Avatar */
/** @typedef {{link: string, title: string, date: string, preview: string, avatar: Avatar}} Listed */

const ROWS_AT_ONCE = 100;
const NAMES_AT_ONCE = 8;
const TYPING_PAUSE_MS = 120;

const input = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Marks the terms in a text, and cuts it to the part around the first.
 * @param {string} text
 * @param {string[]} terms
 * @param {Fold} fold
 */
function excerpt(text, terms, fold) {
  const [before, length] = [30, 130];
  const letters = [...text];
  const folded = letters.map(fold);
  const letterAt = folded.flatMap((piece, i) => Array.from({ length: piece.length }, () => i));
  const whole = folded.join("");
  const marked = letters.map(() => false);
  for (const term of terms) {
    for (let at = whole.indexOf(term); at >= 0; at = whole.indexOf(term, at + term.length)) {
      marked.fill(true, letterAt[at], letterAt[at + term.length] ?? letters.length);
    }
  }
  const start = letters.length > length ? Math.max(0, marked.indexOf(true) - before) : 0;
  const end = Math.min(letters.length, start + length);
  /** @type {(Node | string)[]} */
  const parts = start > 0 ? ["…"] : [];
  for (let from = start, to = start + 1; to <= end; to++) {
    if (to < end && marked[to] === marked[from]) continue;
    const run = letters.slice(from, to).join("");
    parts.push(marked[from] ? element("mark", {}, run) : run);
    from = to;
  }
  return end < letters.length ? [...parts, "…"] : parts;
}

// A hit's time is already the archive's local time.
const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

/**
 * @param {Hit} hit
 * @param {string} query goes along, so that the results stay beside the page that a hit opens
 * @param {Fold} fold
 */
function hitRow(hit, query, fold) {
  const title = hit.kind === "texts" ? [hit.title] : excerpt(hit.title, hit.terms, fold);
  return element(
    "a",
    { className: "row", href: `${root}${hit.link}?q=${encodeURIComponent(query)}#${hit.anchor}` },
    element("b", { dir: "auto" }, ...title),
    element("time", {}, hit.time ? dates.format(hit.time * 1000) : ""),
    element("span", { dir: "auto" }, ...excerpt(hit.text, hit.terms, fold)),
  );
}

/**
 * Shows one kind of hits under a heading, some at a time, and tells how many it has shown at first.
 * @param {HTMLElement} section
 * @param {string} heading
 * @param {AsyncGenerator<Hit, void>} hits
 * @param {number} atFirst
 * @param {(hit: Hit) => HTMLElement} row
 */
async function showHits(section, heading, hits, atFirst, row) {
  let next = await hits.next();
  if (next.done) return { shown: 0, more: false };
  const more = element("button", { className: "button", type: "button", hidden: true }, "Show more");
  section.append(element("h2", {}, heading), more);
  /** @param {number} most */
  const show = async (most) => {
    let shown = 0;
    more.disabled = true;
    for (; !next.done && shown < most; shown++) {
      more.before(row(next.value));
      next = await hits.next();
    }
    more.hidden = Boolean(next.done);
    more.disabled = false;
    return { shown, more: !next.done };
  };
  more.onclick = () => show(ROWS_AT_ONCE).catch(showFailure);
  return show(atFirst);
}

/** @param {unknown} error */
function showFailure(error) {
  if (error instanceof Error && error.name !== "AbortError") byId("status").textContent = `The search is incomplete: ${error.message}`;
}

/** @type {Promise<Index> | undefined} */
let loadingIndex;
let lastSearch = new AbortController();

async function search() {
  lastSearch.abort();
  lastSearch = new AbortController();
  const { signal } = lastSearch;
  const query = input.value.trim();
  byId("found").hidden = query === "";
  byId("list").hidden = query !== "";
  document.body.classList.toggle("searching", query !== "");
  byId("results").replaceChildren();
  byId("status").textContent = "Searching…";
  if (query === "") return;

  loadingIndex ??= /** @type {Promise<Index>} */ (load("search/index.js"));
  const index = await loadingIndex;
  signal.throwIfAborted();
  const fold = foldWith(index.spellings);
  const [names, words] = [nameTermsOf(fold(query)), termsOf(fold(query))];
  const sections = [
    { kind: "conversations", heading: "Conversations", terms: names, atFirst: NAMES_AT_ONCE },
    { kind: "contacts", heading: "Contacts", terms: names, atFirst: NAMES_AT_ONCE },
    { kind: "calls", heading: "Other calls", terms: names, atFirst: NAMES_AT_ONCE },
    { kind: "texts", heading: "Messages and transcripts", terms: words, atFirst: ROWS_AT_ONCE },
  ];
  const counts = await Promise.all(sections.map(({ kind, heading, terms, atFirst }) => {
    const section = byId("results").appendChild(element("section", {}));
    return showHits(section, heading, find(index, kind, terms, signal), atFirst, (hit) => hitRow(hit, query, fold));
  }));
  signal.throwIfAborted();
  const total = counts.reduce((sum, { shown }) => sum + shown, 0);
  const found = total === 1 ? "1 result" : `${total || "No"} results`;
  byId("status").textContent = counts.some(({ more }) => more) ? `More than ${found}` : found;
  markCurrentHit();
}

function markCurrentHit() {
  for (const row of byId("results").querySelectorAll("a")) {
    row.ariaCurrent = row.href === location.href ? "true" : null;
    if (row.ariaCurrent) bringIntoView(row, byId("found"));
  }
}

/**
 * Scrolls a pane and nothing else: scrollIntoView would move the page away from its message.
 * @param {HTMLElement} row
 * @param {HTMLElement} pane
 */
function bringIntoView(row, pane) {
  const [inner, outer] = [row.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 2;
}

/**
 * The same row as templates/frame.html writes.
 * @param {Listed} listed
 */
function conversationRow({ link, title, date, preview, avatar }) {
  const outline = /** @type {HTMLTemplateElement} */ (byId("icons")).content.children[avatar.group ? 1 : 0];
  const face = avatar.photo ? element("img", { src: root + avatar.photo, alt: "" }) : (avatar.initials ?? outline.cloneNode(true));
  return element(
    "a",
    { className: "row", href: `${root}${link}#end`, ariaCurrent: link === document.body.dataset.current ? "page" : null },
    element("i", { className: `avatar colour${avatar.colour}`, ariaHidden: "true" }, face),
    element("b", { dir: "auto" }, title),
    element("time", {}, date),
    element("span", { dir: "auto" }, preview),
  );
}

/** Lists the conversations around the one that is open. */
async function fillList() {
  const all = /** @type {Listed[]} */ (await load("search/conversations.js"));
  const current = all.findIndex(({ link }) => link === document.body.dataset.current);
  const start = Math.max(0, current - ROWS_AT_ONCE / 2);
  const rows = all.slice(start, start + ROWS_AT_ONCE).map(conversationRow);
  byId("list").append(element("div", { className: "rows" }, ...rows));
  if (rows.length < all.length) byId("list").append(element("a", { className: "button", href: `${root}conversations.html` }, "All conversations"));
  if (current >= 0) bringIntoView(rows[current - start], byId("list"));
}

/**
 * A slash goes to the search, and the arrow keys move from there through the rows.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  /** @type {HTMLElement[]} */
  const stops = [input, .../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".pane:not([hidden]) .row"))];
  const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  let next;
  if (event.key === "/" && at !== 0) next = input;
  else if (event.key === "ArrowDown" && at >= 0) next = stops[at + 1];
  else if (event.key === "ArrowUp" && at > 0) next = stops[at - 1];
  if (next && !event.isComposing) {
    event.preventDefault();
    next.focus();
  }
}

let typing = 0;
input.disabled = false;
input.value = new URLSearchParams(location.search).get("q") ?? "";
input.addEventListener("input", () => {
  clearTimeout(typing);
  lastSearch.abort();
  byId("status").textContent = "Searching…";
  typing = setTimeout(() => search().catch(showFailure), TYPING_PAUSE_MS);
});
document.addEventListener("keydown", onKey);
// Going back brings the query into the box again, but not its results.
addEventListener("pageshow", ({ persisted }) => persisted || search().catch(showFailure));
addEventListener("hashchange", markCurrentHit);
if (!byId("list").hasChildNodes()) fillList().catch((error) => byId("list").append(element("p", { className: "hint" }, error.message)));
