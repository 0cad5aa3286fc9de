// SPDX-License-Identifier: MIT
import {byId, element, shorten} from "./text.js";

const MAX_TOOLTIP_TEXT = 160;

// Shows a title and [name, value] pairs beside a point of the window, and within the window.
export function showTooltip(x, y, title, pairs) {
  const tooltip = byId("tooltip");
  tooltip.hidden = false;
  tooltip.replaceChildren(element("b", shorten(title, MAX_TOOLTIP_TEXT)), ...pairs.map(([name, value]) => {
    const line = element("div");
    line.append(element("span", `${name}: `), shorten(value, MAX_TOOLTIP_TEXT));
    return line;
  }));
  const {clientWidth, clientHeight} = document.documentElement;
  tooltip.style.left = `${Math.max(Math.min(x + 14, clientWidth - tooltip.offsetWidth - 4), 0)}px`;
  tooltip.style.top = `${Math.max(Math.min(y + 14, clientHeight - tooltip.offsetHeight - 4), 0)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
