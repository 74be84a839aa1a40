// What the timeline draws over its bands, and what it says of the thing under the pointer.

import { isDetailed } from "./bands.js";
import { CLASSES, colour } from "./dom.js";
import { bytes, date, percent, rankRange, seconds, ticks } from "./format.js";
import { firstAfter, within } from "./run.js";
import { LAYOUT } from "./view.js";

/** @import {Flight, Leg, Line, Run, Span} from "./run.js" */
/** @import {View} from "./view.js" */

/** How near a line the pointer must be, in pixels. */
const REACH = 4;
const FEW_FLIGHTS = 80;
const MOST_FLIGHTS = 400;

/** @param {CanvasRenderingContext2D} context @param {View} view */
export function drawAxes(context, view) {
  context.fillStyle = colour("muted");
  const room = 40 + 7 * date(view.end, view.length / 10).length;
  const { step, values } = ticks(view.start, view.end, (view.length * room) / view.width);
  for (const value of values) {
    const [x, text] = [Math.round(view.x(value)), date(value, step, view.end)];
    const half = context.measureText(text).width / 2;
    context.fillRect(x, LAYOUT.strip - 5, 1, 4);
    if (x + half <= LAYOUT.left + view.width) context.fillText(text, x - half, 8);
  }
  context.textAlign = "right";
  context.fillText("all", LAYOUT.left - 6, LAYOUT.strip + LAYOUT.stripHeight / 2);
  const last = view.firstRank + view.rankCount - 1;
  const rough = view.rowHeight >= 13 ? 1 : 24 / view.rowHeight;
  for (const rank of ticks(view.firstRank, last, rough).values) {
    const y = Math.min(Math.max(view.y(rank), LAYOUT.top + 5), LAYOUT.top + view.height - 6);
    context.fillText(String(rank), LAYOUT.left - 6, y);
  }
  context.textAlign = "left";
}

/** Names the calls that have room for it, but not again under the same name.
 * @param {CanvasRenderingContext2D} context @param {Run} run @param {View} view */
export function drawLabels(context, run, view) {
  context.fillStyle = colour("ink");
  context.font = context.font.replace("12px", "11px");
  /** @type {Span[]} */
  let above = [];
  for (let rank = view.firstRank; view.rowHeight >= 15 && view.holds(rank); rank++) {
    above = within(run.spans.get(rank) ?? [], view).filter((span) => {
      const left = Math.max(view.x(span.start), LAYOUT.left) + 4;
      const room = Math.min(view.x(span.end), LAYOUT.left + view.width) - left - 4;
      if (isOutsideMpi(span) || room < 50) return false;
      const isAlike = (/** @type {Span} */ { place, start, end }) =>
        place === span.place && start < span.end && end > span.start;
      if (above.some(isAlike)) return true;
      const fits = (/** @type {string} */ text) => context.measureText(text).width < room;
      const text = [span.place, span.place.split(" ")[0]].find(fits);
      if (text) context.fillText(text, left, view.y(rank));
      return text;
    });
  }
}

/** @param {Span} span */
const isOutsideMpi = ({ label }) => label === "compute" || label === "sleeping";

/** @param {Run} run @param {View} view */
export function flightsInView(run, view) {
  return run.flights
    .slice(firstAfter(run.flights, view.start))
    .filter(({ start, from, to }) => start < view.end && (view.holds(from) || view.holds(to)));
}

/** Those that can be drawn without hiding the rows: of many, only those that take visible time.
 * @param {Flight[]} flights @param {View} view */
export function legible(flights, view) {
  if (flights.length <= FEW_FLIGHTS) return flights;
  const long = flights.filter(({ start, end }) => view.x(end) - view.x(start) >= 2);
  return long.length <= MOST_FLIGHTS && view.rowHeight >= 2 ? long : [];
}

/** Its two ends, cut to the view: browsers misplace lines that end millions of pixels away.
 * @param {Line} line @param {View} view */
function endsOf({ start, end, from, to }, view) {
  const rankAt = (/** @type {number} */ at) => from + ((to - from) * (at - start)) / (end - start);
  const [left, right] = [Math.max(start, view.start), Math.min(end, view.end)];
  const [first, last] = end > start ? [rankAt(left), rankAt(right)] : [from, to];
  return [view.x(left), view.y(first), view.x(right), view.y(last)];
}

/** @param {CanvasRenderingContext2D} context @param {Flight[]} flights @param {View} view */
export function drawFlights(context, flights, view) {
  const [lines, heads] = [new Path2D(), new Path2D()];
  for (const flight of flights) {
    const [x0, y0, x1, y1] = endsOf(flight, view);
    lines.moveTo(x0, y0);
    lines.lineTo(x1, y1);
    if (flight.end <= view.end) {
      heads.moveTo(x1, y1);
      heads.arc(x1, y1, 2, 0, 2 * Math.PI);
    }
  }
  context.strokeStyle = context.fillStyle = `${colour("ink")}88`;
  context.lineWidth = 1;
  context.stroke(lines);
  context.fill(heads);
}

/** @param {CanvasRenderingContext2D} context @param {Leg[]} legs @param {View} view */
export function drawPath(context, legs, view) {
  const [stays, moves] = [new Path2D(), new Path2D()];
  let [lastY, travel] = [Number.NaN, 0];
  for (const leg of legs) {
    const [x0, y0, x1, y1] = endsOf(leg, view);
    // The path also changes rank without a message, as to a receiver that comes late.
    if (Math.abs(y0 - lastY) > 0) {
      moves.moveTo(x0, lastY);
      moves.lineTo(x0, y0);
    }
    const piece = leg.from === leg.to ? stays : moves;
    piece.moveTo(x0, y0);
    piece.lineTo(x1, y1);
    travel += Math.min(Math.abs(y1 - y0) + (Math.abs(y0 - lastY) || 0), view.height);
    lastY = y1;
  }
  // The more it jumps about, the fainter its jumps, or they would hide the rows.
  const clutter = travel / (view.width * view.height);
  context.lineCap = "round";
  context.strokeStyle = colour("ink");
  context.globalAlpha = Math.min(1, Math.max(0.08, 0.03 / clutter));
  context.lineWidth = clutter < 0.01 ? 2 : 1;
  context.stroke(moves);
  context.globalAlpha = 1;
  context.lineWidth = 3;
  context.stroke(stays);
}

/** @param {CanvasRenderingContext2D} context @param {Line} burst @param {View} view */
export function drawOutline(context, burst, view) {
  const [left, y, right] = endsOf(burst, view);
  const height = Math.max(view.rowHeight, 4);
  context.strokeStyle = colour("accent");
  context.lineWidth = 2;
  if (right >= left) context.strokeRect(left, y - height / 2, right - left, height);
}

/** @template {Line} T @param {T[]} lines @param {View} view @param {number} x @param {number} y */
function nearest(lines, view, x, y) {
  /** @type {T | undefined} */
  let found;
  let least = REACH;
  for (const line of lines) {
    const [x0, y0, x1, y1] = endsOf(line, view);
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = Math.min(1, Math.max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)));
    const distance = Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
    if (distance < least) [found, least] = [line, distance];
  }
  return found;
}

/** @param {{start: number, end: number}} interval */
const when = ({ start, end }) =>
  `${seconds(end - start)}, from ${date(start, Math.min(start, end - start) / 100)}`;

/** @param {[string, number][]} parts @param {number} least */
const listed = (parts, least) =>
  parts
    .filter(([, time]) => time > least)
    .map(([name, time]) => `${name} ${seconds(time)}`)
    .join(", ");

/** @param {Flight} flight @param {number} tick */
function describeFlight(flight, tick) {
  const { start, end, from, to, size, tag, held, latency, bandwidth } = flight;
  const purpose = ["inside a collective or a synchronisation", "one-sided"][-1 - tag];
  /** @type {[string, number][]} */
  const parts = [
    ["latency", latency],
    ["bandwidth", bandwidth],
    ["contention", end - start - latency - bandwidth],
  ];
  return [
    `Message from rank ${from} to rank ${to}`,
    `${bytes(size)}, ${purpose ?? `tag ${tag}`}`,
    when(flight),
    listed(parts, 2.5 * tick),
    ...(held > 0 ? [`left ${seconds(held)} after it was sent, once its receive was posted`] : []),
  ];
}

/** @param {Leg} leg */
function describeLeg(leg) {
  const where =
    leg.from === leg.to ? `on rank ${leg.to}` : `from rank ${leg.from} to rank ${leg.to}`;
  return [`Critical path, ${where}`, `until or in ${leg.place}`, when(leg), listed(leg.parts, 0)];
}

/** @param {Span} span @param {number} rank */
function describeSpan(span, rank) {
  return [
    `Rank ${rank}: ${span.label}`,
    `${isOutsideMpi(span) ? "before" : "in"} ${span.place}`,
    when(span),
    ...(span.peer === rank ? [] : [`until rank ${span.peer} is ready`]),
  ];
}

/**
 * @param {Run} run @param {View} view @param {{flights: Flight[], legs: Leg[]}} drawn
 * @param {number} x @param {number} y
 */
export function describePoint(run, view, { flights, legs }, x, y) {
  const [rank, at] = [Math.floor(view.rankAt(y)), view.dateAt(x)];
  if (x < LAYOUT.left || !view.holds(rank)) return [];
  const flight = nearest(flights, view, x, y);
  if (flight) return describeFlight(flight, run.data.tick);
  const leg = nearest(legs, view, x, y);
  if (leg) return describeLeg(leg);
  const { overview, spans, ranks } = run.data;
  const isKnown = isDetailed(run, view, rank) && at >= spans.window[0] && at <= spans.window[1];
  if (isKnown || !overview) {
    const [span] = within(run.spans.get(rank) ?? [], { start: at, end: at });
    return span ? describeSpan(span, rank) : [`Rank ${rank} has finished`];
  }
  const { shares, first, start } = run.cell(overview, rank, at);
  const classes = CLASSES.map((name, kind) => `${percent(shares[kind])} ${name}`);
  return [
    `Mean of ${rankRange(first, Math.min(first + overview.ranksPerRow, ranks))}`,
    when({ start, end: start + overview.width }),
    classes.filter((_, kind) => shares[kind] > 0).join(", ") || "finished",
  ];
}
