// SPDX-License-Identifier: MIT
// The parts of the page that never change: its title, the answer, the instruction mix and the notes.
import {byId, colour, element, formatNumber, legendEntry} from "./text.js";

function showTitle({data}) {
  const name = data.file.split("/").pop();
  document.title = `${name} · sqtt-capture`;
  byId("title").textContent = name;
  byId("subtitle").textContent = [
    data.program, data.device ?? data.gpu, data.source, data.generation,
    data.shader_clock_mhz && `${formatNumber(data.shader_clock_mhz)} MHz`,
    data.frame_option && `only the frames of --frame ${data.frame_option}`,
  ].filter(Boolean).join(" · ");
}

function showAnswer(capture) {
  const {data, unit} = capture;
  const time = (key) => capture.formatTime(data[`${key}_${unit}`]);
  const answer = capture.table("answer");
  const lines = Array.from({length: answer.count},
    (_, row) => ["heading", "text"].map((key) => answer.column(key)(row)));
  lines.push(
    ["GPU time", data[`time_${unit}`] === null ? "nothing was measured"
      : `${data.inferred ? "~" : ""}${time("time")} in ${formatNumber(data.event_count)} ` +
        `event${data.event_count === 1 ? "" : "s"}, ${formatNumber(data.busy_percent, 1)}% of ${time("span")}` +
        (data.layer_idle_us ? `, not counting ${time("layer_idle")} of waiting for the layer` : "")],
    data.disturbance && ["Timestamps", data.disturbance],
    data.waves > 0 && ["Waves", `${formatNumber(data.waves)}, ${formatNumber(data.waves_in_flight, 1)} in flight on average`],
    data.occupancy_percent !== null &&
      ["Occupancy", `${formatNumber(data.occupancy_percent, 1)}% of wave slots while busy`],
    data.barrier_count > 0 && ["Barriers", `${formatNumber(data.barrier_count)}, ${time("barrier")} in all`]);
  for (const [heading, text] of lines.filter(Boolean)) {
    byId("answer").append(element("dt", heading), element("dd", text));
  }
}

function showMix(categories) {
  const used = Array.from({length: categories.count},
    (_, row) => ["name", "count"].map((key) => categories.column(key)(row)))
    .filter(([, count]) => count > 0).sort((a, b) => b[1] - a[1]);
  const total = used.reduce((sum, [, count]) => sum + count, 0);
  byId("mix-card").hidden = total === 0;
  byId("mix-hint").textContent = `${formatNumber(total)} traced instructions`;
  used.forEach(([name, count], index) => {
    const part = byId("mix").appendChild(element("div"));
    part.style.flex = count / total * 100;
    part.style.background = colour(index, 66);
    byId("mix-legend").append(legendEntry(`${name} ${formatNumber(100 * count / total, 1)}%`, colour(index, 66)));
  });
}

function showNotes(capture) {
  const {data} = capture;
  const notes = [...data.notes];
  if (!data.is_calibrated && capture.table("call_slices").count) {
    notes.push("the CPU's calls are not in the timeline, since the driver could not relate its clock to the GPU's");
  }
  byId("notes").append(...notes.map((note) => element("li", note[0].toUpperCase() + note.slice(1))));
  if (data.incomplete || data.event_count === 0) byId("notes").className = "warning";
}

export function showOverview(capture) {
  showTitle(capture);
  showAnswer(capture);
  showMix(capture.table("categories"));
  showNotes(capture);
}
