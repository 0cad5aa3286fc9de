// SPDX-License-Identifier: MIT
// The timeline's charts. Each layer of a chart gives the integral of its value up to a time, so the
// mean over any pixel takes two calls.
import {Track} from "./tracks.js";

// Of values that each last `width`, the first from `origin`.
function integralOfBins(values, origin, width) {
  const sums = [0];
  for (const value of values) sums.push(sums.at(-1) + value);
  return (time) => {
    const bins = Math.min(Math.max((time - origin) / width, 0), values.length);
    const whole = Math.min(Math.floor(bins), values.length - 1);
    return (sums[whole] + values[whole] * (bins - whole)) * width;
  };
}

function occupancyChart(capture) {
  const table = capture.table("occupancy");
  const [engine, waves] = [table.column("engine"), table.column("waves")];
  const engines = new Map();
  for (let row = 0; row < table.count; row++) {
    if (!engines.has(engine(row))) engines.set(engine(row), []);
    engines.get(engine(row)).push(waves(row));
  }
  const {gpu_start: origin, bin_time: width, wave_slots: slots} = capture.data;
  return {
    title: "waves in flight",
    subtitle: slots ? `of ${slots} slots` : "",
    unit: "",
    height: 90,
    layers: [...engines.values()].map((values) => integralOfBins(values, origin, width)),
  };
}

function busyChart(capture) {
  const busy = new Track();
  const before = [];
  let total = 0;
  for (const event of capture.eventOrder) {
    const [start, end] = [Math.max(capture.eventStart(event), busy.end), capture.eventEnd(event)];
    if (end <= start) continue;
    busy.add(start, end);
    before.push(total);
    total += end - start;
  }
  const integral = (time) => {
    const i = busy.firstReaching(time);
    return 100 * (i < before.length ? before[i] + Math.max(time - busy.starts[i], 0) : total);
  };
  // A row that merges commands also spans the gaps between them.
  const title = capture.data.command_count > capture.data.event_count ? "within a row" : "GPU busy";
  return {title, unit: "%", top: 100, height: 46, layers: [integral]};
}

export function buildCharts(capture) {
  return [capture.table("occupancy").count ? occupancyChart(capture) : busyChart(capture)];
}
