// Hovers, drags and turns the wheel on the timelines and tile maps of drawings.json.
"use strict";

function drag(id, x, y, movementX, movementY) {
  mouse(id, "pointerdown", x, y, { buttons: 1 });
  mouse(id, "pointermove", x + movementX, y + movementY, { buttons: 1, movementX, movementY });
  mouse(id, "pointerup", x + movementX, y + movementY);
}

const turn = (id, x, y, notches) => Array.from({ length: Math.abs(notches) }, () => mouse(id, "wheel", x, y, { deltaY: -100 * notches, ctrlKey: true }));

/** The first kernel pads [40, 40] to [64, 64] in 4 by 4 tiles, on one core. */
function useMapOfTwoKernels() {
  const tileAt = (row, column) => [48 * column + 24, 32 * row + 16];
  for (const [row, column, kind] of [[0, 1, "COPY"], [2, 1, "PAD"], [1, 3, "VEC_DUP"]]) {
    same(hover("map", ...tileAt(row, column)), `${kind}\ntile at [${16 * row}, ${16 * column}]\ncore 0`);
    same(colourAt("map", ...tileAt(row, column)), kindColours.get(kind));
  }
  mouse("map", "mouseleave", -1, -1);
  same(byId("tip").hidden, true);
  same(hover("map", ...tileAt(0, 4)), "");
}

function useTimelineOfTwoKernels(run) {
  const { gutter, rowHeight } = Timeline;
  const { labels, events } = run.timeline;
  const [, , start, cycles] = events.find(([, label, , , , tile]) => labels[label][0] === "PAD" && `${tile}` === "32,0");
  const scale = (byId("timeline").clientWidth - gutter) / run.cycles;
  const [x, y] = [Math.round(gutter + (start + cycles / 2) * scale), rowHeight + 1];
  const pad = hover("timeline", x, y);
  has(pad, `PAD for y\ncore 0, V\ntile at [32, 0]\n${cycles} cycles from ${grouped(start)}\nafter waiting`);
  has(hover("ruler", x, 30), `kernel 0: y\n${grouped(run.kernels[0].cycles)} cycles from 0`);
  same(hover("timeline", gutter - 20, y), "");

  // The wheel alone is the browser's, to scroll. With Ctrl it keeps what is under the pointer there.
  same(mouse("timeline", "wheel", x, y, { deltaY: 100 }), true);
  same(turn("timeline", x, y, 12).includes(true), false);
  const drawnAround = (middle) => {
    const edge = (step) => {
      let at = middle;
      while (colourAt("timeline", at + step, y) === kindColours.get("PAD")) at += step;
      return at;
    };
    return [edge(-1), edge(1)];
  };
  same(hover("timeline", x, y), pad);
  const [left, right] = drawnAround(x);
  same(Math.abs(right - left + 3 - (cycles * scale) / 0.8 ** 12) < 2, true);

  drag("timeline", x, y, -60, 0);
  same(drawnAround(x - 60).join(), [left - 60, right - 60].join());
  drag("ruler", x, 30, 25, 0);
  same(drawnAround(x - 35).join(), [left - 35, right - 35].join());
  same(hover("timeline", x - 35, y), pad);
  turn("timeline", gutter + 5, y, -20);
  same(hover("timeline", x, y), pad);
}

/** 1,001 rows of 4 tiles on 48 cores. Only the first and the last row are PAD. */
function useRows() {
  const rowAt = (y) => Number(hover("map", 5, y).match(/tile at \[(\d+), 0\]/)[1]) / 4;
  const { height } = byId("map");
  const middle = rowAt(height / 2);
  same(Math.abs(middle - 500) < 5, true);
  turn("map", 5, height / 2, 25);
  same(Math.abs(rowAt(height / 2) - middle) <= 1, true);
  const zoomed = rowAt(height / 2);
  same(rowAt(height / 2 + 64), zoomed + 2); // a cell is at most 32 pixels high
  dispatchEvent(new Event("resize"));
  same(rowAt(height / 2), zoomed);
  drag("map", 5, height / 2, 0, -96);
  same(rowAt(height / 2), zoomed + 3);
  drag("map", 5, 5, 0, 32 * 1001);
  same([16, 48].map((y) => colourAt("map", 5, y)).join(), ["PAD", "COPY"].map((kind) => kindColours.get(kind)).join());
  turn("map", 5, 5, -25);
  same(byId("map").dataset.cells, "4004");

  drag("timeline", 400, 100, 0, -10 * Timeline.coreHeight);
  has(byId("timeline-cores").textContent, "scroll down for 30 more");
}

act(async () => {
  await choose("case", 2);
  has(byId("advice").textContent, "the slowest");
  has(byId("loops").textContent, "COPY_IN");
  useMapOfTwoKernels();
  useTimelineOfTwoKernels(JSON.parse(byId("content").textContent).data.cases[1]);
  await choose("case", 1);
  useRows();
});
