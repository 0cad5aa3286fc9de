// SPDX-License-Identifier: MIT
// The timeline's charts. Each layer of a chart gives its mean over any stretch of time, from two
// values of an integral. The mean is NaN where the figure is not known.
import {Track} from "./tracks.js";

const riseOf = (integral) => (time, length) => integral(time + length) - integral(time);
const meanOf = (integral) => (time, length) => riseOf(integral)(time, length) / length;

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
    layers: [...engines.values()].map((values) => meanOf(integralOfBins(values, origin, width))),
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
  return {title, unit: "%", top: 100, height: 46, layers: [meanOf(integral)]};
}

// Of amounts that are each spread evenly over a slice of `steps`.
function integralOfSteps(steps, amount) {
  const sums = new Float64Array(steps.rows.length + 1);
  steps.rows.forEach((row, i) => (sums[i + 1] = sums[i] + amount(row)));
  return (time) => {
    const i = steps.firstReaching(time);
    if (!(time > steps.starts[i])) return sums[i];
    return sums[i] + (sums[i + 1] - sums[i]) * (time - steps.starts[i]) / (steps.ends[i] - steps.starts[i]);
  };
}

// A percentage over a pixel is the ratio of two sums, never a mean of percentages.
function counterCharts(capture) {
  const table = capture.table("counter_steps");
  const timeOf = capture.table("counter_times").column("time");
  const steps = new Track();
  for (let row = 0; row < table.count; row++) steps.add(timeOf(row), timeOf(row + 1), row);
  return capture.counters.filter(({exists}) => exists).map(({key, title, unit, is_main: isMain}, index) => {
    const isShare = unit === "%";
    const [part, whole] = [
      table.column(key),
      isShare ? table.column(`${key}_whole`) : (row) => timeOf(row + 1) - timeOf(row),
    ].map((amount) => riseOf(integralOfSteps(steps, amount)));
    // Amounts per microsecond become billions a second.
    const [scale, most] = isShare ? [100, 100] : [1e-3, Infinity];
    const mean = (time, length) => {
      const divisor = whole(time, length);
      return divisor > 0 ? Math.min(Math.max(scale * part(time, length) / divisor, 0), most) : NaN;
    };
    return {
      title, isExtra: !isMain, hue: index + 1, height: 38, layers: [mean],
      ...(isShare ? {unit, top: 100} : {unit: ` ${unit}`}),
    };
  });
}

export function buildCharts(capture) {
  return [capture.table("occupancy").count ? occupancyChart(capture) : busyChart(capture), ...counterCharts(capture)];
}
