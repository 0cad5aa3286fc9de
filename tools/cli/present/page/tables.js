// SPDX-License-Identifier: MIT
// The tabs of tables. All rows are sorted and filtered, but only the first few are in the page.
import {NAMED} from "./data.js";
import {TABS} from "./state.js";
import {byId, element, formatNumber, offerToggle, pipelineColour, shorten, swatch} from "./text.js";

const FIRST_ROWS = 20;
const MORE_ROWS = 200;
const MAX_CELL_LENGTH = 64;
// The cache counters take the place of these columns.
const WAVE_KEYS = ["waves", "waves_in_flight", "occupancy_percent", "mix"];

// The first `count` rows in that order, without sorting them all.
function firstRows(rows, count, compare) {
  let best = [];
  let bar = null;
  for (const row of rows) {
    if (bar !== null && compare(row, bar) > 0) continue;
    if (best.push(row) < 2 * count) continue;
    best = best.sort(compare).slice(0, count);
    bar = best.at(-1);
  }
  return best.sort(compare).slice(0, count);
}

export class Tables {
  // `onRowPicked` is called after the user has picked a row here.
  constructor(state, onRowPicked) {
    Object.assign(this, {state, capture: state.capture, onRowPicked, tabs: new Map()});
    byId("filter").oninput = ({target}) => state.setFilter(target.value);
    byId("more").onclick = () => this.showRows(this.limit + MORE_ROWS);
    offerToggle("counter-columns", (isOn) => {
      this.showsCounters = isOn;
      this.update("tab");
    });

    for (const [kind, {title, key}] of Object.entries(TABS)) {
      const {count} = this.capture.table(key);
      if (kind !== "event" && count <= Number(["frame", "queue", "type"].includes(kind))) continue;
      const tab = element("button", title);
      tab.append(element("small", formatNumber(count)));
      tab.setAttribute("role", "tab");
      tab.onclick = () => state.openTab(kind);
      this.tabs.set(kind, tab);
    }
    byId("tabs").append(...this.tabs.values());
    state.listeners.push((change) => this.update(change));
    this.update("tab");
  }

  update(change) {
    const {state} = this;
    const keepsRows = change === "pick" || (change === "frame" && state.kind === "frame");
    if (keepsRows) return this.markPicked();
    if (change !== "filter") this.showHeader();
    this.showRows(FIRST_ROWS);
  }

  showHeader() {
    const {kind, table, filter} = this.state;
    byId("filter").value = filter;
    for (const [other, tab] of this.tabs) {
      tab.setAttribute("aria-selected", other === kind);
      tab.lastChild.hidden = this.state.frame !== null;
    }
    const hasCounters = this.capture.counters.length > 0 && table.has("counter_marks");
    byId("counter-columns").hidden = !hasCounters;
    const isLeftOut = hasCounters && this.showsCounters ? (key) => WAVE_KEYS.includes(key)
      : (key) => this.capture.isCounter(key);
    this.columns = table.columns.filter(({key}) => !isLeftOut(key)).flatMap((column) => {
      const {key, heading, at} = column;
      const isName = NAMED.includes(key);
      let row = heading === null ? table.count : 0;
      while (row < table.count && (at(row) === null || (isName && !at(row)))) row++;
      const isText = isName ? key !== "frame" : typeof at(row) === "string";
      return row < table.count ? [{...column, isText}] : [];
    }).sort((a, b) => (b.key === kind) - (a.key === kind));

    const head = element("tr");
    head.append(...this.columns.map((column) => this.headerCell(column)));
    byId("table").tHead.replaceChildren(head);
    this.sortBy(this.columns.find(({key}) => /^(frame_)?time_/.test(key)) ?? this.columns[0], true);
  }

  headerCell(column) {
    column.cell = element("th", "", column.isText ? "text" : "");
    column.cell.appendChild(element("button", column.heading)).onclick = () => {
      const countsUp = column.isText || /^(event$|frame$|start_)/.test(column.key);
      this.sortBy(column, column === this.sort.column ? !this.sort.descending : !countsUp);
      this.showRows(FIRST_ROWS);
    };
    return column.cell;
  }

  sortBy(column, descending) {
    this.sort?.column?.cell.removeAttribute("aria-sort");
    this.sort = {column, descending};
    column?.cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
  }

  // What the sorted column is compared by: for names, their place in the alphabet.
  sortKey() {
    const {key, at, isText} = this.sort.column ?? {at: () => 0};
    if (!NAMED.includes(key)) return (row) => at(row) ?? (isText ? "" : -Infinity);
    const {compare} = new Intl.Collator("en", {numeric: true});
    const paths = Array.from({length: this.capture.names[key].count},
      (_, name) => [this.capture.path(key, name), name]);
    const ranks = new Uint32Array(paths.length);
    paths.sort((a, b) => compare(a[0], b[0])).forEach(([, name], rank) => (ranks[name] = rank));
    return (row) => ranks[at(row)];
  }

  bodyCell({key, isText}, value) {
    const text = this.capture.formatValue(key, value);
    const cell = element("td", key === "cause" ? text : shorten(text, MAX_CELL_LENGTH), isText ? "text" : "");
    if (cell.textContent !== text) cell.title = text;
    if (key === "pipeline" && value) cell.prepend(swatch(pipelineColour(value)));
    if (key === "share_percent") {
      cell.className = "share";
      cell.style.setProperty("--share", `${value ?? 0}%`);
    }
    return cell;
  }

  line(row) {
    const line = element("tr");
    line.append(...this.columns.map((column) => this.bodyCell(column, column.at(row))));
    line.tabIndex = 0;
    line.onclick = () => {
      this.state.pickRow(row);
      this.onRowPicked();
    };
    line.onkeydown = (event) => event.key === "Enter" && line.click();
    return line;
  }

  // The picked row comes first.
  showRows(limit) {
    const {rows, picked, frame, filter, kind} = this.state;
    const key = this.sortKey();
    const sign = this.sort.descending ? -1 : 1;
    const compare = (a, b) => (b === picked) - (a === picked) ||
      (key(a) === key(b) ? a - b : key(a) < key(b) ? -sign : sign);
    this.limit = limit;
    this.lines = new Map(firstRows(rows, limit, compare).map((row) => [row, this.line(row)]));
    byId("table").tBodies[0].replaceChildren(...this.lines.values());
    this.markPicked();

    byId("more").hidden = this.lines.size === rows.length;
    byId("row-count").textContent = [
      rows.length ? `${formatNumber(this.lines.size)} of ${formatNumber(rows.length)} rows` : "No rows",
      frame !== null && kind !== "frame" && `of frame ${this.capture.name("frame", frame)}`,
      filter.trim() && "that match the filter",
    ].filter(Boolean).join(" ");
  }

  markPicked() {
    const {kind, table, picked, frame} = this.state;
    const isPicked = kind === "frame" ? (row) => table.column("frame")(row) === frame : (row) => row === picked;
    for (const [row, line] of this.lines) line.setAttribute("aria-selected", isPicked(row));
  }

  scrollToPicked() {
    this.lines.get(this.state.picked)?.scrollIntoView({block: "nearest"});
  }
}
