// SPDX-License-Identifier: MIT
// What the user has chosen. Every view draws from it, so they cannot fall out of step.
import {NAMED} from "./data.js";
import {callsBetween, groupsOfFrame} from "./frame_tables.js";

// Each tab's kind of row: its title, and the key of its table.
export const TABS = {
  pass: {title: "Passes", key: "passes"},
  label: {title: "Labels", key: "labels"},
  pipeline: {title: "Pipelines", key: "pipelines"},
  event: {title: "Events", key: "events"},
  frame: {title: "Frames", key: "frames"},
  hitch: {title: "Hitches", key: "hitches"},
  call: {title: "CPU calls", key: "calls"},
  queue: {title: "Queues", key: "queues"},
  type: {title: "Command types", key: "types"},
  barrier: {title: "Barriers", key: "barriers"},
  gap: {title: "Idle gaps", key: "gaps"},
};

// "a > b" and "a›b" both find the path that is shown as "a › b".
const normalize = (text) => text.toLowerCase().replace(/\s*[>›]\s*/g, "›").trim();

export class State {
  frame = null; // The name to which all tables are narrowed.
  filter = "";
  picked = null; // A row of `table`.
  listeners = [];

  constructor(capture) {
    this.capture = capture;
    const varied = ["pass", "label", "pipeline"].find((kind) => capture.table(TABS[kind].key).count > 1);
    this.openTab(varied ?? "event");
  }

  // Listeners learn what changed: "frame", "tab", "filter" or "pick".
  notify(change) {
    this.cachedMatches = undefined;
    this.listeners.forEach((listener) => listener(change));
  }

  openTab(kind) {
    this.load(kind);
    this.notify("tab");
  }

  narrowTo(frame) {
    this.frame = frame;
    this.load(this.kind, this.filter);
    this.notify("frame");
  }

  setFilter(filter) {
    this.filter = filter;
    this.chooseRows();
    if (!this.rows.includes(this.picked)) this.picked = null;
    this.notify("filter");
  }

  // A frame's or a hitch's row stands for its frame.
  pickRow(row) {
    if (this.kind === "frame" || this.kind === "hitch") {
      const frame = this.table.column("frame")(row);
      return this.narrowTo(frame === this.frame ? null : frame);
    }
    this.picked = row === this.picked ? null : row;
    this.notify("pick");
  }

  // Opens the table of `kind` at an event, a barrier, or a name's row. What would hide it is undone.
  pick(kind, number) {
    const find = () => this.rows.find(
      (row) => (NAMED.includes(kind) ? this.table.column(kind)(row) : row) === number);
    if (kind !== this.kind || find() === undefined) this.load(kind);
    if (find() === undefined) {
      this.frame = null;
      this.load(kind);
    }
    this.picked = find() ?? null;
    this.notify("tab");
  }

  unpick() {
    this.picked = null;
    this.notify("pick");
  }

  load(kind, filter = "") {
    const {capture, frame} = this;
    Object.assign(this, {kind, filter, picked: null, table: capture.table(TABS[kind].key)});
    if (frame !== null && kind === "call") {
      this.table = callsBetween(capture, ...this.frameInterval(frame));
    } else if (frame !== null && kind !== "frame" && NAMED.includes(kind)) {
      this.table = groupsOfFrame(capture, kind, frame);
    }
    this.chooseRows();
  }

  chooseRows() {
    const {table, frame} = this;
    const narrows = frame !== null && this.kind !== "frame" && table.has("frame");
    const frameOf = table.column("frame");
    const wanted = normalize(this.filter);
    const tests = table.columns.filter(({heading}) => wanted && heading !== null)
      .map((column) => this.filterOn(column, wanted));
    this.rows = [];
    for (let row = 0; row < table.count; row++) {
      if (narrows && frameOf(row) !== frame) continue;
      if (!wanted || tests.some((test) => test(row))) this.rows.push(row);
    }
  }

  // The filter finds a part of any text as it is shown, and an event by its whole number.
  filterOn({key, at}, wanted) {
    const {capture} = this;
    if (key === "frame") return (row) => capture.name(key, at(row)) === wanted;
    if (NAMED.includes(key)) {
      const within = capture.namesWithin(key, (name) => normalize(capture.path(key, name)).includes(wanted));
      return (row) => within[at(row)];
    }
    const number = key.endsWith("event") ? Number(wanted.replaceAll(",", "")) : NaN;
    return (row) => at(row) === number ||
      (typeof at(row) === "string" && normalize(at(row)).includes(wanted));
  }

  frameInterval(frame) {
    const spans = this.capture.table("frame_spans");
    return [spans.column("start")(frame), spans.column("end")(frame)];
  }

  // The name of the picked pipeline, or of the picked event's; null if neither is picked.
  get pickedPipeline() {
    const hasOne = this.picked !== null && ["pipeline", "event"].includes(this.kind);
    return hasOne ? this.table.column("pipeline")(this.picked) : null;
  }

  // The picked event's, barrier's or gap's start and end, or null.
  get pickedInterval() {
    const start = this.picked === null ? null : this.table.column("start")(this.picked);
    if (start === null) return null;
    return [start, this.kind === "event" ? this.capture.eventEnd(this.picked)
      : start + this.table.column("time")(this.picked)];
  }

  // The timed events of the picked row or else of the filtered rows, by start; null if neither.
  get matches() {
    if (this.cachedMatches === undefined) this.cachedMatches = this.findMatches();
    return this.cachedMatches;
  }

  findMatches() {
    const {capture, kind, frame} = this;
    const isEvent = kind === "event";
    if ((this.picked === null && !this.filter.trim()) || !(isEvent || NAMED.includes(kind))) return null;
    const rows = this.picked === null ? this.rows : [this.picked];
    const chosen = new Set(isEvent ? rows : rows.map(this.table.column(kind)));
    if (isEvent) return capture.eventOrder.filter((event) => chosen.has(event));
    const within = capture.namesWithin(kind, (name) => chosen.has(name));
    const [nameOf, frameOf] = [kind, "frame"].map((key) => capture.events.column(key));
    return capture.eventOrder.filter(
      (event) => within[nameOf(event)] && (frame === null || frameOf(event) === frame));
  }
}
