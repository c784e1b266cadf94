"use strict";

const kindColour = (map, kind) => {
  if (!map.kinds[kind].opcodes.length) return shades.neutral;
  return palette[(kind - (map.kinds[0].opcodes.length ? 0 : 1)) % palette.length];
};
const kindName = (kind) => kind.opcodes.join(" + ") || "no vector op";

/** The last two tiled axes make a panel, and the others number the panels. A single tiled axis is wrapped. */
function mapLayout(grid, width) {
  const axes = [...grid.keys()].filter((axis) => grid[axis] > 1);
  const cells = product(grid);
  const wrapped = axes.length < 2;
  const columns = wrapped ? Math.min(cells, Math.max(16, Math.ceil(Math.sqrt(2 * cells)))) : grid[axes.at(-1)];
  const rows = wrapped ? Math.ceil(cells / columns) : grid[axes.at(-2)];
  const panels = Math.ceil(cells / (rows * columns));
  const gap = panels > 100 ? 2 : 8;
  let best = { fit: -Infinity };
  for (let across = 1; across <= panels; ++across) {
    const down = Math.ceil(panels / across);
    const wide = (width - gap * (across - 1)) / (across * columns);
    const high = (260 - gap * (down - 1)) / (down * rows);
    if (Math.min(wide, high, 32) >= best.fit) best = { fit: Math.min(wide, high, 32), across, down, wide, high };
  }
  const [wide, high] = [clamp(best.wide, 0.1, 48), clamp(best.high, 0.1, 32)];
  return { ...best, axes, wrapped, cells, columns, rows, panels, wide, high, gap,
    panelWidth: columns * wide + gap, panelHeight: rows * high + gap };
}

function describeCell({ map, tile }, index) {
  const kind = map.kinds[unpack(map.cells, index, 2) - 1];
  if (!kind) return null;
  const origin = map.grid.map((count, axis) =>
    (Math.floor(index / product(map.grid.slice(axis + 1))) % count) * map.block[axis] * tile[axis]);
  const single = product(map.block) === 1;
  return [kindName(kind), `${single ? "tile" : "one of the tiles in the block"} at ${bracketed(origin)}`,
    `core ${unpack(map.cores, index, 2)}`];
}

function mapNote({ map, tile, tiles }, { axes, wrapped, panels }) {
  const sentences = [`${counted(tiles, "tile")} of ${bracketed(tile)} over ${bracketed(map.space)}.`];
  if (!wrapped) sentences.push(`Axis ${axes.at(-2)} runs down and axis ${axes.at(-1)} across.`);
  else if (axes.length) sentences.push(`Axis ${axes[0]} runs across, row after row.`);
  if (panels > 1) sentences.push(`The panels follow ${axes.length > 3 ? "axes" : "axis"} ${axes.slice(0, -2).join(", ")}.`);
  if (product(map.block) > 1) {
    sentences.push(`Downsampled: a cell is a block of ${bracketed(map.block)} tiles, and shows a rarer kind if it has one.`);
  }
  return sentences.join(" ");
}

function showTileMap(kernel) {
  const { map } = kernel;
  const canvas = byId("map");
  canvas.hidden = !map;
  showLegend(byId("map-legend"),
    (map?.kinds ?? []).map((kind, index) => [kindColour(map, index), `${kindName(kind)}: ${grouped(kind.count)}`]));
  if (!map) {
    byId("map-note").textContent = "This kernel has no tiled space to draw.";
    return;
  }
  const layout = mapLayout(map.grid, canvas.clientWidth);
  const { cells, columns, rows, across, down, wide, high, gap, panelWidth, panelHeight } = layout;
  const { box } = prepare(canvas, down * panelHeight - gap);
  // Edges fall on whole pixels, so that small cells leave no seams.
  const stretch = (start, size) => [Math.round(start), Math.max(1, Math.round(start + size) - Math.round(start) - (size >= 5))];
  let drawn = 0;
  for (let index = 0; index < cells; ++index) {
    const kind = unpack(map.cells, index, 2) - 1;
    if (kind < 0) continue;
    const panel = Math.floor(index / (rows * columns));
    const [x, width] = stretch((panel % across) * panelWidth + (index % columns) * wide, wide);
    const [y, height] = stretch(Math.floor(panel / across) * panelHeight + (Math.floor(index / columns) % rows) * high, high);
    box(kindColour(map, kind), x, y, width, height);
    ++drawn;
  }
  canvas.dataset.cells = drawn;
  byId("map-note").textContent = mapNote(kernel, layout);
  onHover(canvas, (x, y) => {
    const [column, row] = [Math.floor((x % panelWidth) / wide), Math.floor((y % panelHeight) / high)];
    if (column >= columns || row >= rows || x >= across * panelWidth) return null;
    const panel = Math.floor(y / panelHeight) * across + Math.floor(x / panelWidth);
    return describeCell(kernel, (panel * rows + row) * columns + column);
  });
}
