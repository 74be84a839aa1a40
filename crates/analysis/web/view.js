// The part of the run that the timeline shows, and where it lies on the canvas.

/** The canvas holds the time axis, a strip for the mean of the ranks in view, and their rows. */
export const LAYOUT = { left: 48, strip: 22, stripHeight: 30, top: 58 };

export class View {
  /** @param {{ranks: number, duration: number, tick: number}} run */
  constructor({ ranks, duration, tick }) {
    this.ranks = ranks;
    this.duration = duration || tick;
    this.shortest = Math.min(this.duration, Math.max(20 * tick, duration * 1e-12));
    this.start = 0;
    this.end = this.duration;
    this.firstRank = 0;
    this.rankCount = ranks;
    /** Of the rows, in CSS pixels. */
    this.width = 1;
    this.height = 1;
  }

  get length() {
    return this.end - this.start;
  }

  get rowHeight() {
    return this.height / this.rankCount;
  }

  /** @param {number} date */
  x(date) {
    return LAYOUT.left + ((date - this.start) / this.length) * this.width;
  }

  /** Of the middle of a rank's row. @param {number} rank */
  y(rank) {
    return LAYOUT.top + (rank - this.firstRank + 0.5) * this.rowHeight;
  }

  /** @param {number} x */
  dateAt(x) {
    return this.start + ((x - LAYOUT.left) / this.width) * this.length;
  }

  /** With a fraction. @param {number} y */
  rankAt(y) {
    return this.firstRank + (y - LAYOUT.top) / this.rowHeight;
  }

  /** @param {number} rank */
  holds(rank) {
    return rank >= this.firstRank && rank < this.firstRank + this.rankCount;
  }

  /** @param {number} start @param {number} length */
  showTime(start, length) {
    const kept = Math.min(Math.max(length, this.shortest), this.duration);
    this.start = Math.min(Math.max(start + (length - kept) / 2, 0), this.duration - kept);
    this.end = this.start + kept;
  }

  /** @param {number} first @param {number} count */
  showRanks(first, count) {
    this.rankCount = Math.min(Math.max(Math.round(count), 1), this.ranks);
    this.firstRank = Math.min(Math.max(Math.round(first), 0), this.ranks - this.rankCount);
  }

  /**
   * Keeps the point at (`x`, `y`) in place. Ranks follow only until their rows are easy to read.
   * @param {number} factor Above 1 shows more.
   */
  zoom(factor, x = LAYOUT.left + this.width / 2, y = LAYOUT.top + this.height / 2) {
    const [date, rank] = [this.dateAt(x), this.rankAt(y)];
    const length = Math.max(this.length * factor, this.shortest);
    this.showTime(date - ((date - this.start) * length) / this.length, length);
    const readable = Math.min(this.rankCount, this.height / 16);
    const followed = Math.max(this.rankCount * factor, (this.ranks * length) / this.duration);
    const isDeep = factor > 1 && (this.ranks * length) / this.duration < this.rankCount;
    const wanted = factor < 1 ? Math.max(this.rankCount * factor, readable) : Math.ceil(followed);
    const count = isDeep ? this.rankCount : wanted;
    this.showRanks(rank - ((rank - this.firstRank) * count) / this.rankCount, count);
  }
}
