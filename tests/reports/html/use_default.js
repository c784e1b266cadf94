// Finds the default schedule on the page of a grid that tilelab chose, for a tensor of [1, 4, 256].
"use strict";

act(async () => {
  const options = (select) => [...select.options].map((option) => option.value).join();
  const command = () => byId("command").textContent.replace(/.*swept\.json'?/, "");
  same(options(byId("down")), "tile axis -2,tile axis -1,cores");
  const held = byId("selectors").querySelector("select");
  same(options(held), "best of all,1,2,4");

  // Its row spans the map, whatever the selectors hold.
  const cycles = [...byId("figures").children].find((card) => card.textContent.startsWith("Default")).children[1].textContent;
  const { clientWidth: width, clientHeight: height } = byId("heat");
  for (const place of [0, 1]) {
    pick(held, place);
    for (const x of [200, width - 20]) has(hover("heat", x, height - 12), `${cycles}\nthe default schedule: tile [`);
    same(colourAt("heat", 200, height - 12), colourAt("heat", width - 20, height - 12));
  }
  mouse("heat", "click", width - 20, height - 12);
  same(command(), "");
  has(byId("chosen").textContent, cycles);
  byId("heat").focus();
  press("ArrowUp");
  has(command(), " --tile 1x1x256 --cores 1");
  press("ArrowDown");
  same(command(), "");
});
