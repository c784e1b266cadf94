// What all pages share. Text reaches the document only through textContent.
"use strict";

const palette = ["#2f6fde", "#f08c2e", "#2aa876", "#9b59d0", "#c9452f", "#1f9bb5", "#8a7a22", "#c2478f"];
// The theme's colours, for canvases. Scripts read them once, so a change of theme loads the page again.
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const shades = Object.fromEntries(["ink", "muted", "line", "paper", "card", "neutral"].map((name) => [name, themeColour(name)]));
matchMedia("(prefers-color-scheme: dark)").onchange = () => matchMedia("print").matches || location.reload();

const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const byId = (id) => document.getElementById(id);
const grouped = (number) => Math.round(number).toLocaleString("en-US");
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.01 ? 1 : 0)}%`;
const bracketed = (numbers) => `[${numbers.join(", ")}]`;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const product = (numbers) => numbers.reduce((total, number) => total * number, 1);

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** The number at `index` in a text that `pack` wrote. */
function unpack(text, index, width = 1) {
  const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
  let value = 0;
  for (let place = 0; place < width; ++place) value = 64 * value + digits.indexOf(text[index * width + place]);
  return value;
}

/** Clears a canvas, and gives a pen that works in CSS pixels. */
function prepare(canvas, height) {
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  const scale = Math.min(devicePixelRatio, 16000 / height); // browsers refuse a taller canvas
  Object.assign(canvas, { width: width * scale, height: height * scale });
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
  const box = (colour, ...rectangle) => {
    pen.fillStyle = colour;
    pen.fillRect(...rectangle);
  };
  const write = (colour, text, x, y) => {
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
  };
  return { pen, width, box, write };
}

/** Shows the lines that `describe(x, y)` returns, beside the pointer. */
function onHover(target, describe) {
  const tip = byId("tip");
  target.onmouseleave = () => (tip.hidden = true);
  target.onmousemove = (event) => {
    const lines = describe(event.offsetX, event.offsetY);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  };
}

/** `entries` are pairs of a colour and its meaning. */
function showLegend(target, entries) {
  target.replaceChildren(...entries.map(([colour, text]) => {
    const entry = element("span", "", text);
    entry.prepend(element("i"));
    entry.firstChild.style.background = colour;
    return entry;
  }));
}

/** `figures` are triples of a label, a value and a note. */
function showFigures(target, figures) {
  target.replaceChildren(...figures.map(([label, value, note]) => {
    const card = element("div", "card");
    card.append(element("div", "note", label), element("b", "", value), element("div", "note", note));
    return card;
  }));
}

/** Stacked bars on one scale. A row is {label, note, parts}; a part is [colour, value, description]. */
function showBars(target, rows, full) {
  target.replaceChildren(...rows.flatMap(({ label, note, parts }) => {
    const track = element("div", "track");
    for (const [colour, value, description] of parts) {
      const part = track.appendChild(element("div"));
      Object.assign(part.style, { background: colour, width: `${(100 * value) / (full || 1)}%` });
      onHover(part, () => [description]);
    }
    return [element("span", "", label), track, element("span", "", note)];
  }));
}

/** Fills a selector, which is hidden if there is no choice. */
function offer(select, labels) {
  select.replaceChildren(...labels.map((label) => element("option", "", label)));
  select.hidden = labels.length < 2;
}

/** Shows a text in its card, or hides the card if the text is empty. */
function showText(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

/** Runs a page's script on its data. */
function showPage(draw) {
  const { title, data } = JSON.parse(byId("content").textContent);
  document.title = title;
  document.body.append(Object.assign(element("div"), { id: "tip", hidden: true }));
  draw(data);
  document.body.dataset.drawn = "yes";
}

addEventListener("error", (event) => {
  document.body.dataset.error = event.message;
  document.body.prepend(element("p", "card problem", `This page could not be drawn: ${event.message}`));
});
