// A case's points, from the columns that sweep_page.cpp writes.
"use strict";

/** Orders numbers, texts and lists of them. Null, which stands for no value, comes last. */
function compare(left, right) {
  if (left === null || right === null) return (left === null) - (right === null);
  if (!Array.isArray(left)) return (left > right) - (left < right);
  return left.reduce((order, item, place) => order || compare(item, right[place] ?? null), 0) ||
    left.length - right.length;
}

const reader = ({ values, codes, width }) => (index) => values[unpack(codes, index, width)];

function readPoints(swept) {
  const [tile, cores, buffers, machine, outcome, pattern, numbers, bound, illegal] =
    ["tile", "cores", "buffers", "machine", "outcome", "pattern", "numbers", "bound", "illegal"]
      .map((key) => reader(swept[key]));
  const symbols = swept.symbols.map((column) => [column.name, reader(column)]);
  const reason = (index) => {
    const runs = numbers(index).split(" ");
    return pattern(index).replace(/0/g, () => runs.shift());
  };
  const points = swept.cycles.map((cycles, index) => ({
    index, cycles, tile: tile(index), cores: cores(index), buffers: buffers(index), machine: machine(index),
    symbols: symbols.map(([name, read]) => [name, read(index)]), bound: bound(index), outcome: outcome(index),
    illegal: illegal(index), reason: reason(index) }));
  // A grid that tilelab chose ends with the default schedule, which alone leaves the tile or the cores open.
  points.at(-1).isDefault = ["tile", "cores"].some((key) => fixedValue(points[0][key]) && !fixedValue(points.at(-1)[key]));
  groupByProblem(points);
  return points;
}

/** Gives each point its `problem`: the points of the same machine and symbols, and their best if any fits. */
function groupByProblem(points) {
  const problems = new Map();
  for (const point of points) {
    const key = JSON.stringify([point.machine, point.symbols]);
    if (!problems.has(key)) problems.set(key, { points: [] });
    point.problem = problems.get(key);
    point.problem.points.push(point);
  }
  for (const problem of problems.values()) problem.best = bestOf(problem.points);
}

function bestOf(points) {
  return points.filter((point) => point.cycles !== null)
    .reduce((best, point) => (!best || compare(standing(point), standing(best)) < 0 ? point : best), undefined);
}

const isBest = (point) => point === point.problem.best;

/** The key that ranks points: legal ones first, then by cycles. */
const standing = (point) => (point.cycles === null ? null : [point.illegal, point.cycles]);

/** A tile, cores and buffers are each a pair of the value and whether the sweep fixed it. */
const fixedValue = ([value, fixed]) => (fixed ? value : null);

function settingText([value, fixed]) {
  const text = Array.isArray(value) ? bracketed(value) : `${value}`;
  if (fixed) return text;
  return value === 0 || value.length === 0 ? "auto" : `${text} (auto)`;
}

function scheduleText(point) {
  return `${point.isDefault ? "the default schedule: " : ""}tile ${settingText(point.tile)}, ` +
    `cores ${settingText(point.cores)}, buffers ${settingText(point.buffers)}`;
}

/** The settings that vary. An axis has sorted `labels` and each point's place. The default point has no place. */
function findAxes(points) {
  const rank = points.reduce((most, point) => Math.max(most, fixedValue(point.tile)?.length ?? 0), 0);
  const tileAxis = (_, axis) =>
    ({ name: `tile axis ${axis - rank}`, of: (point) => fixedValue(point.tile)?.at(axis - rank) ?? null });
  const candidates = [
    ...Array.from({ length: rank }, tileAxis),
    { name: "cores", of: (point) => fixedValue(point.cores) },
    { name: "buffers", of: (point) => fixedValue(point.buffers) },
    { name: "machine", setsProblem: true, of: (point) => point.machine },
    ...points[0].symbols.map(([name], place) => ({ name, setsProblem: true, of: (point) => point.symbols[place][1] }))];
  return candidates.map((axis) => {
    const values = [...new Set(points.filter((point) => !point.isDefault).map(axis.of))].sort(compare);
    const placeOf = new Map(values.map((value, place) => [value, place]));
    return { ...axis, labels: values.map((value) => `${value ?? "auto"}`), only: null,
      places: Uint32Array.from(points, (point) => placeOf.get(axis.of(point))) };
  }).filter((axis) => axis.labels.length > 1);
}

const outcomeText = (point) =>
  (point.cycles === null ? point.outcome : `${grouped(point.cycles)} cycles${point.illegal ? ", illegal" : ""}`);
const bindings = (point) => point.symbols.filter(([, value]) => value !== null).map((pair) => pair.join("="));

function problemText(point, swept) {
  return [...(swept.sweeps_machine ? [point.machine] : []), ...bindings(point)].join(", ");
}

/** The same text as `command_for` in rerun_command.cpp gives. */
function commandFor(swept, point) {
  const shellWord = (word) => (/^[\w+=.,/:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const flags = [...bindings(point).map((binding) => ["--set", binding]),
    ["--tile", fixedValue(point.tile)?.join("x")], ["--cores", fixedValue(point.cores)?.toString()],
    ["--buffers", fixedValue(point.buffers)?.toString()]].filter(([, value]) => value !== undefined);
  const words = flags.flatMap(([flag, value]) => (value.startsWith("-") ? [`${flag}=${value}`] : [flag, value]));
  return [reader(swept.command)(point.index), ...words.map(shellWord)].join(" ");
}
