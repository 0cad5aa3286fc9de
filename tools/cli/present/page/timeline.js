// SPDX-License-Identifier: MIT
// The timeline's layout and the part of it that is in view. The canvas is only as high as its
// scroller, so any number of tracks costs the same.
import {buildCharts} from "./charts.js";
import {buildSections} from "./tracks.js";
import {byId} from "./text.js";

export const GUTTER = 104;
export const RULER_HEIGHT = 22;
export const TRACK_HEIGHT = 20;
const HEADING_HEIGHT = 26;
// How near the pointer must be, in pixels. A match is easier to hit than its neighbours.
const SLICE_SLACK = 2;
const MATCH_SLACK = 5;

export class Timeline {
  cursor = null; // The {track, index} that the keys have reached.
  onChange = () => {};

  constructor(state) {
    Object.assign(this, {state, capture: state.capture, canvas: byId("timeline"), scroller: byId("scroller")});
    this.allCharts = buildCharts(this.capture);
    this.sections = buildSections(this.capture, state);
    this.layOut(false);
    this.show(0, this.capture.span);
    state.listeners.push((change) => this.follow(change));
  }

  // The cache counters come last, so that they do not push the events out of a small window.
  layOut(withExtraCharts) {
    this.charts = this.allCharts.filter(({isExtra}) => withExtraCharts || !isExtra);
    let y = RULER_HEIGHT;
    const place = (chart) => {
      chart.y = y;
      y += chart.height + 6;
    };
    const [first, ...counters] = this.charts;
    place(first);
    this.headings = [];
    this.tracks = this.sections.flatMap(({heading, tracks}) => {
      if (heading) {
        this.headings.push({y, text: heading});
        y += HEADING_HEIGHT;
      }
      tracks.forEach((track, index) => (track.y = y + index * TRACK_HEIGHT));
      y += tracks.length * TRACK_HEIGHT;
      return tracks;
    });
    if (counters.length) {
      this.headings.push({y, text: "Cache counters"});
      y += HEADING_HEIGHT;
    }
    counters.forEach(place);
    this.scroller.style.setProperty("--height", `${y + 2}px`);
    this.onChange();
  }

  follow(change) {
    const {matches, frame} = this.state;
    const isMatch = new Uint8Array(matches ? this.capture.events.count : 0);
    matches?.forEach((event) => (isMatch[event] = 1));
    for (const track of this.tracks) {
      track.matches = matches && track.kind.isEvent ? track.only((event) => isMatch[event]) : null;
    }
    if (change !== "frame") return this.onChange();
    const [start, end] = frame === null ? [0, this.capture.span] : this.state.frameInterval(frame);
    this.reveal(start, end, 0.04);
  }

  show(from, to) {
    const smallest = this.capture.unit === "us" ? 0.02 : 20;
    const whole = Math.max(this.capture.span, smallest);
    this.length = Math.min(Math.max(to - from, smallest), whole);
    this.from = Math.min(Math.max((from + to - this.length) / 2, 0), whole - this.length);
    this.onChange();
  }

  reveal(start, end, margin = 0.5) {
    this.show(start - (end - start) * margin, end + (end - start) * margin);
  }

  zoom(factor, centre = this.from + this.length / 2) {
    const from = centre - (centre - this.from) * factor;
    this.show(from, from + this.length * factor);
  }

  move(pixels) {
    const from = this.from + pixels * this.pixelTime;
    this.show(from, from + this.length);
  }

  get pixelTime() {
    return this.length / Math.max(this.canvas.clientWidth - GUTTER, 1);
  }

  timeAt(x) {
    return this.from + (x - GUTTER) * this.pixelTime;
  }

  scrollTo(track) {
    const {scroller} = this;
    scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, track.y - RULER_HEIGHT),
      track.y + TRACK_HEIGHT - scroller.clientHeight);
  }

  // Brings what the tables have picked into view, in time and among the tracks.
  revealPicked() {
    const {matches, pickedInterval, kind, picked} = this.state;
    if (pickedInterval) {
      this.reveal(...pickedInterval);
    } else if (matches?.length) {
      const end = matches.reduce((latest, event) => Math.max(latest, this.capture.eventEnd(event)), 0);
      this.reveal(this.capture.eventStart(matches[0]), end, 0.1);
    }
    const track = this.tracks.find((candidate) => (kind === "barrier"
      ? candidate.kind.title === "barriers" && candidate.rows.includes(picked) : candidate.matches?.rows.length));
    if (track) this.scrollTo(track);
  }

  // Moves the keys' cursor to a slice, and the view only as far as that takes.
  moveCursor(track, index) {
    const [start, end] = [track.starts[index], track.ends[index]];
    this.cursor = {track, index};
    this.scrollTo(track);
    const isInView = end >= this.from && start <= this.from + this.length;
    const from = isInView ? this.from : start - this.length / 2;
    this.show(from, from + this.length);
  }

  // The {track, index} at a point of the canvas, or null.
  sliceAt(x, y) {
    const top = y + this.scroller.scrollTop;
    const track = this.tracks.find((candidate) => top >= candidate.y && top < candidate.y + TRACK_HEIGHT);
    if (!track || x < GUTTER || y < RULER_HEIGHT) return null;
    const time = this.timeAt(x);
    const match = track.matches?.indexNear(time, MATCH_SLACK * this.pixelTime) ?? -1;
    const index = match >= 0 ? track.rows.indexOf(track.matches.rows[match])
      : track.indexNear(time, SLICE_SLACK * this.pixelTime);
    return index < 0 ? null : {track, index};
  }

  chartAt(x, y) {
    const top = y + this.scroller.scrollTop;
    return this.charts.find(
      (chart) => x >= GUTTER && y >= RULER_HEIGHT && top >= chart.y && top < chart.y + chart.height);
  }
}
