// SPDX-License-Identifier: MIT
// Sorts a capture's frames, CPU calls, passes, labels, events and barriers into rows of slices.
import {rowsByStart} from "./data.js";
import {BOUND_COLOURS, NEUTRAL, colour, formatNumber, pipelineColour} from "./text.js";

// Beyond these, slices that overlap are drawn over each other.
const MAX_OVERLAPPING_TRACKS = 12;

// Slices in order of start. `reach` is the latest end so far, so both can be searched.
export class Track {
  starts = [];
  ends = [];
  reach = [];
  rows = [];
  end = -Infinity;

  constructor(kind) {
    this.kind = kind;
  }

  add(start, end, row) {
    this.reach.push(this.end = Math.max(this.end, end));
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

  // The index of a slice within `slack` of the time, or -1.
  indexNear(time, slack) {
    const exact = this.firstReaching(time);
    const index = this.starts[exact] <= time ? exact : this.firstReaching(time - slack);
    return this.starts[index] <= time + slack ? index : -1;
  }

  only(test) {
    const part = new Track(this.kind);
    this.rows.forEach((row, i) => test(row) && part.add(this.starts[i], this.ends[i], row));
    return part;
  }
}

// Each kind of slice says where its rows are, how one looks, and what picking it does.
function frameKind(capture, state) {
  const spans = capture.table("frame_spans");
  const frames = capture.table("frames");
  const [nameOf, bound] = [frames.column("frame"), frames.column("bound")];
  return {
    title: "frames",
    count: frames.count,
    start: (row) => spans.column("start")(nameOf(row)),
    end: (row) => spans.column("end")(nameOf(row)),
    text: (row) => `frame ${capture.name("frame", nameOf(row))}`,
    fill: (row) => BOUND_COLOURS[bound(row)] ?? NEUTRAL,
    details: (row) => capture.describe(frames, row),
    pick: (row) => state.narrowTo(state.frame === nameOf(row) ? null : nameOf(row)),
  };
}

function callKind(capture, state) {
  const calls = capture.table("call_slices");
  const [start, end, kind, group, detail] =
    ["start", "end", "kind", "thread", "detail"].map((key) => calls.column(key));
  const kinds = capture.table("call_kinds");
  return {
    title: "calls", count: calls.count, start, end, group,
    text: (row) => kinds.column("text")(kind(row)),
    fill: (row) => colour(kind(row) + 1, 76),
    details: (row) => [
      ["time", capture.formatTime(end(row) - start(row))],
      ...[kinds.column("detail")(kind(row))].filter(Boolean).map((name) => [name, formatNumber(detail(row))]),
    ],
    pick: () => state.openTab("call"),
  };
}

function regionKind(capture, state, dimension, title, lightness) {
  const regions = capture.table(`${dimension}_regions`);
  const [start, end, group, name] = ["start", "end", "queue", "name"].map((key) => regions.column(key));
  const {count, parent} = capture.names[dimension];
  const depths = [-1];
  for (let number = 1; number < count; number++) depths.push(depths[parent(number)] + 1);
  return {
    title, count: regions.count, start, end, group,
    depth: dimension === "label" ? (row) => depths[name(row)] : undefined,
    text: (row) => capture.name(dimension, name(row)),
    fill: (row) => colour(name(row) + 2, lightness),
    details: (row) => [
      ...(parent(name(row)) ? [["path", capture.path(dimension, name(row))]] : []),
      ["from first to last event", capture.formatTime(end(row) - start(row))],
    ],
    pick: (row) => state.pick(dimension, name(row)),
  };
}

function eventKind(capture, state) {
  const {events} = capture;
  const [type, pipeline] = [events.column("type"), events.column("pipeline")];
  return {
    title: "events", isEvent: true, order: capture.eventOrder,
    start: capture.eventStart, end: capture.eventEnd, group: events.column("queue"),
    text: (row) => capture.name("type", type(row)) +
      (pipeline(row) ? ` · ${capture.name("pipeline", pipeline(row))}` : ""),
    fill: (row) => pipelineColour(pipeline(row)),
    details: (row) => capture.describe(events, row),
    pick: (row) => state.pick("event", row),
  };
}

function barrierKind(capture, state) {
  const barriers = capture.table("barriers");
  const [start, time, group] = ["start", "time", "queue"].map((key) => barriers.column(key));
  return {
    title: "barriers", count: barriers.count, start, group,
    end: (row) => start(row) + time(row),
    text: () => "barrier",
    fill: () => NEUTRAL,
    details: (row) => capture.describe(barriers, row),
    pick: (row) => state.pick("barrier", row),
  };
}

// An end is a sum of rounded figures, so it may pass the next start by this much.
const ROUNDING = 0.0015;

// Gives a map from each group, such as a queue, to its tracks.
function distribute(kind) {
  const groups = new Map();
  for (const row of kind.order ?? rowsByStart(kind.count, kind.start)) {
    const [group, start] = [kind.group?.(row) ?? 0, kind.start(row)];
    if (!groups.has(group)) groups.set(group, []);
    const tracks = groups.get(group);
    let index = kind.depth?.(row);
    if (index === undefined) {
      for (index = 0; index < MAX_OVERLAPPING_TRACKS - 1 && tracks[index]?.end > start + ROUNDING;) index++;
    }
    (tracks[index] ??= new Track(kind)).add(start, kind.end(row), row);
  }
  return groups;
}

// Gives sections of {heading, tracks}: the frames, the CPU's threads, and then each queue.
export function buildSections(capture, state) {
  const sections = [];
  const add = (heading, tracks) => tracks.length && sections.push({heading, tracks});
  const titled = (tracks = [], title = null) => tracks.filter(Boolean).map(
    (track, index) => Object.assign(track, {title: index ? "" : title ?? track.kind.title}));

  add(null, titled(distribute(frameKind(capture, state)).get(0)));
  if (capture.data.is_calibrated) {
    const threadName = capture.table("threads").column("text");
    add("CPU", [...distribute(callKind(capture, state))].sort((a, b) => a[0] - b[0])
      .flatMap(([thread, tracks]) => titled(tracks, threadName(thread))));
  }
  const kinds = [
    regionKind(capture, state, "pass", "passes", 78),
    regionKind(capture, state, "label", "labels", 86),
    eventKind(capture, state),
    barrierKind(capture, state),
  ].map(distribute);
  for (let queue = 0; queue < capture.names.queue.count; queue++) {
    add(queue ? `GPU: ${capture.name("queue", queue)}` : "GPU",
      kinds.flatMap((groups) => titled(groups.get(queue))));
  }
  return sections;
}
