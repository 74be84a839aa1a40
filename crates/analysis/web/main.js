// Builds the report from the data in its page.

import { find } from "./dom.js";
import { showMatrix } from "./matrix.js";
import { Run } from "./run.js";
import { showTable } from "./tables.js";
import { Timeline } from "./timeline.js";

/** @import {Drawings} from "./run.js" */
/** @import {TableData} from "./tables.js" */

/** @type {Drawings & {tables: Record<string, TableData>}} */
const report = JSON.parse(find("data", HTMLScriptElement).text);
const timeline = new Timeline(new Run(report));
showMatrix(report);
for (const [id, table] of Object.entries(report.tables)) {
  showTable(id, table, (rank, start, duration) => timeline.reveal(rank, start, duration));
}
