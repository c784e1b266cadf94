// The heat map of a sweep.
"use strict";

const heatStops = [[253, 240, 170], [134, 208, 150], [42, 157, 170], [47, 90, 168], [74, 48, 140]];
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const unfitColour = () => (darkScheme.matches ? "#454c57" : "#d5d9df");
const illegalColour = "#f3c1bd";
const bestColour = "#d6457a";
// Cells that hold text have the same colours in both themes, so their text does too.
const cellInk = "#1c2430";
const mostCells = { across: 256, down: 128 };

function heatColour(share) {
  const position = share * (heatStops.length - 1);
  const low = Math.min(Math.floor(position), heatStops.length - 2);
  return `rgb(${heatStops[low].map((level, channel) =>
    Math.round(level + (heatStops[low + 1][channel] - level) * (position - low)))})`;
}

/** One side of the map. Neighbouring values share a cell if there are more than `most`. */
function mapSide(axis, most) {
  if (!axis) return { name: "", labels: [""], step: 1, place: () => 0 };
  const step = Math.ceil(axis.labels.length / most);
  return { name: axis.name, labels: axis.labels.filter((_, place) => place % step === 0), step,
    place: (point) => Math.floor(axis.places[point.index] / step) };
}

/** The default schedule lies on no axis, so it gets a row of its own under the others. */
function withDefaultRow(down, points) {
  if (!points.some((point) => point.isDefault)) return down;
  return { ...down, labels: [...down.labels, ""], place: (point) => (point.isDefault ? down.labels.length : down.place(point)) };
}

/** Each cell has its best point and its count of points. The array has holes where no point was swept. */
function fillCells(points, across, down) {
  const cells = [];
  for (const point of points) {
    const cell = (cells[down.place(point) * across.labels.length + across.place(point)] ??= { point, count: 0 });
    ++cell.count;
    if (compare(standing(point), standing(cell.point)) < 0) cell.point = point;
  }
  return cells;
}

function showHeatLegend(low, high, binned, anyIllegal) {
  const legend = byId("heat-legend");
  showLegend(legend, [[bestColour, "\u2605 the best point"], [shades.ink, "chosen"], [unfitColour(), "doesn't fit"],
    ...(anyIllegal ? [[illegalColour, "illegal"]] : [])]);
  for (const { style } of [...legend.querySelectorAll("i")].slice(0, 2))
    Object.assign(style, { border: `2px solid ${style.backgroundColor}`, background: "none" });
  if (binned) legend.append(element("span", "note", "Neighbouring values share a cell."));
  if (low > high) return;
  const scale = Object.assign(element("i"), { id: "scale" });
  scale.style.background = `linear-gradient(to right, ${heatStops.map((stop) => `rgb(${stop})`)})`;
  const entry = element("span");
  entry.append(grouped(low), scale, `${grouped(high)} cycles, on a log scale`);
  legend.prepend(entry);
}

function drawSides({ pen, write }, { left, top, cellWidth, cellHeight }, across, down) {
  const cut = (label) => (label.length > 20 ? `\u2026${label.slice(-19)}` : label);
  const widest = Math.max(...across.labels.map((label) => pen.measureText(cut(label)).width));
  pen.textAlign = "center";
  write(shades.ink, across.name, left + (cellWidth * across.labels.length) / 2, 8);
  across.labels.forEach((label, column) => {
    if (column % Math.ceil((widest + 10) / cellWidth) === 0)
      write(shades.muted, cut(label), left + (column + 0.5) * cellWidth, top - 10);
  });
  pen.textAlign = "right";
  write(shades.ink, cut(down.name), left - 8, top - 10);
  down.labels.forEach((label, row) => {
    if (row % Math.ceil(14 / cellHeight) === 0) write(shades.muted, cut(label), left - 8, top + (row + 0.5) * cellHeight);
  });
}

/** The nearest cell in the direction of an arrow key. `from` is a column and a row. */
function cellToward(key, from, cells, columns) {
  const [right, below] = arrows[key] ?? [0, 0];
  let nearest;
  cells.forEach((cell, place) => {
    const [x, y] = [(place % columns) - from[0], Math.floor(place / columns) - from[1]];
    const distance = [Math.abs(x * below + y * right), x * right + y * below];
    if (distance[1] > 0 && (!nearest || compare(distance, nearest.distance) < 0)) nearest = { cell, distance };
  });
  return nearest?.cell;
}

/** Draws `points` over two axes, either of which may be missing. `describe` gives the lines for a point's tip. */
function drawHeatMap({ points, axes, chosen, choose, describe }) {
  const across = mapSide(axes.across, mostCells.across);
  const down = withDefaultRow(mapSide(axes.down, mostCells.down), points);
  const [columns, rows] = [across.labels.length, down.labels.length];
  const cells = fillCells(points, across, down);
  const times = cells.map((cell) => cell.point.cycles).filter((cycles) => cycles !== null);
  // If no point of a problem is legal, its what-if cycles keep their heat colours.
  const flagged = (point) => point.illegal && !point.problem.best.illegal;
  const low = times.reduce((least, cycles) => Math.min(least, cycles), Infinity);
  const high = times.reduce((most, cycles) => Math.max(most, cycles), 0);

  const canvas = byId("heat");
  const longest = Math.max(...[down.name, ...down.labels].map((label) => Math.min(label.length, 20)));
  const [left, top, cellHeight] = [16 + 7 * longest, 38, clamp(Math.floor(380 / rows), 4, 40)];
  const surface = prepare(canvas, top + rows * cellHeight + 3);
  const { pen, width, box, write } = surface;
  const cellWidth = Math.min((width - left - 3) / columns, 280);
  drawSides(surface, { left, top, cellWidth, cellHeight }, across, down);

  const gap = Math.min(cellWidth, cellHeight) > 10 ? 2 : 0;
  const frameOf = (point) => {
    const [x, y] = [left + across.place(point) * cellWidth, top + down.place(point) * cellHeight];
    return point.isDefault ? [x, y + cellHeight / 4, columns * cellWidth, 0.75 * cellHeight] : [x, y, cellWidth, cellHeight];
  };
  const labelled = cellHeight >= 14 && cellWidth > pen.measureText(`\u2605 ${grouped(high)}`).width + 4;
  pen.textAlign = "center";
  cells.forEach(({ point }) => {
    const [x, y, wide, tall] = frameOf(point);
    const fits = point.cycles !== null;
    const share = fits ? Math.log((point.cycles + 1) / (low + 1)) / (Math.log((high + 1) / (low + 1)) || 1) : 0;
    const colour = flagged(point) ? illegalColour : heatColour(share);
    box(fits ? colour : unfitColour(), Math.round(x + gap / 2), y + gap / 2,
      Math.round(x + wide) - Math.round(x) - gap, tall - gap);
    const figure = fits && labelled ? grouped(point.cycles) : "";
    const text = `${isBest(point) ? "\u2605 " : ""}${point.isDefault ? `the default schedule: ${outcomeText(point)}` : figure}`;
    write(share > 0.5 && !flagged(point) ? "white" : cellInk, text.trim(), x + wide / 2, y + tall / 2);
  });
  for (const [point, strokeStyle] of [[chosen, shades.ink], [chosen.problem.best, bestColour]]) {
    if (!points.includes(point)) continue;
    Object.assign(pen, { strokeStyle, lineWidth: 2.5 }).strokeRect(...frameOf(point));
  }

  const cellAt = (x, y) => {
    const column = Math.floor((x - left) / cellWidth);
    if (column < 0 || column >= columns) return undefined;
    const first = Math.floor((y - top) / cellHeight) * columns;
    return cells[first]?.point.isDefault ? cells[first] : cells[first + column];
  };
  onHover(canvas, (x, y) => {
    const cell = cellAt(x, y);
    const among = cell?.point.cycles === null ? "The first" : "The best";
    return cell && [...describe(cell.point), cell.count > 1 && `${among} of ${grouped(cell.count)} points here.`];
  });
  canvas.onclick = (event) => {
    const cell = cellAt(event.offsetX, event.offsetY);
    if (cell) choose(cell.point);
  };
  canvas.onkeydown = (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const cell = cellToward(event.key, [across.place(chosen), down.place(chosen)], cells, columns);
    if (cell) choose(cell.point);
  };
  Object.assign(canvas.dataset, { cells: Object.keys(cells).length, fitting: times.length });
  showHeatLegend(low, high, across.step > 1 || down.step > 1, cells.some(({ point }) => flagged(point)));
}
