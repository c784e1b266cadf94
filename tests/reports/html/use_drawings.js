// Reads the timelines and tile maps of drawings.json, by their pixels and by keyboard, and chooses a kernel.
"use strict";

act(async () => {
  const pressIn = (id, ...key) => {
    byId(id).focus();
    press(...key);
    return byId(`${id}-reading`).textContent;
  };
  const drawn = (id) => Number(byId(id).dataset.cells);

  // The first and last of 1,001 rows of tiles are PAD, in far fewer pixels.
  await choose("case", 1);
  const { height } = byId("map");
  same([0, height / 2, height - 1].map((y) => colourAt("map", 5, y)).join(), ["PAD", "COPY", "PAD"].map((kind) => kindColours.get(kind)).join());
  has(pressIn("map", "ArrowDown"), "PAD \u00b7 tile at [0, 0]");
  has(pressIn("map", "ArrowDown"), "COPY \u00b7 tile at [4, 0]");
  pressIn("map", "+");
  same(drawn("map") < 0.6 * 4004, true);
  pressIn("map", "0");
  same(drawn("map"), 4004);
  has(byId("timeline-cores").textContent, "48 cores: scroll down for 40 more");

  await choose("case", 2);
  has(pressIn("timeline", "ArrowRight"), "COPY_IN for y \u00b7 core 0, MTE2 \u00b7 tile at [0, 0]");
  has(pressIn("timeline", "ArrowRight"), "tile at [0, 16]");
  has(pressIn("timeline", "ArrowDown"), "core 0, V");
  pressIn("timeline", "+");
  const ruler = byId("ruler").toDataURL();
  pressIn("timeline", "ArrowRight", true);
  same(byId("ruler").toDataURL() === ruler, false);

  const kernel = () => [location.hash, byId("kernel").selectedIndex, byId("advice").firstChild.textContent].join();
  await choose("kernel", 1);
  same(kernel(), "#case-2/kernel-1,1,Kernel 1: z. ");
  const [bound, cycles] = byId("bounds").lastChild.textContent.replaceAll(",", "").split(" of ");
  has(byId("advice").textContent, `It is at ${percent(bound / cycles)} of its own roofline.`);
  await choose("case", 3);
  for (let times = 0; times < 6; ++times) document.querySelector("[data-key='+']").click();
  same(drawn("timeline") > 0, true);
  await navigate(() => history.back());
  same(kernel(), "#case-2/kernel-1,1,Kernel 1: z. ");
  await navigate(() => history.back());
  same(kernel(), "#case-2,0,Kernel 0: y, the slowest. ");
});
