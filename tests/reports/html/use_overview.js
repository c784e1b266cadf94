// Sorts the overview of overview.json, opens its cases and goes back.
"use strict";

act(async () => {
  const links = () => [...byId("case-rows").querySelectorAll("a")];
  const order = () => links().map((link) => link.textContent).join();
  const sort = (name) => [...document.querySelectorAll("th button")].find((button) => button.textContent.startsWith(name)).click();
  const view = () => [document.querySelector("main:not([hidden])")?.id, byId("case").selectedIndex, document.title].join();

  same(view(), "summary,0,<img src=t>");
  same(byId("findings").textContent, "<img src=f>");
  same(order(), "small,refused,<img src=n>");
  const [small, refused] = byId("case-rows").rows;
  const [, ops, count, time, total] = [...small.cells].map((cell) => cell.textContent);
  same(`${ops},${count}`, "<img src=o>,3");
  same(Math.abs(3 * time - total) < 0.03, true);
  same(/^error: .*<img src=e>/.test(refused.lastChild.textContent), true);
  sort("time");
  same(order(), "<img src=n>,small,refused");
  sort("time");
  same(order(), "small,<img src=n>,refused");

  await navigate(() => links()[1].click());
  same(view(), "report,3,<img src=n> \u00b7 <img src=t>");
  await navigate(() => history.back());
  same(view(), "summary,0,<img src=t>");
  same(document.activeElement, links()[1]);

  await choose("case", 2);
  same(`${location.hash},${view()}`, "#case-2,,2,refused \u00b7 <img src=t>");
  same(byId("problems").hidden, false);
  await navigate(() => (location.hash = "#case-99"));
  same(view(), "summary,0,<img src=t>");
  same(byId("problems").hidden, true);
});
