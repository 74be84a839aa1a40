// The timeline: its controls, and the order in which it is drawn.

import { paintBands } from "./bands.js";
import { explainOnHover, find, freshContext, keepDrawn } from "./dom.js";
import { counted, date, rankRange, seconds } from "./format.js";
import {
  describePoint,
  drawAxes,
  drawFlights,
  drawLabels,
  drawOutline,
  drawPath,
  flightsInView,
  legible,
} from "./overlays.js";
import { within } from "./run.js";
import { LAYOUT, View } from "./view.js";

/** @import {Drawings, Flight, Grid, Leg, Line, Packed, Run} from "./run.js" */

const RANKS_AROUND = 16;
/** A wheel that has just scrolled the page goes on scrolling it, for so many milliseconds. */
const SCROLL_PAUSE = 400;

export class Timeline {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.view = new View(run.data);
    this.canvas = find("timeline", HTMLCanvasElement);
    /** @type {{flights: Flight[], legs: Leg[]}} */
    this.drawn = { flights: [], legs: [] };
    this.isStale = false;
    /** The burst that was last asked for. @type {Line | undefined} */
    this.revealed = undefined;
    const { ranks } = run.data;
    this.canvas.style.height = `${LAYOUT.top + Math.min(ranks > 64 ? 512 : 400, ranks * 36)}px`;
    find("aggregation", HTMLElement).textContent = aggregation(run.data);
    keepDrawn(this.canvas, () => this.draw());
    explainOnHover(this.canvas, (x, y) => describePoint(run, this.view, this.drawn, x, y));
    this.listenToButtons();
    this.listenToWheel();
    this.listenToDrags();
    this.listenToKeys();
  }

  /** Brings some of a rank's time into view.
   * @param {number} rank @param {number} start @param {number} duration */
  reveal(rank, start, duration) {
    this.view.showTime(start - duration / 2, 2 * duration);
    this.view.showRanks(rank - RANKS_AROUND / 2, RANKS_AROUND);
    this.revealed = { start, end: start + duration, from: rank, to: rank };
    this.canvas.scrollIntoView({ block: "nearest" });
    this.redraw();
  }

  redraw() {
    if (!this.isStale) requestAnimationFrame(() => this.draw());
    this.isStale = true;
  }

  draw() {
    const { run, view, canvas } = this;
    this.isStale = false;
    view.width = Math.max(1, canvas.clientWidth - LAYOUT.left);
    view.height = Math.max(1, canvas.clientHeight - LAYOUT.top);
    const isOn = (/** @type {string} */ id) => find(id, HTMLInputElement).checked;
    const flights = isOn("show-messages") ? flightsInView(run, view) : [];
    this.drawn = {
      flights: legible(flights, view),
      legs: isOn("show-path") ? within(run.path, view) : [],
    };
    const context = freshContext(canvas);
    paintBands(context, run, view);
    drawAxes(context, view);
    context.rect(LAYOUT.left, LAYOUT.top, view.width, view.height);
    context.clip();
    drawFlights(context, this.drawn.flights, view);
    drawPath(context, this.drawn.legs, view);
    drawLabels(context, run, view);
    if (this.revealed) drawOutline(context, this.revealed, view);
    const ranks = rankRange(view.firstRank, view.firstRank + view.rankCount);
    const hidden =
      flights.length > this.drawn.flights.length ? " Zoom in to see more messages." : "";
    const from = date(view.start, view.length / 100);
    find("view", HTMLElement).textContent =
      `Showing ${seconds(view.length)} from ${from}, ${ranks}.${hidden}`;
  }

  showAll() {
    this.view.showTime(0, this.view.duration);
    this.view.showRanks(0, this.view.ranks);
  }

  showDetail() {
    const { spans, flights, ranks } = this.run.data;
    const { window: dates, ranks: blocks } = flights.ranks?.length ? flights : spans;
    const [first, end] = blocks?.[0] ?? [0, ranks];
    this.view.showTime(dates[0], dates[1] - dates[0]);
    this.view.showRanks(first, end - first);
  }

  listenToButtons() {
    /** @type {Record<string, () => void>} */
    const actions = {
      "zoom-in": () => this.view.zoom(0.5),
      "zoom-out": () => this.view.zoom(2),
      "zoom-detail": () => this.showDetail(),
      "zoom-reset": () => this.showAll(),
      "show-path": () => {},
      "show-messages": () => {},
    };
    for (const [id, action] of Object.entries(actions)) {
      find(id, HTMLElement).addEventListener("click", () => {
        action();
        this.redraw();
      });
    }
    const { spans, flights } = this.run.data;
    find("zoom-detail", HTMLElement).hidden = !spans.ranks && !flights.ranks;
    this.canvas.addEventListener("dblclick", () => find("zoom-reset", HTMLElement).click());
  }

  listenToWheel() {
    const { view } = this;
    let scrolledAt = -SCROLL_PAUSE;
    addEventListener("scroll", (event) => {
      scrolledAt = event.timeStamp;
    });
    const turn = (/** @type {WheelEvent} */ event) => {
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      const isWhole = view.length >= view.duration && view.rankCount === view.ranks;
      if (event.timeStamp - scrolledAt < SCROLL_PAUSE || (isWhole && event.deltaY > 0)) return;
      event.preventDefault();
      if (isSideways) view.showTime(view.dateAt(LAYOUT.left + event.deltaX * unit), view.length);
      else view.zoom(2 ** ((event.deltaY * unit) / 250), event.offsetX, event.offsetY);
      this.redraw();
    };
    this.canvas.addEventListener("wheel", turn, { passive: false });
  }

  listenToDrags() {
    const { view, canvas } = this;
    const box = find("selection", HTMLElement);
    /** @type {{x: number, y: number, date: number, rank: number, moves: boolean} | undefined} */
    let grip;
    /** A flat box takes in all the ranks in view. @param {PointerEvent} event */
    const corners = ({ offsetX, offsetY }, { x, y } = { x: 0, y: 0 }) => {
      const isFlat = Math.abs(offsetY - y) < 12;
      const [top, bottom] = [LAYOUT.top, LAYOUT.top + view.height];
      return [
        Math.max(Math.min(x, offsetX), LAYOUT.left),
        isFlat ? top : Math.max(Math.min(y, offsetY), top),
        Math.min(Math.max(x, offsetX), canvas.clientWidth),
        isFlat ? bottom : Math.min(Math.max(y, offsetY), bottom),
      ];
    };
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      const { offsetX: x, offsetY: y, shiftKey: moves } = event;
      grip = { x, y, date: view.dateAt(x), rank: view.rankAt(y), moves };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (grip?.moves) {
        view.showTime(view.start + grip.date - view.dateAt(event.offsetX), view.length);
        view.showRanks(view.firstRank + grip.rank - view.rankAt(event.offsetY), view.rankCount);
        this.redraw();
      } else if (grip) {
        const [left, top, right, bottom] = corners(event, grip);
        box.hidden = right - left < 4;
        box.style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
      }
    });
    canvas.addEventListener("pointerup", (event) => {
      if (box.hidden) return;
      const [left, top, right, bottom] = corners(event, grip);
      const first = Math.floor(view.rankAt(top) + 1e-6);
      view.showTime(view.dateAt(left), view.dateAt(right) - view.dateAt(left));
      view.showRanks(first, Math.ceil(view.rankAt(bottom) - 1e-6) - first);
      this.redraw();
    });
    canvas.addEventListener("lostpointercapture", () => {
      grip = undefined;
      box.hidden = true;
    });
  }

  listenToKeys() {
    const { view } = this;
    const step = () => Math.ceil(view.rankCount / 4);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => view.showTime(view.start - view.length / 5, view.length),
      ArrowRight: () => view.showTime(view.start + view.length / 5, view.length),
      ArrowUp: () => view.showRanks(view.firstRank - step(), view.rankCount),
      ArrowDown: () => view.showRanks(view.firstRank + step(), view.rankCount),
      "+": () => view.zoom(0.5),
      "-": () => view.zoom(2),
      Escape: () => this.showAll(),
    };
    this.canvas.addEventListener("keydown", (event) => {
      const action = actions[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
      this.redraw();
    });
  }
}

/** Says what was left out to keep the page small. @param {Drawings} data */
function aggregation({ overview, spans, flights, duration, isPathThinned }) {
  /** @param {string} what @param {Packed} log */
  const kept = (what, { ranks, window: [start, end] }) => {
    if (!ranks?.length) return ranks && `Single ${what} are too many to keep.`;
    const blocks = ranks.map(([first, next]) => `${first}–${next - 1}`).join(", ");
    const [from, to] = [start, end].map((edge) => date(edge, (end - start) / 100));
    const dates = start > 0 || end < duration ? `, from ${from} to ${to}` : "";
    return `Single ${what} are kept for ranks ${blocks}${dates}.`;
  };
  const cell = (/** @type {Grid} */ { ranksPerRow, width }) =>
    `Elsewhere, a cell is the mean of ${counted(ranksPerRow, "rank")} over ${seconds(width)}.`;
  const notes = [
    kept("calls", spans),
    overview && cell(overview),
    kept("messages", flights),
    isPathThinned && "Short legs of the critical path are merged.",
  ].filter(Boolean);
  return notes.length > 0
    ? `This run is aggregated to keep the page small. ${notes.join(" ")}`
    : "";
}
