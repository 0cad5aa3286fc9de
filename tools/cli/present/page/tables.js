// SPDX-License-Identifier: MIT
// The tabs of tables. All rows are sorted and filtered, but only the first few are in the page.
"use strict";

const TABS = {
  label: "Labels",
  pipeline: "Pipelines",
  event: "Events",
  frame: "Frames",
  queue: "Queues",
  type: "Command types",
  barrier: "Barriers",
  gap: "Idle gaps",
};
const FIRST_ROWS = 20;
const MORE_ROWS = 200;

class Tables {
  constructor(capture, onPick) {
    Object.assign(this, {capture, onPick, picked: null});
    this.filter = document.getElementById("filter");
    this.filter.oninput = () => this.arrange();
    document.getElementById("more").onclick = () => this.render(this.limit + MORE_ROWS);

    this.tabs = new Map();
    for (const [kind, title] of Object.entries(TABS)) {
      const count = capture.data[`${kind}s`].rows.length;
      const minor = ["frame", "queue", "type"].includes(kind);
      if (kind !== "event" && count <= Number(minor)) continue;
      const tab = element("button", title);
      tab.append(element("small", formatNumber(count)));
      tab.setAttribute("role", "tab");
      tab.onclick = () => this.open(kind);
      this.tabs.set(kind, tab);
    }
    document.getElementById("tabs").append(...this.tabs.values());
    const varied = ["label", "pipeline"].find((kind) => capture.data[`${kind}s`].rows.length > 1);
    this.open(varied ?? "event");
  }

  // The row `picked`, if any, is put first.
  open(kind, picked = null) {
    const {capture} = this;
    Object.assign(this, {kind, picked, table: capture.data[`${kind}s`]});
    for (const [other, tab] of this.tabs) tab.setAttribute("aria-selected", other === kind);

    const {columns, rows} = this.table;
    this.columns = columns.map(([key, heading], at) => ({key, heading, at}))
      .filter(({key, heading, at}) => heading !== null &&
        rows.some((row) => row[at] !== null && (row[at] !== 0 || !NAMED.includes(key))))
      .sort((a, b) => (b.key === kind) - (a.key === kind));
    for (const column of this.columns) {
      column.isText = (NAMED.includes(column.key) && column.key !== "frame") ||
        rows.some((row) => typeof row[column.at] === "string");
    }
    this.sort = {at: capture.column(this.table, "time"), descending: true};
    this.arrange();
  }

  // What a column is sorted by: for names, their place in the alphabet.
  sortKey(at) {
    const [key] = this.table.columns[at];
    if (!NAMED.includes(key)) return (row) => row[at] ?? -Infinity;
    const paths = this.capture.data[`${key}_names`].rows.map(
      (_, number) => [this.capture.path(key, number, 4), number]);
    const {compare} = new Intl.Collator("en", {numeric: true});
    const ranks = [];
    paths.sort((a, b) => compare(a[0], b[0])).forEach(([, number], rank) => (ranks[number] = rank));
    return (row) => ranks[row[at]];
  }

  arrange() {
    const {rows} = this.table;
    const wanted = this.filter.value.trim().toLowerCase();
    const matches = this.columns.filter(({key}) => wanted && NAMED.includes(key)).map(({key, at}) =>
      [at, this.capture.namesWithin(key, (text) => text.toLowerCase().includes(wanted))]);
    const keys = rows.map(this.sortKey(this.sort.at));
    const sign = this.sort.descending ? -1 : 1;
    this.order = [...rows.keys()]
      .filter((row) => row !== this.picked &&
        (!wanted || matches.some(([at, within]) => within[rows[row][at]])))
      .sort((a, b) => (keys[a] === keys[b] ? a - b : keys[a] < keys[b] ? -sign : sign));
    if (this.picked !== null) this.order.unshift(this.picked);
    this.render(FIRST_ROWS);
  }

  headerCell({key, heading, at, isText}) {
    const cell = element("th", "", isText ? "text" : "");
    const button = cell.appendChild(element("button", this.capture.heading([key, heading])));
    const sorted = at === this.sort.at;
    if (sorted) cell.setAttribute("aria-sort", this.sort.descending ? "descending" : "ascending");
    button.onclick = () => {
      const countsUp = isText || /^(event$|frame$|start_)/.test(key);
      this.sort = {at, descending: sorted ? !this.sort.descending : !countsUp};
      this.arrange();
    };
    return cell;
  }

  bodyCell({key, isText}, value) {
    const cell = element("td", this.capture.formatValue(key, value, 4), isText ? "text" : "");
    if (isText) cell.title = this.capture.formatValue(key, value, 32);
    if (key === "pipeline" && value) {
      const swatch = element("span", "", "swatch");
      swatch.style.background = pipelineColour(value);
      cell.prepend(swatch);
    }
    if (key === "share_percent") {
      cell.className = "share";
      cell.style.setProperty("--share", `${value ?? 0}%`);
    }
    return cell;
  }

  render(limit) {
    this.limit = limit;
    const head = element("tr");
    head.append(...this.columns.map((column) => this.headerCell(column)));
    const lines = this.order.slice(0, limit).map((row) => {
      const line = element("tr");
      const values = this.table.rows[row];
      line.append(...this.columns.map((column) => this.bodyCell(column, values[column.at])));
      line.setAttribute("aria-selected", row === this.picked);
      line.tabIndex = 0;
      line.onclick = () => {
        this.picked = row === this.picked ? null : row;
        lines.forEach((other) =>
          other.setAttribute("aria-selected", other === line && this.picked !== null));
        this.onPick(this.kind, this.picked);
      };
      line.onkeydown = (event) => event.key === "Enter" && line.click();
      return line;
    });

    const table = document.getElementById("table");
    table.tHead.replaceChildren(head);
    table.tBodies[0].replaceChildren(...lines);
    document.getElementById("more").hidden = lines.length === this.order.length;
    document.getElementById("row-count").textContent = lines.length === 0 ? "No rows"
      : `${formatNumber(lines.length)} of ${formatNumber(this.order.length)} · ` +
        "click a row to find it in the timeline";
  }
}
