// Uses the page of a sweep over sizes: its cases, a held symbol and the keyboard.
"use strict";

act(async () => {
  const view = () => [byId("case").selectedIndex, byId("name").textContent, document.title].join();
  const command = () => byId("command").textContent;
  const cell = (row, column) => byId("rows").rows[row].cells[column].textContent;

  same(view(), "1,<i>second,<i>second \u2013 tilelab sweep");
  await choose("case", 0);
  same(view(), "0,first,first \u2013 tilelab sweep");
  await navigate(() => history.back());
  same(view(), "1,<i>second,<i>second \u2013 tilelab sweep");

  const bestFigure = () => byId("figures").querySelector("b").textContent;
  const smallest = bestFigure();
  byId("follow").click();
  pick(byId("selectors").querySelector("select"), 2);
  same(command().includes("--set h=800 "), true);
  same(cell(0, 1), "1.00\u00d7");
  same(bestFigure(), `${cell(0, 0)} cycles`);
  same(bestFigure() === smallest, false);
  same(byId("chosen").textContent, `The best point: ${bestFigure()}`);

  byId("heat").focus();
  for (const key of ["ArrowLeft", "ArrowUp"]) for (let step = 0; step < 4; ++step) press(key);
  same(command().endsWith("--tile 1x256 --cores 1"), true);
  for (const key of ["ArrowRight", "ArrowDown", "ArrowDown"]) press(key);
  same(command().endsWith("--tile 4x256 --cores 2"), true);

  byId("follow").click();
  byId("rows").querySelector("[tabindex='0']").focus();
  for (let step = 0; step < 32; ++step) press("ArrowUp");
  same(bestFigure(), smallest);
  same(byId("selectors").querySelector("select").value, "8");
  for (let step = 0; step < 25; ++step) press("ArrowDown");
  same(byId("range").textContent, "26\u201332 of 32");
  same(document.activeElement, byId("rows").querySelector(".chosen"));
  same(byId("chosen").textContent, `This point: ${cell(0, 0)} cycles`);

  byId("copy").click();
  same(getSelection().toString().trim(), command());
  same(darkScheme.matches, true);
});
