// SPDX-License-Identifier: MIT
// The canvas: a ruler, the occupancy chart, and each queue's labels, events and barriers.
"use strict";

const GUTTER = 104;
const RULER_HEIGHT = 22;
const CHART_HEIGHT = 110;
const LANE_HEIGHT = 20;
const MAX_LABEL_LANES = 16;
const MAX_EVENT_LANES = 12;
const MAX_QUEUES = 12;

// Slices in order of start. `reach` is the latest end so far, so both can be searched.
class Lane {
  constructor(kind) {
    Object.assign(this, {kind, starts: [], ends: [], reach: [], rows: []});
  }

  get end() {
    return this.reach.at(-1) ?? -Infinity;
  }

  add({start, end, row}) {
    this.reach.push(Math.max(this.end, end));
    this.starts.push(start);
    this.ends.push(end);
    this.rows.push(row);
  }

  firstReaching(time, low = 0) {
    for (let high = this.reach.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.reach[middle] >= time) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

class Timeline {
  constructor(capture, canvas, onPick) {
    Object.assign(this, {capture, canvas, onPick, highlight: null});
    this.data = capture.data;
    this.at = Object.fromEntries(["start", "time", ...NAMED].map(
      (key) => [key, capture.column(this.data.events, key)]));
    this.layOutLanes();
    this.series = this.data.occupancy ? this.occupancySeries() : [this.busySeries()];
    // A row that merges commands also spans the gaps between them.
    this.chartTitle = this.data.occupancy ? "waves in flight"
      : this.data.command_count > this.data.event_count ? "within a row" : "GPU busy";
    this.listen();
    this.show(0, capture.span);
  }

  layOutLanes() {
    const {data, capture, at} = this;
    const queues = new Map();
    const lanesOf = (queue, kind) => {
      if (!queues.has(queue)) queues.set(queue, {label: [], event: [], barrier: []});
      return queues.get(queue)[kind];
    };
    const byStart = (slices) => slices.filter(({start}) => start !== null)
      .sort((a, b) => a.start - b.start);
    const place = (kind, {queue, ...slice}, index) =>
      (lanesOf(queue, kind)[index] ??= new Lane(kind)).add(slice);

    const depths = [-1];
    data.label_names.rows.forEach(([, parent], label) => {
      if (label > 0) depths[label] = depths[parent] + 1;
    });
    const regions = data.regions.rows.map(([start, end, queue], row) => ({start, end, queue, row}));
    for (const region of byStart(regions)) {
      const depth = depths[data.regions.rows[region.row][3]];
      if (depth < MAX_LABEL_LANES) place("label", region, depth);
    }

    const events = data.events.rows.map((values, row) =>
      ({start: values[at.start], end: data.event_ends.rows[row][0], queue: values[at.queue], row}));
    for (const event of byStart(events)) {
      const lanes = lanesOf(event.queue, "event");
      const free = lanes.findIndex((lane) => lane.end <= event.start);
      place("event", event, free >= 0 ? free : Math.min(lanes.length, MAX_EVENT_LANES - 1));
    }

    const [start, time, queue] = ["start", "time", "queue"].map(
      (key) => capture.column(data.barriers, key));
    const barriers = data.barriers.rows.map((values, row) =>
      ({start: values[start], end: values[start] + values[time], queue: values[queue], row}));
    for (const barrier of byStart(barriers)) place("barrier", barrier, 0);

    this.lanes = [];
    this.headings = [];
    let y = RULER_HEIGHT + CHART_HEIGHT;
    for (const [name, kinds] of [...queues].sort((a, b) => a[0] - b[0]).slice(0, MAX_QUEUES)) {
      this.headings.push({y: y + 8, text: name ? capture.name("queue", name) : "GPU"});
      y += 30;
      for (const lanes of Object.values(kinds)) {
        lanes.filter(Boolean).forEach((lane, index) => {
          this.lanes.push(Object.assign(lane, {y, title: index ? "" : `${lane.kind}s`}));
          y += LANE_HEIGHT;
        });
      }
    }
    this.height = y + 2;
  }

  // A series gives the integral of its value up to a time, so any pixel's mean takes two calls.
  occupancySeries() {
    const engines = new Map();
    for (const [engine, waves] of this.data.occupancy.rows) {
      if (!engines.has(engine)) engines.set(engine, [0]);
      const sums = engines.get(engine);
      sums.push(sums.at(-1) + waves);
    }
    const width = this.data.bin_time;
    return [...engines.values()].map((sums) => (time) => {
      const bins = Math.min(Math.max(time / width, 0), sums.length - 1);
      const whole = Math.min(Math.floor(bins), sums.length - 2);
      return (sums[whole] + (sums[whole + 1] - sums[whole]) * (bins - whole)) * width;
    });
  }

  busySeries() {
    const {gaps} = this.data;
    const [start, time] = ["start", "time"].map((key) => this.capture.column(gaps, key));
    const idle = new Lane();
    const sums = [0];
    for (const gap of gaps.rows) {
      idle.add({start: gap[start], end: gap[start] + gap[time]});
      sums.push(sums.at(-1) + gap[time]);
    }
    return (until) => {
      const gap = idle.firstReaching(until);
      return 100 * (until - sums[gap] - Math.max(until - (idle.starts[gap] ?? Infinity), 0));
    };
  }

  show(from, to) {
    const smallest = this.capture.unit === "us" ? 0.02 : 20;
    const whole = Math.max(this.capture.span, smallest);
    this.length = Math.min(Math.max(to - from, smallest), whole);
    this.from = Math.min(Math.max((from + to - this.length) / 2, 0), whole - this.length);
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  zoom(factor, centre = this.from + this.length / 2) {
    const from = centre - (centre - this.from) * factor;
    this.show(from, from + this.length * factor);
  }

  move(pixels) {
    const from = this.from + pixels * this.pixel;
    this.show(from, from + this.length);
  }

  // Dims the events for which `test(row)` is false; null dims none.
  setHighlight(test) {
    this.highlight = test;
    this.move(0);
  }

  get pixel() {
    return this.length / Math.max(this.canvas.clientWidth - GUTTER, 1);
  }

  xOf(time) {
    return GUTTER + (time - this.from) / this.pixelTime;
  }

  timeAt(x) {
    return this.from + (x - GUTTER) * this.pixel;
  }

  draw() {
    const {canvas} = this;
    this.frame = 0;
    canvas.style.height = `${this.height}px`;
    this.width = canvas.clientWidth;
    this.pixelTime = this.pixel;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const style = getComputedStyle(canvas);
    this.theme = Object.fromEntries(["text", "muted", "line"].map(
      (name) => [name, style.getPropertyValue(`--${name}`)]));

    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textRendering = "optimizeSpeed"; // no ligatures in hashes
    pen.textBaseline = "middle";
    this.drawRuler(pen);
    this.drawChart(pen);
    for (const lane of this.lanes) this.drawLane(pen, lane);
    pen.font = `600 12px ${style.fontFamily}`;
    for (const {y, text} of this.headings) {
      pen.fillStyle = this.theme.line;
      pen.fillRect(0, y, this.width, 1);
      this.drawText(pen, text, 0, y + 12, this.width, this.theme.text);
    }
  }

  drawText(pen, text, x, y, room, style) {
    text = text.slice(0, room / 3);
    const width = pen.measureText(text).width;
    if (width > room) text = `${text.slice(0, Math.max(text.length * room / width - 2, 0))}…`;
    pen.fillStyle = style;
    pen.fillText(text, x, y, room);
  }

  drawRuler(pen) {
    const least = this.pixelTime * 120;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
    const first = Math.ceil(this.from / step);
    for (let tick = 0; tick <= this.length / step; tick++) {
      const time = (first + tick) * step;
      const x = Math.round(this.xOf(time));
      const text = this.capture.formatTime(time, step);
      pen.fillStyle = this.theme.line;
      pen.fillRect(x, 2, 1, this.height);
      if (x + 5 + pen.measureText(text).width > this.width) continue;
      this.drawText(pen, text, x + 5, 9, 115, this.theme.muted);
    }
  }

  meanAt(integral, x) {
    const time = this.from + (x - GUTTER) * this.pixelTime;
    return (integral(time + this.pixelTime) - integral(time)) / this.pixelTime;
  }

  drawChart(pen) {
    const xs = Array.from({length: Math.max(this.width - GUTTER, 0)}, (_, x) => GUTTER + x);
    let below = xs.map(() => 0);
    const stacks = this.series.map((integral) =>
      (below = xs.map((x, column) => below[column] + this.meanAt(integral, x))));
    const waves = Boolean(this.data.occupancy);
    const top = waves ? Math.max(1, Math.ceil(Math.max(...below) - 0.01)) : 100;
    const bottom = RULER_HEIGHT + CHART_HEIGHT;
    const yOf = (value) => bottom - value / top * (CHART_HEIGHT - 6);

    stacks.reverse().forEach((values, index) => {
      pen.beginPath();
      pen.moveTo(GUTTER, bottom);
      values.forEach((value, column) => {
        pen.lineTo(xs[column], yOf(value));
        pen.lineTo(xs[column] + 1, yOf(value));
      });
      pen.lineTo(this.width, bottom);
      pen.fillStyle = colour(0, index % 2 ? 60 : 70);
      pen.fill();
    });

    const {muted, text} = this.theme;
    const slots = this.data.wave_slots;
    const middle = yOf(top / 2);
    this.drawText(pen, this.chartTitle, 0, middle, GUTTER - 8, text);
    if (slots) this.drawText(pen, `of ${formatNumber(slots)} slots`, 0, middle + 15, GUTTER, muted);
    pen.textAlign = "right";
    this.drawText(pen, waves ? formatNumber(top) : "100%", GUTTER - 7, yOf(top), GUTTER, muted);
    this.drawText(pen, "0", GUTTER - 7, bottom - 3, GUTTER, muted);
    pen.textAlign = "left";
  }

  looksOf(lane, row) {
    const {capture, at} = this;
    if (lane.kind === "barrier") return {fill: "#9aa1b2", text: "barrier"};
    if (lane.kind === "label") {
      const label = this.data.regions.rows[row][3];
      return {fill: colour(label + 2, 84), text: capture.name("label", label)};
    }
    const values = this.data.events.rows[row];
    const pipeline = values[at.pipeline];
    const type = capture.name("type", values[at.type]);
    return {
      fill: pipelineColour(pipeline),
      text: pipeline ? `${type} · ${capture.name("pipeline", pipeline)}` : type,
      dimmed: this.highlight && !this.highlight(row),
    };
  }

  // Each pixel is drawn once, so the cost follows the width and not the number of slices.
  drawLane(pen, lane) {
    const middle = lane.y + LANE_HEIGHT / 2;
    this.drawText(pen, lane.title, 10, middle - 1, GUTTER - 16, this.theme.muted);
    const until = this.from + this.length;
    for (let i = lane.firstReaching(this.from); lane.starts[i] <= until;) {
      const left = Math.max(Math.floor(this.xOf(lane.starts[i])), GUTTER);
      const right = Math.max(Math.min(Math.floor(this.xOf(lane.ends[i])), this.width), left + 1);
      const next = lane.firstReaching(this.from + (right + 1 - GUTTER) * this.pixelTime, i + 1);
      if (this.highlight && lane.kind === "event") {
        for (let hidden = i + 1; hidden < next && !this.highlight(lane.rows[i]); hidden++) {
          if (this.highlight(lane.rows[hidden])) this.drawSlice(pen, lane, hidden, right - 1, right);
        }
      }
      this.drawSlice(pen, lane, i, left, right);
      i = next;
    }
  }

  drawSlice(pen, lane, index, left, right) {
    const {fill, text, dimmed} = this.looksOf(lane, lane.rows[index]);
    const width = right - left;
    pen.globalAlpha = dimmed ? 0.35 : 1;
    pen.fillStyle = fill;
    pen.fillRect(left, lane.y, width > 3 ? width - 1 : width, LANE_HEIGHT - 2);
    if (width > 28) {
      this.drawText(pen, text, left + 5, lane.y + LANE_HEIGHT / 2 - 0.5, width - 9, "#161a26");
    }
    pen.globalAlpha = 1;
  }

  sliceAt(x, y) {
    const lane = this.lanes.find((candidate) => y >= candidate.y && y < candidate.y + LANE_HEIGHT);
    for (const slack of lane && x >= GUTTER ? [0, 2] : []) {
      const index = lane.firstReaching(this.timeAt(x - slack));
      if (lane.starts[index] <= this.timeAt(x + slack)) {
        const {starts, ends, rows, kind} = lane;
        return {kind, row: rows[index], start: starts[index], end: ends[index]};
      }
    }
    return null;
  }

  // A title, then [name, value] pairs; or null.
  describe(x, y) {
    const {capture, data} = this;
    if (x >= GUTTER && y > RULER_HEIGHT && y < RULER_HEIGHT + CHART_HEIGHT) {
      const value = this.series.reduce((sum, integral) => sum + this.meanAt(integral, x), 0);
      return [capture.formatTime(this.timeAt(x), this.pixel),
        [this.chartTitle, formatNumber(Math.abs(value), 1) + (data.occupancy ? "" : "%")]];
    }
    const slice = this.sliceAt(x, y);
    if (!slice) return null;
    if (slice.kind === "label") {
      return [capture.path("label", data.regions.rows[slice.row][3], 12),
        ["from first to last event", capture.formatTime(slice.end - slice.start)]];
    }
    const table = data[`${slice.kind}s`];
    const pairs = table.columns.flatMap(([key, heading], column) => {
      const value = table.rows[slice.row][column];
      if (heading === null || value === null || (NAMED.includes(key) && !value)) return [];
      return [[capture.heading([key, heading]), capture.formatValue(key, value, 12)]];
    });
    return [this.looksOf(slice, slice.row).text, ...pairs];
  }

  showTooltip({offsetX, offsetY, clientX, clientY}) {
    const tooltip = document.getElementById("tooltip");
    const [title, ...pairs] = this.describe(offsetX, offsetY) ?? [];
    tooltip.hidden = title === undefined;
    tooltip.replaceChildren(element("b", title), ...pairs.map(([name, value]) => {
      const line = element("div");
      line.append(element("span", `${name}: `), value);
      return line;
    }));
    const {offsetWidth, offsetHeight} = tooltip;
    tooltip.style.left = `${Math.max(Math.min(clientX + 14, innerWidth - offsetWidth - 20), 0)}px`;
    tooltip.style.top = `${Math.max(Math.min(clientY + 14, innerHeight - offsetHeight - 4), 0)}px`;
  }

  listen() {
    const {canvas} = this;
    const tooltip = document.getElementById("tooltip");
    let drag = null;
    canvas.onpointerdown = (event) => {
      drag = {x: event.clientX, distance: 0};
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!drag) return this.showTooltip(event);
      tooltip.hidden = true;
      this.move(drag.x - event.clientX);
      drag = {x: event.clientX, distance: drag.distance + Math.abs(drag.x - event.clientX)};
    };
    canvas.onpointerup = (event) => {
      if (drag?.distance < 4) this.onPick(this.sliceAt(event.offsetX, event.offsetY));
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => (tooltip.hidden = true);
    canvas.ondblclick = (event) => {
      const slice = this.sliceAt(event.offsetX, event.offsetY);
      if (slice) this.reveal(slice.start, slice.end);
    };
    canvas.addEventListener("wheel", (event) => {
      const zooms = event.ctrlKey || event.metaKey;
      if (zooms) this.zoom(1.004 ** event.deltaY, this.timeAt(event.offsetX));
      else if (event.deltaX) this.move(event.deltaX);
      if (zooms || event.deltaX) event.preventDefault();
    }, {passive: false});
    addEventListener("keydown", (event) => {
      if (event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey) return;
      const zoom = {KeyW: 0.7, KeyS: 1 / 0.7}[event.code];
      const move = {KeyA: -80, KeyD: 80}[event.code];
      if (zoom) this.zoom(zoom);
      if (move) this.move(move);
    });
    addEventListener("resize", () => this.move(0));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.move(0);
  }

  reveal(start, end) {
    this.show(start - (end - start) / 2, end + (end - start) / 2);
  }
}
