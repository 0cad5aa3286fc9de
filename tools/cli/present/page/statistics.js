// SPDX-License-Identifier: MIT
// The driver's statistics of one pipeline: a row for each statistic, and a column for each shader.
import {byId, element, formatNumber, shareOption} from "./text.js";

export class Statistics {
  constructor(state) {
    this.capture = state.capture;
    this.table = this.capture.table("statistics");
    if (this.table.count === 0) return;

    const [pipelineOf, shareOf] = ["pipeline", "pipeline_share_percent"].map((key) => this.table.column(key));
    const groups = new Map();
    for (let row = 0; row < this.table.count; row++) {
      const pipeline = pipelineOf(row);
      if (!groups.has(pipeline)) groups.set(pipeline, {pipeline, share: shareOf(row) ?? 0, rows: []});
      groups.get(pipeline).rows.push(row);
    }
    this.groups = [...groups.values()].sort((a, b) => b.share - a.share);

    const choice = byId("statistics-pipeline");
    choice.append(...this.groups.map(
      ({pipeline, share}) => shareOption(share, this.capture.name("pipeline", pipeline))));
    choice.onchange = () => this.show(choice.selectedIndex);
    state.listeners.push(() => {
      const index = this.groups.findIndex(({pipeline}) => pipeline === state.pickedPipeline);
      if (index >= 0) this.show(index);
    });
    byId("statistics-card").hidden = false;
    this.show(0);
  }

  show(index) {
    byId("statistics-pipeline").selectedIndex = index;
    const stages = new Map();
    const statistics = new Map();
    for (const row of this.groups[index].rows) {
      const [shader, stage, name, value, description] =
        ["shader", "stage", "statistic", "value", "description"].map((key) => this.table.column(key)(row));
      stages.set(shader, stage);
      if (!statistics.has(name)) statistics.set(name, {description, values: new Map()});
      statistics.get(name).values.set(shader, value);
    }

    const head = element("tr");
    head.append(element("th", "statistic", "text"), ...[...stages.values()].map((stage) => element("th", stage)),
      element("th", "the driver's description", "text"));
    byId("statistics").tHead.replaceChildren(head);
    byId("statistics").tBodies[0].replaceChildren(...[...statistics].map(([name, {description, values}]) => {
      const line = element("tr");
      line.append(element("td", name, "text"),
        ...[...stages.keys()].map((shader) => element("td", this.spell(values.get(shader) ?? null))),
        element("td", description, "text hint"));
      return line;
    }));
  }

  spell(value) {
    const isFraction = typeof value === "number" && !Number.isInteger(value);
    return isFraction ? formatNumber(value, 3) : this.capture.formatValue("value", value);
  }
}
