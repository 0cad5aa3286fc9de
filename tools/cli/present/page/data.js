// SPDX-License-Identifier: MIT
// The figures that page.c wrote, and how they are spelled.
import {formatBytes, formatNumber} from "./text.js";

// Columns that hold the number of a name.
export const NAMED = ["label", "pipeline", "type", "queue", "frame", "pass", "size", "shaders"];
const PATH_SEPARATOR = " › ";
const MAX_PATH_LEVELS = 32;
const UNNAMED = {pipeline: "(copies, clears and merged rows)", pass: "(outside passes)"};

export class Table {
  // A column has `values`, or one `value` for all rows. Without a heading it is not shown.
  constructor({count, columns} = {count: 0, columns: []}) {
    this.count = count;
    this.columns = columns.map(({key, heading, values, value}) =>
      ({key, heading, at: values ? (row) => values[row] : () => value}));
  }

  // A function from a row to its value. Times are found without their unit.
  column(key) {
    const keys = [key, `${key}_us`, `${key}_cycles`];
    return this.columns.find((column) => keys.includes(column.key))?.at ?? (() => null);
  }

  has(key) {
    return this.columns.some((column) => column.key === key);
  }
}

export class Capture {
  constructor(data) {
    this.data = data;
    this.unit = "span_us" in data ? "us" : "cycles";
    this.span = data[`span_${this.unit}`];
    this.tables = new Map();
    this.events = this.table("events");
    this.eventStart = this.events.column("start");
    const [time, idle] = [this.events.column("time"), this.table("event_idle").column("idle")];
    this.eventEnd = (row) => this.eventStart(row) + time(row) + idle(row);
    this.names = Object.fromEntries(NAMED.map((kind) => {
      const table = this.table(`${kind}_names`);
      return [kind, {count: table.count, text: table.column("text"), parent: table.column("parent")}];
    }));
    const kinds = this.table("counter_kinds");
    this.counters = Array.from({length: kinds.count},
      (_, row) => Object.fromEntries(kinds.columns.map(({key, at}) => [key, at(row)])));
  }

  isCounter(key) {
    return key === "counter_marks" || this.counters.some((counter) => counter.key === key);
  }

  table(key) {
    if (!this.tables.has(key)) this.tables.set(key, new Table(this.data[key]));
    return this.tables.get(key);
  }

  name(kind, number) {
    return this.names[kind].text(number) ?? UNNAMED[kind] ?? "(none)";
  }

  path(kind, number) {
    const {parent} = this.names[kind];
    const parts = [this.name(kind, number)];
    while ((number = parent(number)) && parts.length < MAX_PATH_LEVELS) {
      parts.unshift(this.name(kind, number));
    }
    return [...(number ? ["…"] : []), ...parts].join(PATH_SEPARATOR);
  }

  // For each name, whether it or an ancestor passes the test. Parents come first.
  namesWithin(kind, test) {
    const {count, parent} = this.names[kind];
    const within = new Uint8Array(count);
    for (let number = 0; number < count; number++) {
      within[number] = test(number) || (parent(number) > 0 && within[parent(number)]);
    }
    return within;
  }

  // `step` is the smallest difference that must show.
  formatTime(time, step = time / 100) {
    if (this.unit === "cycles") return `${formatNumber(time)} cycles`;
    const [scale, unit] = step >= 1e4 && time >= 1e6 ? [1e6, "s"]
      : step >= 1 && time >= 1e3 ? [1e3, "ms"] : [1, "µs"];
    const digits = time > 0 ? Math.ceil(Math.log10(scale / step) - 1e-6) : 0;
    return `${formatNumber(time / scale, Math.min(Math.max(digits, 0), 3))} ${unit}`;
  }

  formatValue(key, value) {
    if (value === null) return "–";
    if (NAMED.includes(key)) return this.path(key, value);
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (typeof value === "string") return value;
    if (key === "start_us") return this.formatTime(value, value < 1e3 ? 0.001 : 1);
    if (key.endsWith("_us")) return this.formatTime(value);
    if (key.endsWith("_bytes")) return formatBytes(value);
    return formatNumber(value, /_percent$/.test(key) || !Number.isInteger(value) ? 1 : 0);
  }

  // A row's [heading, text] pairs.
  describe(table, row) {
    return table.columns.flatMap(({key, heading, at}) => {
      const isEmpty = at(row) === null || (NAMED.includes(key) && !at(row));
      return heading === null || isEmpty ? [] : [[heading, this.formatValue(key, at(row))]];
    });
  }

  // The timed events in order of start.
  get eventOrder() {
    return this.cachedEventOrder ??= rowsByStart(this.events.count, this.eventStart);
  }
}

// The rows that have a start, in its order. Most files are in that order already.
export function rowsByStart(count, start) {
  const rows = [];
  let isSorted = true;
  for (let row = 0, latest = -Infinity; row < count; row++) {
    if (start(row) === null) continue;
    isSorted &&= start(row) >= latest;
    latest = start(row);
    rows.push(row);
  }
  return isSorted ? rows : rows.sort((a, b) => start(a) - start(b));
}
