// The map of a kernel's tiles, by kind.
"use strict";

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
  return { ...best, axes, wrapped, cells, columns, rows, panels, wide, high, gap };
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
    sentences.push(`Downsampled: a cell is a block of ${bracketed(map.block)} tiles, and shows the rarest kind in it.`);
  }
  return sentences.join(" ");
}

/** One direction of the map: `panels` of `cells` each, seen through a window of `extent` pixels. */
class MapAxis {
  constructor(panels, cells, size, gap) {
    Object.assign(this, { panels, cells, size, gap, least: size, offset: 0 });
    this.extent = Math.max(1, Math.ceil(this.whole));
  }

  get panelSize() { return this.cells * this.size + this.gap; }
  get whole() { return this.panels * this.panelSize - this.gap; }
  pan(pixels) { this.offset = clamp(this.offset + pixels, 0, Math.max(0, this.whole - this.extent)); }

  /** The pixel at which a cell starts. `place` counts the cells of all the panels in turn. */
  startOf(place) { return Math.floor(place / this.cells) * this.panelSize + (place % this.cells) * this.size - this.offset; }

  placeAt(pixel) {
    const cell = Math.floor(((pixel + this.offset) % this.panelSize) / this.size);
    const panel = Math.floor((pixel + this.offset) / this.panelSize);
    return cell < this.cells && panel < this.panels ? panel * this.cells + cell : NaN;
  }

  zoom(factor, pixel) {
    const share = (pixel + this.offset) / this.whole;
    this.size = clamp(this.size * factor, this.least, Math.max(this.least, 32));
    this.pan(share * this.whole - pixel - this.offset);
  }

  reveal(place) { this.pan(clamp(0, this.startOf(place) + this.size - this.extent, this.startOf(place))); }

  /** A cell's [start, size] in whole pixels, so that small cells leave no seams. A sub-pixel cell gets two pixels. */
  pixels(place) {
    const start = this.startOf(place);
    if (start + this.size <= 0 || start >= this.extent) return null;
    if (this.size < 1) return [Math.min(Math.round(start), this.extent - 2), 2];
    return [Math.round(start), Math.round(start + this.size) - Math.round(start) - (this.size >= 5)];
  }
}

class TileMap {
  constructor(kernel) {
    this.kernel = kernel;
    this.layout = mapLayout(kernel.map.grid, byId("map").clientWidth);
    this.colours = kernel.map.kinds.map((kind) => kindColours.get(kindName(kind)));
    this.cursor = null; // the keyboard cursor's place, across and down
    showLegend(byId("map-legend"),
      kernel.map.kinds.map((kind, index) => [this.colours[index], `${kindName(kind)}: ${grouped(kind.count)}`]));
    byId("map-note").textContent = mapNote(kernel, this.layout);
    showReading(byId("map-reading"), []);
    control(this, [byId("map")]);
    onHover(byId("map"), (x, y) => this.describe(this.x.placeAt(x), this.y.placeAt(y)));
    this.reset();
  }

  reset() {
    const { across, down, columns, rows, wide, high, gap } = this.layout;
    this.x = new MapAxis(across, columns, wide, gap);
    this.y = new MapAxis(down, rows, high, gap);
    this.x.extent = byId("map").clientWidth;
    this.draw();
  }

  /** A map that is zoomed or has a cursor keeps its layout. Any other map is laid out anew. */
  resize() {
    if (!this.cursor && [this.x, this.y].every((axis) => axis.size === axis.least)) {
      this.layout = mapLayout(this.kernel.map.grid, byId("map").clientWidth);
      return this.reset();
    }
    this.x.extent = byId("map").clientWidth;
    this.pan(0, 0);
  }

  /** Zooms about `pixel` if it is given, or else about the cursor, or else about the middle. */
  zoom(factor, ...pixel) {
    [this.x, this.y].forEach((axis, index) => {
      const about = this.cursor ? clamp(axis.startOf(this.cursor[index]), 0, axis.extent) : axis.extent / 2;
      axis.zoom(factor, pixel[index] ?? about);
    });
    this.draw();
  }

  pan(dx, dy) {
    this.x.pan(dx);
    this.y.pan(dy);
    this.draw();
  }

  step(...moves) {
    this.cursor = [this.x, this.y].map((axis, index) => {
      const wanted = this.cursor ? this.cursor[index] + moves[index] : axis.placeAt(0) || 0;
      const place = clamp(wanted, 0, axis.panels * axis.cells - 1);
      axis.reveal(place);
      return place;
    });
    showReading(byId("map-reading"), this.describe(...this.cursor) ?? ["no tile"]);
    this.draw();
  }

  describe(x, y) {
    const { across, columns, rows, cells } = this.layout;
    const panel = Math.floor(y / rows) * across + Math.floor(x / columns);
    const index = (panel * rows + (y % rows)) * columns + (x % columns);
    return index < cells ? describeCell(this.kernel, index) : null;
  }

  /** The rarest kind is drawn last, so that it shows where cells share a pixel. */
  draw() {
    const { map } = this.kernel;
    const { across, columns, rows, cells } = this.layout;
    const boxes = map.kinds.map(() => []);
    for (let index = 0; index < cells; ++index) {
      const panel = Math.floor(index / (rows * columns));
      const x = this.x.pixels((panel % across) * columns + (index % columns));
      const y = this.y.pixels(Math.floor(panel / across) * rows + (Math.floor(index / columns) % rows));
      if (x && y) boxes[unpack(map.cells, index, 2) - 1]?.push([x[0], y[0], x[1], y[1]]);
    }
    const { pen, box } = prepare(byId("map"), this.y.extent);
    for (const kind of [...map.kinds.keys()].sort((left, right) => map.kinds[right].count - map.kinds[left].count)) {
      for (const rectangle of boxes[kind]) box(this.colours[kind], ...rectangle);
    }
    if (this.cursor) outline(pen, this.x.startOf(this.cursor[0]), this.y.startOf(this.cursor[1]), this.x.size, this.y.size);
    byId("map").dataset.cells = boxes.flat().length;
  }
}

function showTileMap(kernel) {
  byId("map-view").hidden = byId("map-buttons").hidden = !kernel.map;
  if (!kernel.map) byId("map-note").textContent = "This kernel has no tiled space to draw.";
  return kernel.map ? new TileMap(kernel) : null;
}
