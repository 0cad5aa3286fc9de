// SPDX-License-Identifier: MIT
// Draws the part of the timeline that is in view. The cost follows the pixels, not the slices.
import {beginDrawing, drawText, fillBox} from "./canvas.js";
import {colour, formatNumber} from "./text.js";
import {GUTTER, RULER_HEIGHT, TRACK_HEIGHT} from "./timeline.js";

const SLICE_TEXT = "#161a26";
const LEAST_MATCH_WIDTH = 3;

export class TimelinePainter {
  constructor(timeline) {
    const {from, length, pixelTime, scroller} = timeline;
    Object.assign(this, {timeline, from, length, pixelTime, top: scroller.scrollTop});
    Object.assign(this, beginDrawing(timeline.canvas));
  }

  xOf(time) {
    return Math.min(Math.max(GUTTER + (time - this.from) / this.pixelTime, GUTTER), this.width);
  }

  draw() {
    const {pen, timeline, theme} = this;
    const inView = ({y, height = TRACK_HEIGHT}) => y + height > this.top && y < this.top + this.height;
    const step = this.rulerStep();
    this.forEachTick(step, (x) => fillBox(pen, theme.line, x, 0, 1, this.height));
    this.drawFrameMarks();

    pen.save();
    pen.translate(0, -this.top);
    timeline.charts.filter(inView).forEach((chart) => this.drawChart(chart));
    timeline.tracks.filter(inView).forEach((track) => this.drawTrack(track));
    if (timeline.cursor) this.drawCursor(timeline.cursor);
    pen.font = `600 ${pen.font}`;
    for (const {y, text} of timeline.headings.filter(inView)) {
      fillBox(pen, theme.line, 0, y + 4, this.width, 1);
      drawText(pen, text, 0, y + 16, this.width, theme.text);
    }
    pen.restore();

    this.drawPicked();
    fillBox(pen, theme.card, 0, 0, this.width, RULER_HEIGHT - 2);
    this.forEachTick(step, (x, time) => {
      const text = timeline.capture.formatTime(time, step);
      fillBox(pen, theme.line, x, 2, 1, RULER_HEIGHT);
      if (x + 5 + pen.measureText(text).width <= this.width) drawText(pen, text, x + 5, 9, 115, theme.muted);
    });
  }

  rulerStep() {
    const least = this.pixelTime * 120;
    const power = 10 ** Math.floor(Math.log10(least));
    return [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
  }

  forEachTick(step, visit) {
    const first = Math.ceil(this.from / step);
    for (let tick = 0; tick <= this.length / step; tick++) {
      visit(Math.round(this.xOf((first + tick) * step)), (first + tick) * step);
    }
  }

  // A line through all tracks where each frame begins, unless the frames are too narrow for that.
  drawFrameMarks() {
    for (const track of this.timeline.tracks.filter(({kind}) => kind.title === "frames")) {
      this.forEachVisible(track, (index, left, right) => {
        if (left === GUTTER || right - left < 12) return;
        this.pen.globalAlpha = 0.45;
        fillBox(this.pen, this.theme.muted, left, 0, 1, this.height);
        this.pen.globalAlpha = 1;
      });
    }
  }

  drawPicked() {
    const interval = this.timeline.state.pickedInterval;
    if (!interval || interval[1] < this.from || interval[0] > this.from + this.length) return;
    const [left, right] = interval.map((time) => Math.floor(this.xOf(time)));
    fillBox(this.pen, this.theme.tint, left, 0, right - left, this.height);
    for (const x of [left - 1, right]) fillBox(this.pen, this.theme.accent, x, 0, 1, this.height);
  }

  drawCursor({track, index}) {
    const [left, right] = [this.xOf(track.starts[index]), this.xOf(track.ends[index])];
    if (right <= GUTTER || left >= this.width) return;
    this.pen.strokeStyle = this.theme.text;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left - 1, track.y, right - left + 2, TRACK_HEIGHT - 2);
  }

  drawChart(chart) {
    const {pen, theme, pixelTime} = this;
    let below = new Array(Math.max(this.width - GUTTER, 0)).fill(0);
    const stacks = chart.layers.map((mean) =>
      (below = below.map((sum, x) => sum + (mean(this.from + x * pixelTime, pixelTime) || 0))));
    const top = chart.top ?? Math.max(1, Math.ceil(Math.max(...below) - 0.01));
    const bottom = chart.y + chart.height;
    const yOf = (value) => bottom - value / top * (chart.height - 6);

    stacks.reverse().forEach((values, index) => {
      pen.beginPath();
      pen.moveTo(GUTTER, bottom);
      values.forEach((value, x) => {
        pen.lineTo(GUTTER + x, yOf(value));
        pen.lineTo(GUTTER + x + 1, yOf(value));
      });
      pen.lineTo(this.width, bottom);
      pen.fillStyle = colour(chart.hue ?? 0, index % 2 ? 60 : 70);
      pen.fill();
    });

    drawText(pen, chart.title, 0, yOf(top / 2), GUTTER - 8, theme.text);
    drawText(pen, chart.subtitle ?? "", 0, yOf(top / 2) + 15, GUTTER - 8, theme.muted);
    pen.textAlign = "right";
    drawText(pen, formatNumber(top) + chart.unit, GUTTER - 7, yOf(top), GUTTER, theme.muted);
    pen.textAlign = "left";
  }

  // Visits one slice for each run of pixels that slices touch.
  forEachVisible(track, visit) {
    const until = this.from + this.length;
    for (let i = track.firstReaching(this.from), drawn = GUTTER; track.starts[i] <= until;) {
      const left = Math.max(Math.floor(this.xOf(track.starts[i])), drawn);
      drawn = Math.max(Math.floor(this.xOf(track.ends[i])), left + 1);
      visit(i, left, drawn);
      i = track.firstReaching(this.from + (drawn - GUTTER + 0.01) * this.pixelTime, i + 1);
    }
  }

  // Where some events match, the others are dimmed, and the matches are drawn over them.
  drawTrack(track) {
    const {pen, theme} = this;
    const {kind, matches, y} = track;
    drawText(pen, track.title, 10, y + TRACK_HEIGHT / 2 - 1, GUTTER - 16, theme.muted);
    this.forEachVisible(track, (i, left, right) => {
      const row = track.rows[i];
      this.drawSlice(y, left, right, () => kind.text(row),
        ...(matches ? [theme.line, theme.text] : [kind.fill(row), SLICE_TEXT]));
    });
    if (!matches) return;
    this.forEachVisible(matches, (i, left, right) => {
      const row = matches.rows[i];
      const fill = right - left < LEAST_MATCH_WIDTH ? theme.accent : kind.fill(row);
      this.drawSlice(y, left, Math.max(right, left + LEAST_MATCH_WIDTH), () => kind.text(row), fill, SLICE_TEXT);
    });
  }

  drawSlice(y, left, right, text, fill, textColour) {
    const width = right - left;
    fillBox(this.pen, fill, left, y, width, TRACK_HEIGHT - 2);
    if (width > LEAST_MATCH_WIDTH) fillBox(this.pen, "#0003", right - 1, y, 1, TRACK_HEIGHT - 2);
    if (width > 44) drawText(this.pen, text(), left + 5, y + TRACK_HEIGHT / 2 - 0.5, width - 9, textColour);
  }
}
