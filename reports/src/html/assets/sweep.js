// The page of a sweep: its figures, its selectors and the chosen point.
"use strict";

/** The figures of one problem. Only the problem of the sweep's best point has a default and advice. */
function showSweepFigures(swept, { points, best }) {
  const leads = best?.index === swept.best;
  const fitting = points.filter((point) => point.cycles !== null);
  const illegal = fitting.filter((point) => point.illegal).length;
  const figures = [["Points", grouped(points.length),
    `${grouped(points.length - fitting.length)} don't fit${illegal ? `, ${grouped(illegal)} illegal` : ""}`]];
  if (best) {
    const times = (cycles) => `${(cycles / (best.cycles || 1)).toFixed(2)}\u00d7 the best`;
    const slowest = fitting.reduce((most, point) => Math.max(most, point.cycles), 0);
    figures.unshift(["Best", outcomeText(best), [scheduleText(best), problemText(best, swept)].filter(Boolean).join("; ")],
      ["Of the roofline", percent(best.bound / (best.cycles || 1)), best.outcome],
      ...(leads && swept.default ? [["Default schedule", outcomeText(swept.default),
        `${times(swept.default.cycles)}, rank ${grouped(swept.default.rank)}`]] : []),
      ["Slowest", `${grouped(slowest)} cycles`, times(slowest)]);
  }
  showFigures(byId("figures"), figures);
  showText("advice", leads ? swept.advice : "");
}

/** The view of one case: which axes the map shows, the values of the other axes, and the chosen point. */
class SweepView {
  constructor(swept) {
    const points = readPoints(swept);
    const best = points[swept.best];
    const axes = findAxes(points);
    Object.assign(this, { swept, points, axes });
    // Another machine or size is another problem, so the map starts at the best point's problem.
    for (const axis of axes) axis.only = axis.setsProblem ? axis.places[best?.index ?? 0] : null;
    const richest = [...axes].sort((left, right) => right.labels.length - left.labels.length).slice(0, 2);
    const shown = axes.filter((axis) => richest.includes(axis));
    this.sides = { across: shown.at(-1), down: shown.at(-2) };
    this.table = new PointTable(tableColumns(swept), (point) => this.choose(point));
    byId("follow").onchange = () => this.listPoints();
    window.onresize = () => this.drawMap();
    this.showSelectors();
    this.listPoints();
    this.choose(best ?? points[0]);
  }

  get otherAxes() {
    return this.axes.filter((axis) => axis !== this.sides.across && axis !== this.sides.down);
  }

  get allowedPoints() {
    return this.pointsAlong(this.otherAxes);
  }

  /** The points at the values that `axes` are held at, and the default schedule to compare them with. */
  pointsAlong(axes) {
    const held = axes.filter((axis) => axis.only !== null);
    return this.points.filter((point) => point.isDefault || held.every((axis) => axis.places[point.index] === axis.only));
  }

  /** Holding a machine or a symbol moves to that problem's best point. */
  hold(axis, place) {
    axis.only = place;
    if (!axis.setsProblem) return;
    const points = this.pointsAlong(this.axes.filter((other) => other.setsProblem));
    if (points.length) this.choose(bestOf(points) ?? points[0]);
  }

  showSelectors() {
    const fill = (select, labels, selectedIndex, change) => {
      select.replaceChildren();
      for (const label of labels) select.append(element("option", "", label));
      return Object.assign(select, { selectedIndex, onchange: () => {
        change(select.selectedIndex);
        this.drawMap();
        if (byId("follow").checked) this.listPoints();
      } });
    };
    for (const [side, other] of [["across", "down"], ["down", "across"]]) {
      byId(side).parentNode.hidden = this.axes.length < 2;
      fill(byId(side), this.axes.map((axis) => axis.name), this.axes.indexOf(this.sides[side]), (place) => {
        if (this.sides[other] === this.axes[place]) this.sides[other] = this.sides[side];
        this.sides[side] = this.axes[place];
        this.showSelectors();
        this.choose(this.chosen);
      });
    }
    byId("selectors").replaceChildren(...this.otherAxes.map((axis) => {
      const label = element("label", "", axis.name);
      axis.select = fill(element("select"), ["best of all", ...axis.labels], (axis.only ?? -1) + 1,
        (place) => this.hold(axis, place ? place - 1 : null));
      label.append(axis.select);
      return label;
    }));
  }

  listPoints() {
    this.table.list(byId("follow").checked ? this.allowedPoints : this.points);
  }

  drawMap() {
    drawHeatMap({ points: this.allowedPoints, axes: this.sides, chosen: this.chosen,
      choose: (point) => this.choose(point),
      describe: (point) =>
        [outcomeText(point), scheduleText(point), problemText(point, this.swept), point.reason || point.outcome] });
  }

  /** Chooses a point. The figures and the selectors move to that point's problem. */
  choose(point) {
    if (point.problem !== this.chosen?.problem) showSweepFigures(this.swept, point.problem);
    this.chosen = point;
    for (const axis of this.axes.filter(({ setsProblem, only }) => setsProblem && only !== null)) {
      axis.only = axis.places[point.index];
      if (axis.select) axis.select.selectedIndex = axis.only + 1;
    }
    byId("copy").textContent = "Copy";
    byId("chosen").textContent = `${isBest(point) ? "The best point" : "This point"}: ${outcomeText(point)}`;
    byId("command").textContent = commandFor(this.swept, point);
    showText("reason", point.reason);
    this.table.mark(point);
    this.drawMap();
  }
}

/** Where the browser refuses to copy, the command stays selected. */
function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C";
}

/** Shows the case that the address names: #case-1 is the first. */
function showSweptCase(sweep) {
  const index = clamp(Number(location.hash.match(/^#case-(\d+)$/)?.[1] ?? 1), 1, sweep.cases.length) - 1;
  const swept = sweep.cases[index];
  const empty = swept.cycles.length === 0;
  const machine = swept.machine.values.length === 1 ? ` on ${swept.machine.values[0]}` : "";
  const shard = sweep.shard_count > 1 ? `, shard ${sweep.shard_index} of ${sweep.shard_count}` : "";
  document.title = `${swept.name} \u2013 tilelab sweep`;
  byId("case").selectedIndex = index;
  byId("name").textContent = swept.name;
  byId("setting").textContent = `A sweep of ${sweep.file}${machine}, ${swept.cache} cache${shard}`;
  showText("problems", empty ? swept.error || "No point of this case is here." : swept.warnings.join("\n"));
  byId("report").hidden = empty;
  if (!empty) new SweepView(swept);
}

showPage((sweep) => {
  const select = byId("case");
  offer(select, sweep.cases.map(({ name, best, cycles }) =>
    `${name} (${best === null ? "no result" : `${grouped(cycles[best])} cycles`})`));
  select.onchange = () => (location.hash = `case-${select.selectedIndex + 1}`);
  byId("copy").onclick = copyCommand;
  if (sweep.cases.length === 0) return;
  window.onhashchange = () => showSweptCase(sweep);
  showSweptCase(sweep);
});
