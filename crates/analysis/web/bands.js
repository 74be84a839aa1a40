// Paints the ranks' states. A band is one rank's row, or one line of pixels for several ranks.
// Each pixel gets the true share of each class in its ranks and dates, so nothing flickers in or
// out with the zoom.

import { CLASSES, channels, colour } from "./dom.js";
import { within } from "./run.js";
import { LAYOUT } from "./view.js";

/** @import {Run, Span} from "./run.js" */
/** @import {View} from "./view.js" */

const KINDS = CLASSES.length;

/** @param {CanvasRenderingContext2D} context @param {Run} run @param {View} view */
export function paintBands(context, run, view) {
  const pixels = (/** @type {number} */ length) => Math.round(length * devicePixelRatio);
  const [width, height] = [pixels(view.width), pixels(view.height)];
  const painter = new Painter(width, height);
  const sampler = new Sampler(run, view, width);
  const bands = Math.min(view.rankCount, height);
  const mean = new Float32Array(width * KINDS);
  const gap = view.rowHeight >= 6 ? pixels(1) : 0;
  for (let band = 0; band < bands; band++) {
    const edge = (/** @type {number} */ whole, next = 0) =>
      Math.floor(((band + next) * whole) / bands);
    const [first, end] = [0, 1].map((next) => view.firstRank + edge(view.rankCount, next));
    const { shares, isDense } = sampler.sample(first, end);
    const weight = (end - first) / view.rankCount;
    for (let at = 0; at < mean.length; at++) mean[at] += shares[at] * weight;
    const [top, bottom] = [edge(height), edge(height, 1) - gap];
    if (isDense && view.rowHeight >= 12) painter.stack(shares, top, bottom);
    else painter.blend(shares, top, bottom);
    // A mean must not pass for what this very rank did.
    const isMean = (run.data.overview?.ranksPerRow ?? 1) > 1 && !isDetailed(run, view, first);
    if (isMean && view.rowHeight >= 2) painter.fade(top, bottom);
  }
  context.putImageData(painter.image, pixels(LAYOUT.left), pixels(LAYOUT.top));
  const strip = new Painter(width, pixels(LAYOUT.stripHeight));
  strip.stack(mean, 0, strip.image.height);
  context.putImageData(strip.image, pixels(LAYOUT.left), pixels(LAYOUT.strip));
}

/** Whether spans are drawn for this rank rather than the overview.
 * @param {Run} run @param {View} view @param {number} rank */
export function isDetailed(run, view, rank) {
  return !run.data.overview || (view.rowHeight >= 1 && run.spans.has(rank));
}

class Sampler {
  /** @param {Run} run @param {View} view @param {number} width */
  constructor(run, view, width) {
    this.run = run;
    this.view = view;
    this.width = width;
    this.shares = new Float32Array(width * KINDS);
    /** How the weight of the spans that cover a whole pixel changes from the pixel before. */
    this.changes = new Float32Array((width + 1) * KINDS);
    const dateAt = (/** @type {number} */ x) => view.start + ((x + 0.5) / width) * view.length;
    const cellWidth = run.data.overview?.width ?? view.duration;
    const [from, to] = run.data.spans.window.map((date) => this.pixelAt(date));
    /** The pixels within which spans are known. */
    this.known = [Math.max(Math.round(from), 0), Math.min(Math.round(to), width)];
    this.columns = Int32Array.from({ length: width }, (_, x) => dateAt(x) / cellWidth);
    this.columnsBeside = this.columns.map((column, x) =>
      x >= this.known[0] && x < this.known[1] ? -1 : column,
    );
  }

  /** @param {number} date */
  pixelAt(date) {
    return ((date - this.view.start) / this.view.length) * this.width;
  }

  /** The shares of a band, and whether its spans are too many to tell apart.
   * @param {number} first @param {number} end */
  sample(first, end) {
    const { run, view, shares, changes } = this;
    const grid = run.data.overview;
    const hasSpans = isDetailed(run, view, first);
    let spans = 0;
    shares.fill(0);
    if (hasSpans) {
      changes.fill(0);
      for (let rank = first; rank < end; rank++) {
        const shown = within(run.spans.get(rank) ?? [], view);
        for (const span of shown) this.addSpan(span, 1 / (end - first));
        spans += shown.length;
      }
      for (let at = 0; at < shares.length; at++) {
        shares[at] += changes[at];
        changes[at + KINDS] += changes[at];
      }
    }
    if (grid) {
      const [top, bottom] = [first, end - 1].map((rank) => Math.floor(rank / grid.ranksPerRow));
      const columns = hasSpans ? this.columnsBeside : this.columns;
      for (let row = top; row <= bottom; row++) {
        run.addOverview(grid, row, columns, 1 / (bottom - top + 1), shares);
      }
    }
    const isPartlyKnown = this.known[0] > 0 || this.known[1] < this.width;
    return { shares, isDense: !hasSpans || isPartlyKnown || spans > view.width / 2 };
  }

  /** @param {Span} span @param {number} weight */
  addSpan({ start, end, kind }, weight) {
    const left = Math.max(this.pixelAt(start), this.known[0]);
    const right = Math.min(this.pixelAt(end), this.known[1]);
    if (right <= left) return;
    const [first, last] = [Math.floor(left), Math.ceil(right) - 1];
    if (first === last) {
      this.shares[first * KINDS + kind] += weight * (right - left);
      return;
    }
    this.shares[first * KINDS + kind] += weight * (first + 1 - left);
    this.shares[last * KINDS + kind] += weight * (right - last);
    this.changes[(first + 1) * KINDS + kind] += weight;
    this.changes[last * KINDS + kind] -= weight;
  }
}

class Painter {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.image = new ImageData(width, height);
    this.colours = CLASSES.map((name) => channels(colour(name)));
  }

  /** Mixes the colours. What no class covers stays transparent.
   * @param {Float32Array} shares @param {number} top @param {number} bottom */
  blend(shares, top, bottom) {
    const { data, width } = this.image;
    for (let x = 0; x < width; x++) {
      let total = 0;
      for (let kind = 0; kind < KINDS; kind++) total += shares[x * KINDS + kind];
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let kind = 0; kind < KINDS; kind++) {
          sum += shares[x * KINDS + kind] * this.colours[kind][channel];
        }
        data[(top * width + x) * 4 + channel] = sum / total;
      }
      data[(top * width + x) * 4 + 3] = 255 * total;
    }
    for (let y = top + 1; y < bottom; y++) {
      data.copyWithin(y * width * 4, top * width * 4, (top + 1) * width * 4);
    }
  }

  /** @param {number} top @param {number} bottom */
  fade(top, bottom) {
    const { data, width } = this.image;
    for (let at = top * width; at < bottom * width; at++) data[4 * at + 3] *= 0.5;
  }

  /** Piles the classes up, each as high as its share.
   * @param {Float32Array} shares @param {number} top @param {number} bottom */
  stack(shares, top, bottom) {
    const { data, width } = this.image;
    for (let x = 0; x < width; x++) {
      let [y, total] = [bottom - 1, 0];
      for (let kind = 0; kind < KINDS; kind++) {
        total += shares[x * KINDS + kind];
        const [red, green, blue] = this.colours[kind];
        for (
          const until = Math.max(top, Math.round(bottom - total * (bottom - top)));
          y >= until;
          y--
        ) {
          const at = (y * width + x) * 4;
          data[at] = red;
          data[at + 1] = green;
          data[at + 2] = blue;
          data[at + 3] = 255;
        }
      }
    }
  }
}
