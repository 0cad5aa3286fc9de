// SPDX-License-Identifier: MIT
// Steers the timeline by pointer, wheel, keys and buttons, and keeps its tooltip true.
import {redrawer} from "./canvas.js";
import {byId, formatNumber, offerToggle} from "./text.js";
import {GUTTER, TRACK_HEIGHT} from "./timeline.js";
import {TimelinePainter} from "./timeline_painter.js";
import {hideTooltip, showTooltip} from "./tooltip.js";

const CLICK_DISTANCE = 4;

export class TimelineInput {
  pointer = null; // Its place in the window, while it is over the canvas.
  drag = null;

  // `onSlicePicked` is called after the user has picked a slice here.
  constructor(timeline, onSlicePicked) {
    Object.assign(this, {timeline, state: timeline.state, onSlicePicked});
    timeline.scroller.onscroll = timeline.onChange = redrawer(timeline.canvas, () => this.draw());
    this.listenToPointer(timeline.canvas);
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("scroll", () => this.updateTooltip());
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => timeline.show(0, timeline.capture.span);
    byId("next-match").onclick = () => this.stepToMatch(1);
    if (timeline.capture.counters.length) offerToggle("all-charts", (isOn) => timeline.layOut(isOn));
  }

  draw() {
    new TimelinePainter(this.timeline).draw();
    const count = this.state.matches?.length ?? 0;
    byId("next-match").hidden = count < 1 || (this.state.kind === "event" && this.state.picked !== null);
    byId("next-match").textContent = `Next of ${formatNumber(count)}`;
    this.updateTooltip();
  }

  // The pointer's place on the canvas, or null.
  get point() {
    const {left, top} = this.timeline.canvas.getBoundingClientRect();
    return this.pointer && [this.pointer.x - left, this.pointer.y - top];
  }

  updateTooltip() {
    const {timeline, point, pointer} = this;
    const {capture, cursor, pixelTime, from} = timeline;
    const chart = !cursor && point && timeline.chartAt(...point);
    const slice = cursor ?? (point && timeline.sliceAt(...point));
    if (this.drag || !(chart || slice)) return hideTooltip();
    if (chart) {
      const time = timeline.timeAt(point[0]);
      const value = chart.layers.reduce((sum, mean) => sum + mean(time, pixelTime), 0);
      return showTooltip(pointer.x, pointer.y, capture.formatTime(time, pixelTime),
        [[chart.title, Number.isNaN(value) ? "nothing counted" : formatNumber(Math.abs(value), 1) + chart.unit]]);
    }
    const {track, index} = slice;
    if (track.ends[index] < from || track.starts[index] > from + timeline.length) return hideTooltip();
    const {left, top} = timeline.canvas.getBoundingClientRect();
    const {x, y} = !cursor ? pointer : {
      x: left + GUTTER + Math.max(track.starts[index] - from, 0) / pixelTime,
      y: top + track.y - timeline.scroller.scrollTop + TRACK_HEIGHT / 2,
    };
    showTooltip(x, y, track.kind.text(track.rows[index]), track.kind.details(track.rows[index]));
  }

  pick(slice) {
    if (!slice) return this.state.unpick();
    slice.track.kind.pick(slice.track.rows[slice.index]);
    this.onSlicePicked();
  }

  // Around the keys' cursor, or else the pointer.
  zoom(factor) {
    const {timeline, point} = this;
    const {track, index} = timeline.cursor ?? {};
    const middle = track && (track.starts[index] + track.ends[index]) / 2;
    timeline.zoom(factor, middle ?? (point ? timeline.timeAt(point[0]) : undefined));
  }

  listenToPointer(canvas) {
    const {timeline} = this;
    const sliceUnder = (event) => timeline.sliceAt(event.offsetX, event.offsetY);
    canvas.onpointerdown = (event) => {
      this.drag = {x: event.clientX, distance: 0};
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({clientX: x, clientY: y}) => {
      const {drag} = this;
      this.pointer = {x, y};
      timeline.cursor = null;
      timeline.move(drag ? drag.x - x : 0);
      if (drag) this.drag = {x, distance: drag.distance + Math.abs(drag.x - x)};
    };
    canvas.onpointerup = (event) => {
      const isClick = this.drag?.distance < CLICK_DISTANCE;
      this.drag = null;
      if (isClick) this.pick(sliceUnder(event));
    };
    canvas.onpointercancel = () => (this.drag = null);
    canvas.onpointerleave = () => {
      this.pointer = null;
      this.updateTooltip();
    };
    canvas.ondblclick = (event) => {
      const {track, index} = sliceUnder(event) ?? {};
      if (track) timeline.reveal(track.starts[index], track.ends[index]);
    };
    // A scroll that is mostly vertical belongs to the page.
    canvas.addEventListener("wheel", (event) => {
      const zooms = event.ctrlKey || event.metaKey;
      if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      if (zooms) timeline.zoom(1.004 ** event.deltaY, timeline.timeAt(event.offsetX));
      else timeline.move(event.deltaX);
    }, {passive: false});
  }

  onKey(event) {
    if (event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey || event.altKey) return;
    const {timeline} = this;
    const anywhere = {
      KeyW: () => this.zoom(0.7),
      KeyS: () => this.zoom(1 / 0.7),
      KeyA: () => timeline.move(-80),
      KeyD: () => timeline.move(80),
      KeyN: () => this.stepToMatch(event.shiftKey ? -1 : 1),
      Escape: () => {
        timeline.cursor = null;
        this.state.unpick();
      },
    };
    const onCanvas = {
      ArrowLeft: () => this.step(0, -1),
      ArrowRight: () => this.step(0, 1),
      ArrowUp: () => this.step(-1, 0),
      ArrowDown: () => this.step(1, 0),
      Enter: () => this.pick(timeline.cursor),
    };
    const action = anywhere[event.code] ?? (event.target === timeline.canvas && onCanvas[event.key]);
    if (!action) return;
    event.preventDefault();
    action();
  }

  // The first step reaches the first event in view.
  step(tracksDown, slicesOn) {
    const {tracks, cursor, from} = this.timeline;
    const track = cursor ? tracks[tracks.indexOf(cursor.track) + tracksDown]
      : tracks.find(({kind}) => kind.isEvent);
    if (!track) return;
    const index = track === cursor?.track ? cursor.index + slicesOn
      : track.firstReaching(Math.max(cursor?.track.starts[cursor.index] ?? from, from));
    this.timeline.moveCursor(track, Math.min(Math.max(index, 0), track.rows.length - 1));
  }

  stepToMatch(direction) {
    const {matches} = this.state;
    if (!matches?.length) return;
    const {cursor, tracks} = this.timeline;
    const current = cursor?.track.kind.isEvent ? matches.indexOf(cursor.track.rows[cursor.index]) : -1;
    const event = matches.at((current < 0 ? Math.min(direction, 0) : current + direction) % matches.length);
    const track = tracks.find((candidate) => candidate.matches?.rows.includes(event));
    this.timeline.canvas.focus();
    this.timeline.moveCursor(track, track.rows.indexOf(event));
  }
}
