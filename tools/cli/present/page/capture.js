// SPDX-License-Identifier: MIT
// The figures that page.c wrote, and how they are spelled. Names reach the page only as text.
"use strict";

const NAMED = ["label", "pipeline", "type", "queue", "frame", "pass", "size", "shaders"];

function element(tag, text, className) {
  const created = document.createElement(tag);
  created.textContent = text ?? "";
  if (className) created.className = className;
  return created;
}

const numberFormats = [0, 1, 2, 3].map((digits) => new Intl.NumberFormat("en", {
  minimumFractionDigits: digits,
  maximumFractionDigits: digits,
}));
const formatNumber = (value, digits = 0) => numberFormats[digits].format(value);

// Hues by the golden angle, so that neighbouring numbers differ.
const colour = (number, lightness = 60) => `hsl(${(222 + number * 137.5) % 360} 58% ${lightness}%)`;
const pipelineColour = (pipeline) => (pipeline ? colour(pipeline + 4, 68) : "#b4bac8");

class Capture {
  constructor(data) {
    this.data = data;
    this.unit = "span_us" in data ? "us" : "cycles";
    this.span = data[`span_${this.unit}`];
  }

  // The position of a column, or -1. Times are found without their unit.
  column(table, key) {
    return table.columns.findIndex(([name]) => name === key || name === `${key}_${this.unit}`);
  }

  nameCount(kind) {
    return this.data[`${kind}_names`].rows.length - 1;
  }

  name(kind, number) {
    return this.data[`${kind}_names`].rows[number][0] ?? "(none)";
  }

  parent(kind, number) {
    return this.data[`${kind}_names`].rows[number][1];
  }

  // At most the innermost `levels` names of a path.
  path(kind, number, levels) {
    const parts = [this.name(kind, number)];
    while ((number = this.parent(kind, number)) && parts.length < levels) {
      parts.unshift(this.name(kind, number));
    }
    return (number ? "… › " : "") + parts.join(" › ");
  }

  // For each name, whether it or an ancestor passes the test. Parents come first.
  namesWithin(kind, test) {
    const names = this.data[`${kind}_names`].rows;
    const within = new Uint8Array(names.length);
    names.forEach(([text, parent], number) => {
      within[number] = test(text ?? "", number) || (parent > 0 && within[parent]);
    });
    return within;
  }

  // `step` is the smallest difference that must show.
  formatTime(time, step = time / 100) {
    if (this.unit === "cycles") return `${formatNumber(time)} cycles`;
    const [scale, unit] = step >= 1e4 && time >= 1e6 ? [1e6, "s"]
      : step >= 1 && time >= 1e3 ? [1e3, "ms"] : [1, "µs"];
    const digits = time > 0 ? Math.ceil(Math.log10(scale / step) - 1e-6) : 0;
    return `${formatNumber(time / scale, Math.min(Math.max(digits, 0), 3))} ${unit}`;
  }

  heading([key, heading]) {
    if (key.startsWith("time_") && heading === this.unit) heading = `time, ${heading}`;
    return heading.replace(/\bus\b/, "µs");
  }

  formatValue(key, value, levels) {
    if (value === null) return "–";
    if (NAMED.includes(key)) return this.path(key, value, levels);
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (typeof value === "string") return value;
    return formatNumber(value, key.endsWith("_us") ? 3 : /_percent$|_flight$/.test(key) ? 1 : 0);
  }
}
