// SPDX-License-Identifier: MIT
// The tables that add things up, added up again over one frame.
import {Table} from "./data.js";

function tableOf(rows, headings) {
  const columns = Object.entries(headings).map(
    ([key, heading]) => ({key, heading, values: rows.map((row) => row[key])}));
  return new Table({count: rows.length, columns});
}

// How long at least one of a group's events ran, as in `sqtt-capture report`. They come by start.
class BusyTime {
  time = 0;
  longest = 0;
  events = 0;
  until = -Infinity;

  add(start, end, time) {
    this.events++;
    this.time += Math.max(Math.min(time, end - Math.max(start, this.until)), 0);
    this.longest = Math.max(this.longest, time);
    this.until = Math.max(this.until, end);
  }
}

export function groupsOfFrame(capture, kind, frame) {
  const {events, unit} = capture;
  const [frameOf, nameOf, timeOf] = ["frame", kind, "time"].map((key) => events.column(key));
  const groups = new Map();
  const whole = new BusyTime();
  for (const event of capture.eventOrder) {
    if (frameOf(event) !== frame) continue;
    const interval = [capture.eventStart(event), capture.eventEnd(event), timeOf(event)];
    whole.add(...interval);
    let name = nameOf(event);
    do {
      if (!groups.has(name)) groups.set(name, new BusyTime());
      groups.get(name).add(...interval);
    } while ((name = capture.names[kind].parent(name)));
  }
  const rows = [...groups].map(([name, {time, longest, events: count}]) => ({
    [kind]: name,
    [`time_${unit}`]: time,
    share_percent: whole.time ? 100 * time / whole.time : null,
    events: count,
    [`longest_${unit}`]: longest,
  }));
  return tableOf(rows, {
    [kind]: kind,
    [`time_${unit}`]: "time",
    share_percent: "share %",
    events: "events",
    [`longest_${unit}`]: "longest",
  });
}

// A call that crosses the frame's boundary counts with its part inside.
export function callsBetween(capture, from, to) {
  const slices = capture.table("call_slices");
  const [start, end, kind, thread] = ["start", "end", "kind", "thread"].map((key) => slices.column(key));
  const kindName = capture.table("call_kinds").column("text");
  const threadName = capture.table("threads").column("text");
  const sums = new Map();
  for (let row = 0; row < slices.count; row++) {
    if (start(row) >= to || end(row) < from) continue;
    const key = `${thread(row)} ${kind(row)}`;
    const time = Math.min(end(row), to) - Math.max(start(row), from);
    const sum = sums.get(key) ??
      {call: kindName(kind(row)), thread: threadName(thread(row)), time_us: 0, calls: 0, longest_us: 0};
    sum.time_us += time;
    sum.calls++;
    sum.longest_us = Math.max(sum.longest_us, time);
    sums.set(key, sum);
  }
  return tableOf([...sums.values()],
    {call: "call", thread: "thread", time_us: "time", calls: "calls", longest_us: "longest"});
}
