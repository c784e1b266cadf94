// A model's step: its time by unit at each size and by module, and its memory along the way.
"use strict";

const unitColours = { cube: palette[0], mixed: palette[3], vector: palette[2] };
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en-US", { maximumSignificantDigits: 4 })} MiB`;

function drawMemory(memory, total) {
  const [height, top, bottom] = [130, 18, 114];
  const { width, box, write, pen } = prepare(byId("memory"), height);
  const peak = memory.reduce((most, point) => (point[1] > most[1] ? point : most));
  const across = (time) => (width * time) / (total || 1);
  memory.forEach(([start, bytes], index) => {
    const tall = ((bottom - top) * bytes) / (peak[1] || 1);
    const wide = Math.max(1, across((memory[index + 1]?.[0] ?? total) - start) + 0.5);
    box(memory[index] === peak ? palette[1] : palette[0], across(start), bottom - tall, wide, tall);
  });
  write(shades.ink, `Peak: ${mebibytes(peak[1])} in ${peak[2]}`, 0, 8);
  write(shades.muted, "0", 0, height - 7);
  pen.textAlign = "right";
  write(shades.muted, `${microseconds(total)} \u00b5s`, width, height - 7);
  onHover(byId("memory"), (x) => {
    const [, bytes, node] = memory.findLast(([start]) => across(start) <= x) ?? memory[0];
    return [mebibytes(bytes), node];
  });
}

function showStep({ step, total_us: total }) {
  byId("step").hidden = !step?.memory.length;
  if (byId("step").hidden) return;
  const sum = ({ by_unit: times }) => Object.values(times).reduce((left, right) => left + right);
  showBars(byId("sizes"), step.sizes.map((size) => ({
    label: size.label || "all",
    note: `${microseconds(sum(size))} \u00b5s${size.complete ? "" : ", incomplete"}, ${mebibytes(size.peak_memory_bytes)}`,
    parts: Object.entries(size.by_unit).map(([unit, time]) => [unitColours[unit], time, `${unit}: ${microseconds(time)} \u00b5s`]),
  })), Math.max(...step.sizes.map(sum)));
  showLegend(byId("unit-legend"), Object.entries(step.sizes.at(-1).by_unit)
    .map(([unit, time]) => [unitColours[unit], `${unit} ${percent(time / (total || 1))}`]));
  showBars(byId("modules"), step.by_module.map(({ module, time_us: time }) => ({
    label: module, note: percent(time / (total || 1)), parts: [[palette[0], time, `${module}: ${microseconds(time)} \u00b5s`]],
  })), step.by_module[0].time_us);
  drawMemory(step.memory, total);
}
