// Numbers as people read them, written as the terminal writes them.

/** @typedef {[number, string][]} Prefixes */

/** @type {Prefixes} */
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
/** @type {Prefixes} */
const BYTE_UNITS = ["PB", "TB", "GB", "MB", "kB", "B"].map((name, at) => [1e3 ** (5 - at), name]);
/** @type {Prefixes} */
const BINARY_UNITS = ["TiB", "GiB", "MiB", "KiB", "B"].map((name, at) => [1024 ** (4 - at), name]);

/** @param {number} value @param {Prefixes} units @returns {[number, string]} */
function unitOf(value, units) {
  return units.find(([scale]) => value >= scale * 0.99995) ?? units[units.length - 1];
}

/** @param {number} value @param {Prefixes} units */
function scaled(value, units) {
  const [scale, name] = unitOf(value, units);
  return `${Number((value / scale).toPrecision(4))} ${name}`;
}

/** @param {number} value */
export const seconds = (value) => (value > 0 ? scaled(value, TIME_UNITS) : "0 s");

/** @param {number} value */
export const bytes = (value) => scaled(value, BYTE_UNITS);

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  const isNearAnEnd = (share > 0 && share < 0.0995) || (share >= 0.995 && share < 0.9995);
  return `${(100 * share).toFixed(isNearAnEnd ? 1 : 0)}%`;
}

/** The sizes that take so many bits. @param {number} bits */
export function sizeClass(bits) {
  if (bits < 2) return `${bits} B`;
  return `${scaled(2 ** (bits - 1), BINARY_UNITS)} to < ${scaled(2 ** bits, BINARY_UNITS)}`;
}

/** @param {number} first @param {number} end One past the last. */
export const rankRange = (first, end) =>
  end - first > 1 ? `ranks ${first} to ${end - 1}` : `rank ${first}`;

/**
 * A date with enough digits to tell it from one `step` away, in the unit that suits `largest`.
 * @param {number} value @param {number} step @param {number} largest
 */
export function date(value, step, largest = value) {
  const [scale, name] = unitOf(largest, TIME_UNITS);
  const digits = Math.min(15, Math.max(0, Math.ceil(-Math.log10(step / scale) - 1e-9)));
  return value > 0 ? `${(value / scale).toFixed(digits)} ${name}` : "0";
}

/** The multiples of a round step, at least `rough`, from `from` to `to`.
 * @param {number} from @param {number} to @param {number} rough */
export function ticks(from, to, rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  const length = Math.floor(to / step) - first + 1;
  return { step, values: Array.from({ length }, (_, at) => (first + at) * step) };
}
