// SPDX-License-Identifier: MIT
import {Capture} from "./data.js";
import {FrameGraph} from "./frame_graph.js";
import {Listing} from "./listing.js";
import {showOverview} from "./overview.js";
import {State} from "./state.js";
import {Statistics} from "./statistics.js";
import {Tables} from "./tables.js";
import {byId} from "./text.js";
import {Timeline} from "./timeline.js";
import {TimelineInput} from "./timeline_input.js";

function main() {
  const capture = new Capture(JSON.parse(byId("data").textContent));
  const state = new State(capture);
  showOverview(capture);
  byId("timeline-card").hidden = capture.span === 0;

  const timeline = new Timeline(state);
  const tables = new Tables(state, () => {
    if (state.picked === null) return;
    timeline.revealPicked();
    timeline.scroller.scrollIntoView({block: "nearest"});
  });
  new TimelineInput(timeline, () => tables.scrollToPicked());
  new FrameGraph(state);
  new Listing(state);
  new Statistics(state);
}

main();
