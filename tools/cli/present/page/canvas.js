// SPDX-License-Identifier: MIT
// What the two canvases share: sharp pixels, the theme's colours, and text that fits.
import {charactersOf, shorten} from "./text.js";

// Clears the canvas, and gives a context whose unit is the CSS pixel.
export function beginDrawing(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const style = getComputedStyle(canvas);
  const theme = Object.fromEntries(["card", "text", "muted", "line", "accent", "tint"].map(
    (name) => [name, style.getPropertyValue(`--${name}`)]));
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  pen.textRendering = "optimizeSpeed"; // No ligatures in hashes.
  pen.textBaseline = "middle";
  return {pen, theme, width, height};
}

export function fillBox(pen, style, x, y, width, height) {
  pen.fillStyle = style;
  pen.fillRect(x, y, width, height);
}

export function drawText(pen, text, x, y, room, style) {
  text = shorten(text, Math.ceil(room / 3));
  const {width} = pen.measureText(text);
  if (width > room) text = shorten(text, Math.floor(charactersOf(text).length * room / width));
  pen.fillStyle = style;
  pen.fillText(text, x, y, room);
}

// Draws at the next frame, and gives a function that asks for that again. A new size or theme asks too.
export function redrawer(canvas, draw) {
  let isAsked = false;
  const ask = () => {
    if (isAsked) return;
    isAsked = true;
    requestAnimationFrame(() => {
      isAsked = false;
      draw();
    });
  };
  new ResizeObserver(ask).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", ask);
  ask();
  return ask;
}
