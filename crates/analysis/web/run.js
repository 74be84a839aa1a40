// Unpacks what `src/page/drawings.rs` packs. Times become seconds.

import { CLASSES } from "./dom.js";

/**
 * @typedef {{numbers: number[], ranks: [number, number][] | null, window: number[]}} Packed
 * @typedef {{ranksPerRow: number, width: number, shares: string}} Grid
 * @typedef {{side: number, ranksPerCell: number, numbers: number[]}} Matrix
 * @typedef {object} Drawings
 * @property {number} ranks
 * @property {number} duration
 * @property {number} tick
 * @property {[string, number][]} states
 * @property {string[]} parts
 * @property {string[]} places
 * @property {Packed} spans
 * @property {Packed} flights
 * @property {number[]} path
 * @property {boolean} isPathThinned
 * @property {Grid | null} overview
 * @property {Matrix} matrix
 *
 * @typedef {{start: number, end: number}} Interval
 * @typedef {Interval & {from: number, to: number}} Line
 * @typedef {Interval & {label: string, kind: number, place: string, peer: number}} Span
 * @typedef {Line & {held: number, latency: number, bandwidth: number, size: number, tag: number}} Flight
 * @typedef {Line & {place: string, parts: [string, number][]}} Leg
 */

const NO_SHARE = "]".charCodeAt(0);
const SHARE_STEPS = 32;

/** @param {number[]} numbers @param {number} width */
export function* records(numbers, width) {
  for (let at = 0; at < numbers.length; at += width) yield numbers.slice(at, at + width);
}

/** Where the intervals that end after `date` begin. @param {Interval[]} sorted @param {number} date */
export function firstAfter(sorted, date) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle].end > date) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @template {Interval} T @param {T[]} sorted @param {Interval} interval */
export function within(sorted, { start, end }) {
  return sorted.slice(firstAfter(sorted, start), firstAfter(sorted, end) + 1);
}

export class Run {
  /** @param {Drawings} data */
  constructor(data) {
    this.data = data;
    /** By rank, for the ranks whose spans are known. */
    this.spans = readSpans(data);
    this.flights = readFlights(data);
    this.path = readPath(data);
  }

  /** The share of each class in the overview's cell, and that cell's ranks and dates.
   * @param {Grid} grid @param {number} rank @param {number} date */
  cell({ ranksPerRow, width, shares }, rank, date) {
    const rows = Math.ceil(this.data.ranks / ranksPerRow);
    const columns = shares.length / rows / CLASSES.length;
    const row = Math.floor(rank / ranksPerRow);
    const column = Math.min(Math.floor(date / width), columns - 1);
    const at = (column * rows + row) * CLASSES.length;
    return {
      shares: CLASSES.map((_, kind) => (shares.charCodeAt(at + kind) - NO_SHARE) / SHARE_STEPS),
      first: row * ranksPerRow,
      start: column * width,
    };
  }

  /** Adds `weight` times a row of the overview, at each of `columns`, to `sums`.
   * @param {Grid} grid @param {number} row @param {Int32Array} columns -1 where it is not wanted.
   * @param {number} weight @param {Float32Array} sums */
  addOverview({ ranksPerRow, shares }, row, columns, weight, sums) {
    const rows = Math.ceil(this.data.ranks / ranksPerRow);
    const last = shares.length / rows / CLASSES.length - 1;
    for (let x = 0; x < columns.length; x++) {
      const at = (Math.min(columns[x], last) * rows + row) * CLASSES.length;
      for (let kind = 0; at >= 0 && kind < CLASSES.length; kind++) {
        const share = (shares.charCodeAt(at + kind) - NO_SHARE) / SHARE_STEPS;
        sums[x * CLASSES.length + kind] += weight * share;
      }
    }
  }
}

/** @param {Drawings} data */
function readSpans({ spans, states, places, tick }) {
  /** @type {Map<number, Span[]>} */
  const byRank = new Map();
  /** @type {Map<number, number>} */
  const ends = new Map();
  for (const [rank, gap, length, state, place, offset] of records(spans.numbers, 6)) {
    const start = (ends.get(rank) ?? 0) + gap;
    ends.set(rank, start + length);
    if (!byRank.has(rank)) byRank.set(rank, []);
    byRank.get(rank)?.push({
      start: start * tick,
      end: (start + length) * tick,
      label: states[state][0],
      kind: states[state][1],
      place: places[place],
      peer: rank + offset,
    });
  }
  return byRank;
}

/** In the order of their arrival. @param {Drawings} data @returns {Flight[]} */
function readFlights({ flights, tick }) {
  let end = 0;
  return Array.from(records(flights.numbers, 9), (record) => {
    const [held, latency, bandwidth] = record.slice(2, 5).map((ticks) => ticks * tick);
    const [gap, length, , , , from, to, size, tag] = record;
    end += gap;
    const start = (end - length) * tick;
    return { start, end: end * tick, from, to, held, latency, bandwidth, size, tag };
  });
}

/** @param {Drawings} data @returns {Leg[]} */
function readPath({ path, parts, places, tick }) {
  let end = 0;
  return Array.from(
    records(path, 5 + parts.length),
    ([length, rank, from, to, place, ...times]) => {
      end += length;
      // Only a leg that is all latency, bandwidth and contention leaves its rank's row.
      const isFlight = times.every((time, part) => time === 0 || (part >= 1 && part <= 3));
      return {
        start: (end - length) * tick,
        end: end * tick,
        from: isFlight ? from : rank,
        to: isFlight ? to : rank,
        place: places[place],
        parts: times.map((time, part) => [parts[part], time * tick]),
      };
    },
  );
}
