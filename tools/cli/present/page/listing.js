// SPDX-License-Identifier: MIT
// One shader's instructions, with their costs, their loops, and what each wait waits for.
import {byId, element, formatNumber, shareOption} from "./text.js";

const FIGURES = ["hits", "latency_cycles", "stall_cycles", "idle_cycles"];
const MAX_LOOP_DEPTH = 8;

const spellOffset = (offset) => `+0x${offset.toString(16)}`;

export class Listing {
  constructor(state) {
    this.shaders = state.capture.table("shaders");
    this.instructions = state.capture.table("instructions");
    if (this.instructions.count === 0) return;

    // The instructions are in the order of their shaders, and the last shaders may have none.
    const shaderOf = this.instructions.column("shader");
    this.firstRows = [];
    for (let row = 0; row < this.instructions.count; row++) this.firstRows[shaderOf(row)] ??= row;

    const choice = byId("shader");
    choice.append(...this.firstRows.map((_, shader) => shareOption(
      ...["cost_percent", "pipeline", "stage"].map((key) => this.shaders.column(key)(shader)))));
    choice.onchange = () => this.show(choice.selectedIndex);
    state.listeners.push(() => this.follow(state));
    byId("listing-card").hidden = false;
    this.show(0);
  }

  // A picked pipeline or event brings up its costliest shader.
  follow({capture, pickedPipeline}) {
    if (pickedPipeline === null) return;
    const name = capture.name("pipeline", pickedPipeline);
    const shader = this.firstRows.findIndex((_, row) => this.shaders.column("pipeline")(row) === name);
    if (shader >= 0) this.show(shader);
  }

  show(shader) {
    byId("shader").selectedIndex = shader;
    const [summary, ...card] = ["summary", "resources", "occupancy"].map(
      (key) => this.shaders.column(key)(shader));
    byId("shader-summary").textContent = summary;
    byId("shader-card").textContent = card.filter(Boolean).join(" · ");

    const first = this.firstRows[shader];
    const count = (this.firstRows[shader + 1] ?? this.instructions.count) - first;
    const rows = Array.from({length: count}, (_, index) => first + index);
    const cost = this.instructions.column("cost_cycles");
    const highest = rows.reduce((most, row) => Math.max(most, cost(row)), 1);
    const total = Math.max(this.shaders.column("cost_cycles")(shader), 1);
    this.lines = new Map();
    const body = byId("listing").tBodies[0];
    body.replaceChildren();
    for (const row of rows) body.append(this.line(row, cost(row) / total, cost(row) / highest));
    if (count > 0) this.scrollTo(body.rows[rows.findIndex((row) => cost(row) >= highest)]);
  }

  line(row, share, length) {
    const value = (key) => this.instructions.column(key)(row);
    const hasRun = value("hits") > 0;
    const line = element("tr", "", hasRun ? "" : "not-run");
    const bar = element("td", hasRun ? formatNumber(100 * share, 1) : "", "share");
    bar.style.setProperty("--share", `${100 * length}%`);

    const code = element("td", value("text") ?? `(${value("kind")})`, "text code");
    code.style.setProperty("--loops", Math.min(value("loop_depth"), MAX_LOOP_DEPTH));
    code.classList.toggle("loop-start", value("loop_end") !== null);
    const awaited = value("waits_for")?.split(" ") ?? [];
    if (awaited.length > 0) code.append(element("small", "waits for"));
    for (const offset of awaited) {
      const link = element("button", offset);
      link.onclick = () => this.mark(offset);
      code.append(link);
    }

    const offset = spellOffset(value("offset"));
    line.append(element("td", offset, "text"),
      ...FIGURES.map((key) => element("td", hasRun ? formatNumber(value(key)) : "")), bar, code);
    this.lines.set(offset, line);
    return line;
  }

  mark(offset) {
    for (const [other, line] of this.lines) line.classList.toggle("awaited", other === offset);
    this.lines.get(offset).scrollIntoView({block: "nearest"});
  }

  // Scrolls the listing, but not the page.
  scrollTo(line) {
    const scroller = byId("listing").parentElement;
    scroller.scrollTop = (line?.offsetTop ?? 0) - scroller.clientHeight * 2 / 3;
  }
}
