// Sortable tables, from what `src/page/tables.rs` writes. Only the rows in sight are built.

import { CLASSES, colour, find, make } from "./dom.js";
import { bytes, count, percent, seconds, sizeClass } from "./format.js";

/**
 * @typedef {string | number | number[] | null} Value
 * @typedef {{columns: [string, string][], rows: Value[][], note: string}} TableData
 * @typedef {(rank: number, start: number, duration: number) => void} Reveal
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} isFigure
 * @property {(row: Value[]) => string | number} key
 * @property {(row: Value[]) => HTMLTableCellElement} cell
 */

const FIRST_ROWS = 10;

/** @type {Record<string, (value: number) => string>} */
const FORMATS = {
  rank: String,
  size: sizeClass,
  count,
  seconds,
  bytes,
  bandwidth: (value) => `${bytes(value)}/s`,
  share: percent,
};

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {string} title @param {string} unit @param {(row: Value[]) => number} key @returns {Column} */
function figureColumn(title, unit, key) {
  const isName = unit === "rank" || unit === "size";
  /** @param {Value[]} row */
  const cell = (row) => {
    if (key(row) === 0 && !isName) return make("td", "figure nothing", "–");
    const made = make("td", `figure ${unit}`, FORMATS[unit](key(row)));
    if (unit === "share") made.style.setProperty("--share", `${100 * key(row)}%`);
    return made;
  };
  return { title, isFigure: true, key, cell };
}

/** A stacked bar, and then a column for each class.
 * @param {string} title @param {(row: Value[]) => number[]} times @param {Value[][]} rows */
function splitColumns(title, times, rows) {
  const key = (/** @type {Value[]} */ row) => sum(times(row));
  const longest = rows.reduce((most, row) => Math.max(most, key(row)), Number.MIN_VALUE);
  /** @param {Value[]} row */
  const cell = (row) => {
    const pieces = times(row).map((time, kind) => {
      const piece = make("i", "");
      piece.style.cssText = `color:var(--${CLASSES[kind]});width:${(100 * time) / longest}%`;
      return piece;
    });
    const made = make("td", "", make("div", "stack", ...pieces));
    made.style.width = "22%";
    return made;
  };
  const classes = CLASSES.map((name, kind) =>
    figureColumn(name[0].toUpperCase() + name.slice(1), "seconds", (row) => times(row)[kind]),
  );
  return [{ title, isFigure: false, key, cell }, ...classes];
}

/** @param {number[]} percentages */
function sparkline(percentages) {
  const canvas = make("canvas", "");
  [canvas.width, canvas.height] = [percentages.length, 50];
  canvas.title = `at most ${Math.max(...percentages)}%`;
  const context = canvas.getContext("2d");
  if (context) {
    context.fillStyle = `${colour("other")}33`;
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.fillStyle = colour("contention");
    percentages.forEach((use, x) => {
      context.fillRect(x, canvas.height - use / 2, 1, use / 2);
    });
  }
  return canvas;
}

/** @param {TableData} table @param {Reveal} reveal @returns {Column[]} */
function columnsOf({ columns, rows }, reveal) {
  return columns.flatMap(([title, unit], at) => {
    const list = (/** @type {Value[]} */ row) => (Array.isArray(row[at]) ? row[at] : []);
    const text = (/** @type {Value[]} */ row) => String(row[at] ?? "");
    /** @param {Value[]} row */
    const burst = (row) => {
      const [rank, start, duration] = list(row);
      const button = make(
        "button",
        "link",
        row[at] ? `${seconds(duration)} at ${seconds(start)}` : "",
      );
      button.title = "Show it in the timeline";
      button.addEventListener("click", () => reveal(rank, start, duration));
      return make("td", "figure", button);
    };
    /** @type {Record<string, Omit<Column, "title"> | undefined>} */
    const special = {
      text: { isFigure: false, key: text, cell: (row) => make("td", "text", text(row)) },
      burst: { isFigure: true, key: (row) => list(row)[2] ?? 0, cell: burst },
      history: {
        isFigure: false,
        key: (row) => Math.max(...list(row)),
        cell: (row) => make("td", "history", sparkline(list(row))),
      },
    };
    if (unit === "split") return splitColumns(title, list, rows);
    const column = special[unit];
    return column ? { title, ...column } : figureColumn(title, unit, (row) => Number(row[at]));
  });
}

/** @param {string} id @param {TableData} table @param {Reveal} reveal */
export function showTable(id, table, reveal) {
  const { rows, note } = table;
  const columns = columnsOf(table, reveal);
  const [body, more] = [make("tbody", ""), make("button", "link")];
  let shown = rows.length <= 2 * FIRST_ROWS ? rows.length : FIRST_ROWS;
  const fill = () => {
    const line = (/** @type {Value[]} */ row) =>
      make("tr", "", ...columns.map(({ cell }) => cell(row)));
    body.replaceChildren(...rows.slice(0, shown).map(line));
    more.textContent = shown < rows.length ? `Show more of ${count(rows.length)}` : "";
  };
  more.addEventListener("click", () => {
    shown += Math.min(4 * shown, 500);
    fill();
  });

  const natural = new Intl.Collator("en", { numeric: true });
  const headings = columns.map(({ title, isFigure, key }) => {
    const heading = make("th", isFigure ? "figure" : "", make("button", "", title));
    heading.addEventListener("click", () => {
      const isText = typeof key(rows[0]) === "string";
      const rises = heading.ariaSort ? heading.ariaSort === "descending" : isText;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rises ? "ascending" : "descending";
      rows.sort((one, other) => {
        const [a, b] = rises ? [key(one), key(other)] : [key(other), key(one)];
        return isText ? natural.compare(String(a), String(b)) : Number(a) - Number(b);
      });
      fill();
    });
    return heading;
  });
  fill();
  const whole = make("table", "", make("thead", "", make("tr", "", ...headings)), body);
  const remark = make("span", "note", note);
  find(id, HTMLElement).append(...(rows.length > 0 ? [whole, more] : []), remark);
}
