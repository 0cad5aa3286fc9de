// SPDX-License-Identifier: MIT
// Elements, numbers and colours. Names reach the page only as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, text, className) {
  const created = document.createElement(tag);
  created.textContent = text ?? "";
  if (className) created.className = className;
  return created;
}

// Shows a button that stays pressed until the next click. `onChange` learns whether it is.
export function offerToggle(id, onChange) {
  const button = byId(id);
  button.hidden = false;
  button.onclick = () => {
    const isPressed = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", isPressed);
    onChange(isPressed);
  };
}

export function swatch(background) {
  const created = element("span", "", "swatch");
  created.style.background = background;
  return created;
}

export function legendEntry(text, background) {
  const entry = element("li", text);
  entry.prepend(swatch(background));
  return entry;
}

const numberFormats = [0, 1, 2, 3].map((digits) => new Intl.NumberFormat("en", {
  minimumFractionDigits: digits,
  maximumFractionDigits: digits,
}));
export const formatNumber = (value, digits = 0) => numberFormats[digits].format(value);

export function formatBytes(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; bytes >= 999.5 && unit < units.length - 1; unit++) bytes /= 1000;
  return `${formatNumber(bytes, unit === 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const segmenter = new Intl.Segmenter();
// Characters as people see them: an emoji may be many code points.
export const charactersOf = (text) => Array.from(segmenter.segment(text), ({segment}) => segment);

// Cuts out the middle. The end of a name or a path tells it from its neighbours, so the end gets
// the larger part.
export function shorten(text, length) {
  if (text.length <= length) return text;
  const characters = charactersOf(text);
  if (characters.length <= length) return text;
  const head = Math.floor((length - 1) / 3);
  const tail = characters.slice(characters.length - Math.max(length - 1 - head, 0));
  return `${characters.slice(0, Math.max(head, 0)).join("")}…${tail.join("")}`;
}

const MAX_CHOICE_LENGTH = 48;
// An entry of a list of shaders or pipelines, such as "61.0% · blur · compute".
export function shareOption(percent, name, detail) {
  const parts = [`${formatNumber(percent ?? 0, 1)}%`, name && shorten(name, MAX_CHOICE_LENGTH), detail];
  return element("option", parts.filter(Boolean).join(" · "));
}

// Hues by the golden angle, so that neighbouring numbers differ.
export const colour = (number, lightness) => `hsl(${(222 + number * 137.5) % 360} 58% ${lightness}%)`;
export const NEUTRAL = "#b4bac8";
export const pipelineColour = (pipeline) => (pipeline ? colour(pipeline + 4, 72) : NEUTRAL);
export const BOUND_COLOURS = {cpu: "#f0b45c", gpu: "#8fabf2", present: "#8fd0a8"};
