// What the timeline and the tile map share: the colours of micro-ops, and the ways to zoom, pan and read.
"use strict";

/** The names of the pipes of the case that is shown. */
let pipes = [];
const kindName = (kind) => kind.opcodes.join(" + ") || "no vector op";
const kindColours = new Map([["no vector op", shades.neutral],
  ["COPY", "#9b7be0"], ["PAD", "#e6c619"], ["VEC_DUP", "#45c4d6"], ["FILLPAD", "#b5764f"]]);

/** Gives each vector opcode on the page, and each set of them that a tile uses, a colour of its own. */
function assignKindColours(cases) {
  const spare = ["#e58fd0", "#a3c94a", "#f2a59a", "#9fb8f5", "#c257c9", "#8fdcb8", "#b8a274"];
  const names = cases.flatMap(({ timeline, kernels }) => [
    ...(timeline?.labels ?? []).filter(([, pipe]) => timeline.pipes[pipe] === "V").map(([opcode]) => opcode),
    ...(kernels ?? []).flatMap(({ map }) => map?.kinds.map(kindName) ?? [])]);
  for (const name of names) {
    if (!kindColours.has(name)) kindColours.set(name, spare.shift() ?? `hsl(${137.5 * kindColours.size} 45% 68%)`);
  }
}

/** Wires a view to its canvases and to the buttons of its card. The first canvas takes the keys. A view has
    zoom(factor, x, y), pan(dx, dy), step(across, down) and reset(). The wheel zooms with Ctrl, as a pinch does, and otherwise scrolls. */
function control(view, canvases) {
  const zooms = { "+": () => view.zoom(2), "=": () => view.zoom(2), "-": () => view.zoom(0.5), 0: () => view.reset() };
  for (const button of canvases[0].closest(".card").querySelectorAll("[data-key]")) button.onclick = zooms[button.dataset.key];
  canvases[0].onkeydown = (event) => {
    const arrow = arrows[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || zooms[event.key])) return;
    event.preventDefault();
    if (!arrow) zooms[event.key]();
    else if (event.shiftKey) view.pan(100 * arrow[0], 100 * arrow[1]);
    else view.step(...arrow);
  };
  for (const canvas of canvases) {
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      view.zoom(0.8 ** Math.sign(event.deltaY), event.offsetX, event.offsetY);
    };
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => void (event.buttons && view.pan(-event.movementX, -event.movementY));
  }
}

/** Says under a canvas what the keyboard's cursor is on. */
function showReading(target, lines) {
  target.textContent = (lines || []).filter(Boolean).join(" \u00b7 ");
}

function outline(pen, x, y, width, height) {
  Object.assign(pen, { strokeStyle: shades.ink, lineWidth: 2 }).strokeRect(x, y, width, height);
}
