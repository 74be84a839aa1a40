// The traffic matrix: a row for each sender, and a column for each receiver.

import { channels, colour, explainOnHover, find, freshContext, keepDrawn, make } from "./dom.js";
import { bytes, count, counted, rankRange, ticks } from "./format.js";
import { records } from "./run.js";

/** @import {Drawings} from "./run.js" */

const MARGIN = { left: 62, top: 38 };
/** The ends of the scale, as in the style sheet. */
const [LIGHTEST, DARKEST] = ["#c6def1", "#08306b"].map(channels);

/** @param {Drawings} data */
export function showMatrix({ ranks, matrix: { side, ranksPerCell, numbers } }) {
  const canvas = find("matrix", HTMLCanvasElement);
  const [messages, volumes] = [new Float64Array(side * side), new Float64Array(side * side)];
  let index = 0;
  for (const [gap, sent, size] of records(numbers, 3)) {
    index += gap;
    messages[index] = sent;
    volumes[index] = size;
  }
  const cellSize = () => (canvas.clientWidth - MARGIN.left - 1) / side;

  const draw = () => {
    const byBytes = find("by-bytes", HTMLInputElement).checked;
    const [values, format] = byBytes ? [volumes, bytes] : [messages, count];
    const used = values.filter((value) => value > 0).sort();
    const [least, most] = [used[0] ?? 0, used.at(-1) ?? 0];
    const context = freshContext(canvas);
    const edge = (/** @type {number} */ cell) => Math.round(cell * cellSize());
    const gap = cellSize() >= 8 ? 1 : 0;
    context.translate(MARGIN.left, MARGIN.top);
    // The scale runs from light to dark in either colour scheme.
    context.fillStyle = "#f5f7fa";
    context.fillRect(0, 0, edge(side), edge(side));
    values.forEach((value, at) => {
      if (value === 0) return;
      const level = most > least ? Math.log(value / least) / Math.log(most / least) : 1;
      const [row, column] = [Math.floor(at / side), at % side];
      const [x, y] = [edge(column), edge(row)];
      context.fillStyle = `rgb(${LIGHTEST.map((from, c) => from + (DARKEST[c] - from) * level)})`;
      context.fillRect(x, y, edge(column + 1) - x - gap, edge(row + 1) - y - gap);
    });
    drawMatrixAxes(context, ranks, cellSize() / ranksPerCell);
    const scale = make("span", "", format(least), make("i", ""), format(most));
    const merged = ranksPerCell > 1 ? `, for ${ranksPerCell} by ${ranksPerCell} ranks` : "";
    const legend = most > 0 ? [scale, `on a logarithmic scale${merged}`] : ["Nothing is sent."];
    find("matrix-scale", HTMLElement).replaceChildren(...legend);
  };
  keepDrawn(canvas, draw);
  for (const id of ["by-bytes", "by-messages"]) {
    find(id, HTMLElement).addEventListener("change", draw);
  }

  explainOnHover(canvas, (x, y) => {
    const cells = [y - MARGIN.top, x - MARGIN.left].map((at) => Math.floor(at / cellSize()));
    if (cells.some((cell) => cell < 0 || cell >= side)) return [];
    const [from, to] = cells.map((cell) =>
      rankRange(cell * ranksPerCell, Math.min((cell + 1) * ranksPerCell, ranks)),
    );
    const at = cells[0] * side + cells[1];
    return [
      `From ${from} to ${to}`,
      `${bytes(volumes[at])} in ${counted(messages[at], "message")}`,
    ];
  });
}

/** @param {CanvasRenderingContext2D} context @param {number} ranks @param {number} rankSize */
function drawMatrixAxes(context, ranks, rankSize) {
  context.fillStyle = colour("muted");
  const room = 10 + 9 * String(ranks).length;
  for (const rank of ticks(0, ranks - 1, Math.max(1, room / rankSize)).values) {
    const at = (rank + 0.5) * rankSize;
    context.textAlign = "center";
    if (ranks * rankSize - at > room / 3) context.fillText(String(rank), at, -9);
    context.textAlign = "right";
    context.fillText(String(rank), -6, Math.max(at, 4));
  }
  context.textAlign = "center";
  context.fillText("receiver", (ranks * rankSize) / 2, -27);
  context.rotate(-Math.PI / 2);
  context.fillText("sender", (-ranks * rankSize) / 2, 8 - MARGIN.left);
}
