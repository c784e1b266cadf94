// The pipe timeline of a run.
"use strict";

const launchColour = shades.neutral;
const memoryWaitColour = themeColour("wait-memory");
const slowestColour = "#7a1450";
const waitColour = themeColour("wait-data");
const eventColour = (opcode, pipe) => kindColours.get(opcode) ?? palette[pipe];

/** One row for each core and pipe, under a ruler with the kernels. */
class Timeline {
  static gutter = 128;
  static rowHeight = 13;
  static get coreHeight() { return pipes.length * Timeline.rowHeight + 5; }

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
        start, cycles, launch, core, merged: count > 1,
        isSlowest: run.kernel_count > 1 && run.kernels[0].index >= first && run.kernels[0].index < first + count }));
    for (const row of this.rows.flat()) this.findWaits(row);
    this.cursor = null; // the keyboard cursor: a row, counted from the top, and one of that row's stops
    this.listen();
    this.explain();
    this.reset();
  }

  /** A micro-op's wait starts when the previous micro-op on its pipe ends, or when its kernel's launch ends. */
  findWaits({ events }) {
    events.forEach((event, index) => {
      const span = this.spans.findLast(({ start }) => start <= event.start);
      const before = events[index - 1];
      const free = Math.max(span.start + span.launch, before ? before.start + before.cycles : 0);
      event.waited = span.merged ? 0 : Math.max(0, event.start - free);
    });
  }

  get plotWidth() { return byId("timeline").clientWidth - Timeline.gutter; }
  cycleAt(x) { return this.from + ((x - Timeline.gutter) / this.plotWidth) * this.length; }

  show(from, length) {
    const whole = Math.max(this.run.cycles, 1);
    this.length = clamp(length, Math.min(20, whole), whole);
    this.from = clamp(from, 0, whole - this.length);
    this.draw();
  }

  reset() { this.show(0, this.run.cycles); }

  pan(dx, dy) {
    byId("timeline-frame").scrollTop += dy;
    this.show(this.from + dx / this.scale, this.length);
  }

  /** Zooms about pixel `x`. Without `x`, it zooms about some work, and not about a launch or a gap. */
  zoom(factor, x) {
    const length = Math.max(20, this.length / factor);
    if (x === undefined) return this.show((this.focus()?.start ?? this.from + this.length / 2) - length / 2, length);
    const about = this.cycleAt(x);
    this.show(about - ((about - this.from) * length) / this.length, length);
  }

  placeOf(row) { return [this.order[Math.floor(row / pipes.length)], row % pipes.length]; }
  topOf(row) { return Math.floor(row / pipes.length) * Timeline.coreHeight + (row % pipes.length) * Timeline.rowHeight; }
  isInView({ start, cycles }) { return start + cycles > this.from && start < this.from + this.length; }

  /** What the cursor can rest on in a row: its micro-ops, and the busy bins in which no micro-op starts. */
  stops(row) {
    const [core, pipe] = this.placeOf(row);
    const { events, levels } = this.rows[core][pipe];
    const cycles = this.data.bin_cycles;
    const exact = new Set(events.map(({ start }) => Math.floor(start / cycles)));
    const bins = [...Array(levels.length).keys()].filter((bin) => unpack(levels, bin) && !exact.has(bin));
    return [...events, ...bins.map((bin) => ({ start: bin * cycles, cycles }))].sort((left, right) => left.start - right.start);
  }

  nearest(rows, cycle) {
    const distance = (stop) => Math.abs(stop.start - cycle);
    return rows.flatMap((row) => this.stops(row))
      .reduce((best, stop) => (best && distance(best) <= distance(stop) ? best : stop), null);
  }

  /** The cursor's stop if it is in view, or else the lead core's work nearest to the middle. */
  focus() {
    if (this.cursor?.stop && this.isInView(this.cursor.stop)) return this.cursor.stop;
    return this.nearest([...pipes.keys()], this.from + this.length / 2);
  }

  step(across, down) {
    const row = this.cursor ? clamp(this.cursor.row + down, 0, this.order.length * pipes.length - 1) : 0;
    const stops = this.stops(row);
    const last = this.cursor?.stop;
    const isOnScreen = last && this.isInView(last);
    let stop = this.nearest([row], isOnScreen ? last.start : this.from);
    if (isOnScreen && across) stop = stops[stops.findIndex(({ start }) => start === last.start) + across] ?? last;
    this.cursor = { row, stop };
    const [core, pipe] = this.placeOf(row);
    showReading(byId("timeline-reading"), stop ? this.describe(core, pipe, stop.start) : [`core ${core}, ${pipes[pipe]}`, "idle"]);
    const frame = byId("timeline-frame");
    frame.scrollTop = clamp(frame.scrollTop, this.topOf(row) + Timeline.rowHeight - frame.clientHeight, this.topOf(row));
    this.show(stop && !this.isInView(stop) ? stop.start - this.length / 2 : this.from, this.length);
  }

  listen() {
    control(this, [byId("timeline"), byId("ruler")]);
    onHover(byId("ruler"), (x) => this.describeKernel(this.cycleAt(x)));
    onHover(byId("timeline"), (x, y) => x >= Timeline.gutter && this.describe(this.order[Math.floor(y / Timeline.coreHeight)],
      Math.floor((y % Timeline.coreHeight) / Timeline.rowHeight), this.cycleAt(x)));
    byId("timeline-frame").onscroll = () => this.draw();
    showReading(byId("timeline-reading"), []);
  }

  explain() {
    const { labels, events, binned, bin_cycles: binCycles, bands } = this.data;
    const widest = Math.max(...bands.map((band) => band.cores.length));
    const detail = !binned ? "Every micro-op is exact." :
      `${counted(events.length, "micro-op")} are exact, the critical cores' first. The other ${grouped(binned)} are ` +
      `binned: pale bars give a pipe's occupancy over ${counted(binCycles, "cycle")}` +
      (widest > 1 ? `, averaged over up to ${widest} cores.` : ".");
    byId("timeline-note").textContent =
      `${detail} \u2605 marks the critical core of the slowest kernel.`;
    const opcodes = new Set(labels.map(([opcode]) => opcode).filter((opcode) => kindColours.has(opcode)));
    showLegend(byId("timeline-legend"), [[launchColour, "launch"], ...(this.run.kernel_count > 1 ? [[slowestColour, "the slowest kernel"]] : []),
      ...pipes.map((name, pipe) => [palette[pipe], name]).filter(([, name]) => name !== "V"),
      ...[...opcodes].map((opcode) => [kindColours.get(opcode), `V: ${opcode}`]),
      ...(binned ? [[palette[1], "V: binned"]] : []), 
      [waitColour, "waiting for another pipe"], [memoryWaitColour, "share waiting for memory"]]);
  }

  describeKernel(cycle) {
    const span = this.spans.find(({ start, cycles }) => cycle >= start && cycle < start + cycles);
    return span && [span.name, `${grouped(span.cycles)} cycles from ${grouped(span.start)}`,
      !span.merged && `launch ${grouped(span.launch)}, critical core ${span.core}`];
  }

  describe(core, pipe, cycle) {
    const row = this.rows[core]?.[pipe];
    if (!row) return null;
    const place = `core ${core}, ${pipes[pipe]}`;
    const within = (slack) => row.events.find(({ start, cycles }) => cycle >= start && cycle < start + cycles + slack);
    const event = within(0) ?? within(this.length / this.plotWidth);
    if (event) {
      return [event.op ? `${event.opcode} for ${event.op}` : event.opcode, place,
        event.tile && `tile at ${bracketed(event.tile)}`,
        `${grouped(event.cycles)} cycles from ${grouped(event.start)}`,
        event.waited && `after waiting ${counted(event.waited, "cycle")}`,
        event.wait && `${grouped(event.wait)} of them waiting for memory`];
    }
    const level = unpack(row.levels, Math.floor(cycle / this.data.bin_cycles));
    return level > 0 && [place, `binned: ${percent(level / 63)} occupied`,
      row.band.cores.length > 1 && `mean of cores ${row.band.cores.join(", ")}`];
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
    const marked = this.cursor?.stop && this.pixels(this.cursor.stop.start, this.cursor.stop.cycles);
    if (marked) outline(paper.pen, marked[0], this.topOf(this.cursor.row), marked[1], Timeline.rowHeight - 1);
    canvas.dataset.cells = drawn;
    const { scrollTop, clientHeight } = canvas.parentNode;
    const below = this.order.length - Math.floor((scrollTop + clientHeight + 5) / Timeline.coreHeight);
    byId("timeline-cores").textContent =
      counted(this.order.length, "core") + (below > 0 ? `: scroll down for ${grouped(below)} more` : "");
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
      box(span.isSlowest ? slowestColour : "#3d4b61", whole[0], 20, whole[1] > 3 ? whole[1] - 1 : whole[1], 18);
      const launch = !span.merged && this.pixels(span.start, span.launch);
      if (launch) box(launchColour, launch[0], 20, launch[1], 18);
      if (launch && launch[1] > 50) write(shades.ink, "launch", launch[0] + 5, 29);
      const taken = launch ? launch[1] : 0;
      const label = (span.isSlowest ? [`${span.name}, the slowest`, "slowest"] : [span.name])
        .find((text) => pen.measureText(text).width + 10 < whole[1] - taken);
      if (label) write("white", label, whole[0] + taken + 5, 29);
    }
  }

  drawRow({ pen, box, write }, core, pipe, top) {
    const { events, levels } = this.rows[core][pipe];
    const height = Timeline.rowHeight - 1;
    const labelColour = pipes[pipe] === "V" ? "black" : "white";
    let drawn = 0;
    write(shades.muted, pipes[pipe], Timeline.gutter - 40, top + 7);
    box(shades.paper, Timeline.gutter, top, this.plotWidth, height);
    for (let bin = 0; bin < levels.length; ++bin) {
      const at = this.pixels(bin * this.data.bin_cycles, this.data.bin_cycles);
      const filled = (height * unpack(levels, bin)) / 63;
      if (!at || !filled) continue;
      const left = Math.round(at[0]);
      box(`${palette[pipe]}77`, left, top + height - filled, Math.round(at[0] + at[1]) - left, filled);
      ++drawn;
    }
    // Micro-ops thinner than a pixel add to that pixel's bar height, so that a mostly idle pipe doesn't look full.
    const covered = new Map();
    for (const event of events) {
      const waiting = this.pixels(event.start - event.waited, event.waited);
      if (waiting?.[1] >= 2) box(waitColour, waiting[0], top + height / 2, waiting[1], 1);
      const at = this.pixels(event.start, event.cycles);
      if (!at) continue;
      ++drawn;
      const colour = eventColour(event.opcode, pipe);
      if (at[1] < 1) {
        const x = Math.floor(at[0]);
        covered.set(x, { share: (covered.get(x)?.share ?? 0) + at[1], colour });
        continue;
      }
      const width = at[1] > 4 ? at[1] - 1 : at[1];
      box(colour, at[0], top, width, height);
      box(memoryWaitColour, at[0], top + height - 3, (width * event.wait) / event.cycles, 3);
      if (width > 30 && pen.measureText(event.opcode).width + 6 < width) write(labelColour, event.opcode, at[0] + 3, top + 6.5);
    }
    for (const [x, { share, colour }] of covered) box(colour, x, top + height, 1, -clamp(share * height, 1, height));
    return drawn;
  }
}
