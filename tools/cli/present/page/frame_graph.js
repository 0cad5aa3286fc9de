// SPDX-License-Identifier: MIT
// A bar for each frame. Picking one narrows every table to it.
import {beginDrawing, drawText, fillBox, redrawer} from "./canvas.js";
import {BOUND_COLOURS, NEUTRAL, byId, legendEntry} from "./text.js";
import {hideTooltip, showTooltip} from "./tooltip.js";

const AXIS_WIDTH = 58;
const AXIS_HEIGHT = 16;
const GPU_TIME_COLOUR = "#27408b";

export class FrameGraph {
  constructor(state) {
    const {capture} = state;
    const frames = capture.table("frames");
    Object.assign(this, {state, capture, frames, canvas: byId("frames")});
    byId("frames-card").hidden = frames.count < 2;
    [this.nameOf, this.frameTime, this.gpuTime, this.bound] =
      ["frame", "frame_time", "time", "bound"].map((key) => frames.column(key));
    const numberOf = (row) => Number(capture.name("frame", this.nameOf(row)));
    this.rows = Array.from({length: frames.count}, (_, row) => row)
      .filter((row) => this.nameOf(row)).sort((a, b) => numberOf(a) - numberOf(b));

    const bounds = new Set(this.rows.map(this.bound));
    byId("frames-legend").append(
      ...Object.entries(BOUND_COLOURS).filter(([bound]) => bounds.has(bound))
        .map(([bound, fill]) => legendEntry(`bound by ${bound === "present" ? bound : bound.toUpperCase()}`, fill)),
      legendEntry("GPU time", GPU_TIME_COLOUR));
    state.listeners.push(redrawer(this.canvas, () => this.draw()));
    this.listen();
  }

  heightOf(row) {
    return Math.max(this.frameTime(row), this.gpuTime(row));
  }

  // Where there are more frames than pixels, a bar stands for the longest of several.
  layOutBars(width) {
    const count = Math.max(Math.min(this.rows.length, Math.floor(width / 2)), 1);
    this.barWidth = width / count;
    this.barOf = (index) => Math.floor(index * count / this.rows.length);
    this.bars = [];
    this.rows.forEach((row, index) => {
      const other = this.bars[this.barOf(index)];
      if (other === undefined || this.heightOf(row) > this.heightOf(other)) this.bars[this.barOf(index)] = row;
    });
  }

  draw() {
    const {state, capture, rows} = this;
    byId("all-frames").hidden = state.frame === null;
    if (state.frame !== null) byId("all-frames").textContent = `Only frame ${capture.name("frame", state.frame)} ✕`;
    if (byId("frames-card").hidden) return;

    const {pen, theme, width, height} = beginDrawing(this.canvas);
    this.layOutBars(width - AXIS_WIDTH);
    const longest = Math.max(...this.bars.map((row) => this.heightOf(row))) || 1;
    const bottom = height - AXIS_HEIGHT;
    const drawBar = (bar, time, fill, inset) => {
      const size = time ? Math.max(time / longest * (bottom - 6), 1) : 0;
      fillBox(pen, fill, AXIS_WIDTH + (bar + inset) * this.barWidth, bottom - size, this.barWidth * (1 - 2 * inset), size);
    };
    const picked = rows.findIndex((row) => this.nameOf(row) === state.frame);
    if (picked >= 0) {
      pen.strokeStyle = theme.accent;
      pen.strokeRect(AXIS_WIDTH + this.barOf(picked) * this.barWidth, 1, this.barWidth, bottom);
    }
    this.bars.forEach((row, bar) => {
      drawBar(bar, this.frameTime(row), BOUND_COLOURS[this.bound(row)] ?? NEUTRAL, this.barWidth > 4 ? 0.08 : 0);
      drawBar(bar, this.gpuTime(row), GPU_TIME_COLOUR, 0.3);
    });

    const frameText = (row) => `frame ${capture.name("frame", this.nameOf(row))}`;
    drawText(pen, frameText(rows[0]), AXIS_WIDTH, height - 6, 120, theme.muted);
    pen.textAlign = "right";
    drawText(pen, frameText(rows.at(-1)), width, height - 6, 120, theme.muted);
    drawText(pen, capture.formatTime(longest), AXIS_WIDTH - 6, 7, AXIS_WIDTH, theme.muted);
    drawText(pen, "0", AXIS_WIDTH - 6, bottom - 4, AXIS_WIDTH, theme.muted);
  }

  listen() {
    const {canvas, state, rows} = this;
    const rowUnder = ({offsetX}) => this.bars[Math.floor((offsetX - AXIS_WIDTH) / this.barWidth)];
    canvas.onpointermove = (event) => {
      const row = rowUnder(event);
      if (row === undefined) return hideTooltip();
      const [[, number], ...pairs] = this.capture.describe(this.frames, row);
      showTooltip(event.clientX, event.clientY, `frame ${number}`, pairs);
    };
    canvas.onpointerleave = hideTooltip;
    canvas.onclick = (event) => {
      const name = rowUnder(event) === undefined ? null : this.nameOf(rowUnder(event));
      state.narrowTo(name === state.frame ? null : name);
    };
    canvas.onkeydown = ({key}) => {
      const step = {ArrowLeft: -1, ArrowRight: 1}[key];
      const next = rows.findIndex((row) => this.nameOf(row) === state.frame) + step;
      if (step) state.narrowTo(this.nameOf(rows[Math.min(Math.max(next, 0), rows.length - 1)]));
      if (key === "Escape") state.narrowTo(null);
    };
    byId("all-frames").onclick = () => state.narrowTo(null);
  }
}
