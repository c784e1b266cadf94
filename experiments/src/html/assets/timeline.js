"use strict";

const pipes = ["MTE2", "V", "MTE3"];
const pipeColours = [palette[0], palette[1], palette[2]];
const launchColour = shades.neutral;
const memoryWaitColour = palette[3];

/** One row for each core and pipe, under a ruler with the kernels. */
class Timeline {
  static gutter = 128;
  static rowHeight = 13;
  static coreHeight = 44;

  constructor(run) {
    this.run = run;
    this.data = run.timeline;
    const { cores, lead, labels, events, bands } = this.data;
    this.order = [lead, ...[...Array(cores).keys()].filter((core) => core !== lead)];
    this.rows = Array.from({ length: cores }, () => pipes.map(() => ({ events: [], levels: "" })));
    for (const [core, label, start, cycles, wait, tile] of events) {
      const [opcode, pipe, op] = labels[label];
      this.rows[core][pipe].events.push({ opcode, op, start, cycles, wait, tile });
    }
    for (const band of bands) {
      for (const core of band.cores) {
        this.rows[core].forEach((row, pipe) => Object.assign(row, { levels: band.pipes[pipe], band }));
      }
    }
    this.spans = run.spans.map(([first, count, name, start, cycles, launch, core]) => (
      { name: count > 1 ? `kernels ${first} to ${first + count - 1}` : `kernel ${first}: ${name}`,
        start, cycles, launch, core, merged: count > 1 }));
    this.listen();
    this.explain();
    this.show(0, run.cycles);
  }

  get plotWidth() { return byId("timeline").clientWidth - Timeline.gutter; }
  cycleAt(x) { return this.from + ((x - Timeline.gutter) / this.plotWidth) * this.length; }

  show(from, length) {
    const whole = Math.max(this.run.cycles, 1);
    this.length = clamp(length, Math.min(20, whole), whole);
    this.from = clamp(from, 0, whole - this.length);
    this.draw();
  }

  zoom(factor, about = this.from + this.length / 2) {
    const length = Math.max(20, this.length * factor);
    this.show(about - ((about - this.from) * length) / this.length, length);
  }

  listen() {
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.show(0, this.run.cycles);
    for (const canvas of [byId("ruler"), byId("timeline")]) {
      canvas.onwheel = (event) => {
        if (event.offsetX < Timeline.gutter) return; // over the labels, the wheel scrolls
        event.preventDefault();
        this.zoom(1.25 ** Math.sign(event.deltaY), this.cycleAt(event.offsetX));
      };
      canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
      canvas.onpointermove = (event) => {
        if (event.buttons) this.show(this.from - (event.movementX * this.length) / this.plotWidth, this.length);
      };
    }
    onHover(byId("ruler"), (x) => this.describeKernel(this.cycleAt(x)));
    onHover(byId("timeline"), (x, y) => x >= Timeline.gutter && this.describeRow(this.cycleAt(x), y));
    byId("timeline").parentNode.onscroll = () => this.draw();
  }

  explain() {
    const { events, binned, bin_cycles: binCycles, bands } = this.data;
    const widest = Math.max(...bands.map((band) => band.cores.length));
    const detail = !binned ? "Every micro-op is exact." :
      `${counted(events.length, "micro-op")} are exact, the critical cores' first. The other ${grouped(binned)} are ` +
      `binned: pale bars give a pipe's occupancy over ${counted(binCycles, "cycle")}` +
      (widest > 1 ? `, averaged over up to ${widest} cores.` : ".");
    byId("timeline-note").textContent =
      `${detail} Wheel to zoom, drag to pan. \u2605 marks the critical core of the slowest kernel.`;
    showLegend(byId("timeline-legend"), [[launchColour, "launch"], [pipeColours[0], "MTE2: load"],
      [pipeColours[1], "V: vector"], [pipeColours[2], "MTE3: store"], [memoryWaitColour, "share waiting for memory"]]);
  }

  describeKernel(cycle) {
    const span = this.spans.find(({ start, cycles }) => cycle >= start && cycle < start + cycles);
    return span && [span.name, `${grouped(span.cycles)} cycles from ${grouped(span.start)}`,
      !span.merged && `launch ${grouped(span.launch)}, critical core ${span.core}`];
  }

  describeRow(cycle, y) {
    const core = this.order[Math.floor(y / Timeline.coreHeight)];
    const pipe = Math.floor((y % Timeline.coreHeight) / Timeline.rowHeight);
    const row = this.rows[core]?.[pipe];
    if (!row) return null;
    const place = `core ${core}, ${pipes[pipe]}`;
    const within = (slack) => row.events.find(({ start, cycles }) => cycle >= start && cycle < start + cycles + slack);
    const event = within(0) ?? within(this.length / this.plotWidth);
    if (event) {
      return [event.op ? `${event.opcode} for ${event.op}` : event.opcode, place,
        event.tile && `tile at ${bracketed(event.tile)}`,
        `${grouped(event.cycles)} cycles from ${grouped(event.start)}`,
        event.wait && `${grouped(event.wait)} of them waiting for memory`];
    }
    const level = unpack(row.levels, Math.floor(cycle / this.data.bin_cycles));
    return level > 0 && [place, `binned: ${percent(level / 63)} occupied`,
      row.band.cores.length > 1 && `mean of ${row.band.cores.length} cores`];
  }

  /** The visible pixels of a stretch of time, as [left, width], or null. */
  pixels(start, cycles) {
    const left = Math.max(0, (start - this.from) * this.scale);
    const right = Math.min(this.length, start + cycles - this.from) * this.scale;
    return right > left ? [Timeline.gutter + left, right - left] : null;
  }

  draw() {
    const canvas = byId("timeline");
    const paper = prepare(canvas, this.order.length * Timeline.coreHeight);
    this.scale = this.plotWidth / this.length;
    this.drawRuler();
    const first = Math.floor(canvas.parentNode.scrollTop / Timeline.coreHeight);
    let drawn = 0;
    this.order.slice(first, first + 10).forEach((core, index) => {
      const top = (first + index) * Timeline.coreHeight;
      paper.write(shades.ink, `core ${core}${core === this.data.lead ? " \u2605" : ""}`, 0, top + 7);
      pipes.forEach((_, pipe) => (drawn += this.drawRow(paper, core, pipe, top + pipe * Timeline.rowHeight)));
    });
    canvas.dataset.cells = drawn;
  }

  drawRuler() {
    const { pen, box, write } = prepare(byId("ruler"), 44);
    write(shades.muted, "cycles", 0, 8);
    write(shades.muted, "kernels", 0, 29);
    const power = 10 ** Math.floor(Math.log10(Math.max(1, 110 / this.scale)));
    const step = power * [1, 2, 5, 10].find((factor) => factor === 10 || factor * power * this.scale >= 100);
    for (let tick = Math.ceil(this.from / step) * step; tick < this.from + this.length; tick += step) {
      const x = Timeline.gutter + (tick - this.from) * this.scale;
      box(shades.neutral, x, 2, 1, 14);
      if (tick + step / 2 < this.from + this.length) write(shades.muted, grouped(tick), x + 4, 8);
    }
    for (const span of this.spans) {
      const whole = this.pixels(span.start, span.cycles);
      if (!whole) continue;
      box("#3d4b61", whole[0], 20, whole[1] > 3 ? whole[1] - 1 : whole[1], 18);
      const launch = !span.merged && this.pixels(span.start, span.launch);
      if (launch) box(launchColour, launch[0], 20, launch[1], 18);
      if (launch && launch[1] > 50) write(shades.ink, "launch", launch[0] + 5, 29);
      const taken = launch ? launch[1] : 0;
      if (pen.measureText(span.name).width + 10 < whole[1] - taken) write("white", span.name, whole[0] + taken + 5, 29);
    }
  }

  drawRow({ pen, box, write }, core, pipe, top) {
    const { events, levels } = this.rows[core][pipe];
    const height = Timeline.rowHeight - 1;
    let drawn = 0;
    write(shades.muted, pipes[pipe], Timeline.gutter - 40, top + 7);
    box(shades.paper, Timeline.gutter, top, this.plotWidth, height);
    for (let bin = 0; bin < levels.length; ++bin) {
      const at = this.pixels(bin * this.data.bin_cycles, this.data.bin_cycles);
      const filled = (height * unpack(levels, bin)) / 63;
      if (!at || !filled) continue;
      const left = Math.round(at[0]);
      box(`${pipeColours[pipe]}77`, left, top + height - filled, Math.round(at[0] + at[1]) - left, filled);
      ++drawn;
    }
    // Micro-ops thinner than a pixel add to its height, so that a mostly idle pipe doesn't look full.
    const covered = new Map();
    for (const event of events) {
      const at = this.pixels(event.start, event.cycles);
      if (!at) continue;
      ++drawn;
      if (at[1] < 1) {
        covered.set(Math.floor(at[0]), (covered.get(Math.floor(at[0])) ?? 0) + at[1]);
        continue;
      }
      const width = at[1] > 4 ? at[1] - 1 : at[1];
      box(pipeColours[pipe], at[0], top, width, height);
      box(memoryWaitColour, at[0], top + height - 3, (width * event.wait) / event.cycles, 3);
      if (width > 30 && pen.measureText(event.opcode).width + 6 < width) write("white", event.opcode, at[0] + 3, top + 6.5);
    }
    for (const [x, share] of covered) box(pipeColours[pipe], x, top + height, 1, -clamp(share * height, 1, height));
    return drawn;
  }
}
