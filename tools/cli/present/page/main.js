// SPDX-License-Identifier: MIT
// Fills in the totals, and joins the timeline to the tables.
"use strict";

function showTotals(capture) {
  const {data, unit} = capture;
  const time = (key) => capture.formatTime(data[`${key}_${unit}`]);
  const mark = data.inferred ? "~" : "";
  const name = data.file.split("/").pop();
  document.title = `${name} · sqtt-capture`;
  document.getElementById("title").textContent = name;
  document.getElementById("subtitle").textContent = [
    data.source, data.gpu, data.generation,
    data.shader_clock_mhz && `${formatNumber(data.shader_clock_mhz)} MHz`,
  ].filter(Boolean).join(" · ");

  const tiles = [
    data[`time_${unit}`] === null ? ["GPU time", "–", "nothing was measured"]
      : ["GPU time", mark + time("time"), `${formatNumber(data.busy_percent, 1)}% of ${time("span")}`],
    data.frame_count > 1 && capture.span > 0 && ["Frames", formatNumber(data.frame_count),
      `mean GPU time ${capture.formatTime(data.time_per_frame_us)}`],
    ["Events", formatNumber(data.event_count),
      `pipelines: ${formatNumber(capture.nameCount("pipeline"))} · ` +
      `labels: ${formatNumber(capture.nameCount("label"))}`],
    data.waves > 0 && ["Waves", formatNumber(data.waves),
      `${formatNumber(data.waves_in_flight, 1)} in flight on average`],
    data.occupancy_percent !== null && ["Occupancy", `${formatNumber(data.occupancy_percent, 1)}%`,
      "of wave slots while busy"],
    ["Idle gaps", formatNumber(data.gap_count), `${time("gap")} in all`],
    data.barrier_count > 0 && ["Barriers", formatNumber(data.barrier_count),
      `${time("barrier")} in all`],
  ];
  for (const [title, value, detail] of tiles.filter(Boolean)) {
    const tile = document.getElementById("totals").appendChild(element("div"));
    tile.append(element("dt", title), element("dd", value));
    tile.lastChild.append(element("small", detail));
  }

  const notes = document.getElementById("notes");
  notes.append(...data.notes.map((note) => element("li", note[0].toUpperCase() + note.slice(1))));
  if (data.incomplete || data.event_count === 0) notes.className = "warning";
}

function showMix({categories}) {
  const used = (categories?.rows ?? []).filter(([, count]) => count > 0).sort((a, b) => b[1] - a[1]);
  const total = used.reduce((sum, [, count]) => sum + count, 0);
  document.getElementById("mix-card").hidden = total === 0;
  document.getElementById("mix-hint").textContent = `${formatNumber(total)} traced instructions`;
  used.forEach(([name, count], index) => {
    const part = document.getElementById("mix").appendChild(element("div"));
    const swatch = element("span", "", "swatch");
    part.style.flex = count / total * 100;
    part.style.background = swatch.style.background = colour(index, 66);
    const entry = element("li", `${name} ${formatNumber(100 * count / total, 1)}%`);
    entry.prepend(swatch);
    document.getElementById("mix-legend").append(entry);
  });
}

function showRow(capture, timeline, kind, row) {
  if (row === null) return timeline.setHighlight(null);
  const table = capture.data[`${kind}s`];
  const value = (key) => table.rows[row][capture.column(table, key)];
  if (NAMED.includes(kind)) {
    const within = capture.namesWithin(kind, (_, number) => number === value(kind));
    const events = capture.data.events.rows;
    const belongs = (event) => within[events[event][timeline.at[kind]]];
    let [from, to] = [Infinity, -Infinity];
    events.forEach((values, event) => {
      if (values[timeline.at.start] === null || !belongs(event)) return;
      from = Math.min(from, values[timeline.at.start]);
      to = Math.max(to, capture.data.event_ends.rows[event][0]);
    });
    timeline.setHighlight(belongs);
    if (from <= to) timeline.reveal(from, to);
  } else {
    timeline.setHighlight(kind === "event" ? (event) => event === row : null);
    if (value("start") !== null) timeline.reveal(value("start"), value("start") + value("time"));
  }
  timeline.canvas.scrollIntoView({block: "nearest", behavior: "smooth"});
}

addEventListener("DOMContentLoaded", () => {
  const capture = new Capture(JSON.parse(document.getElementById("data").textContent));
  showTotals(capture);
  showMix(capture.data);
  document.getElementById("timeline-card").hidden = capture.span === 0;

  const timeline = new Timeline(capture, document.getElementById("timeline"), (slice) => {
    timeline.setHighlight(slice?.kind === "event" ? (event) => event === slice.row : null);
    if (slice && slice.kind !== "label") tables.open(slice.kind, slice.row);
  });
  const tables = new Tables(capture, (kind, row) => showRow(capture, timeline, kind, row));
  document.getElementById("zoom-in").onclick = () => timeline.zoom(0.5);
  document.getElementById("zoom-out").onclick = () => timeline.zoom(2);
  document.getElementById("zoom-all").onclick = () => timeline.show(0, capture.span);
});
