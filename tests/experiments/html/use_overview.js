// Sorts the overview of overview.json, opens its cases and goes back. The verdict is the root's data-used.
"use strict";

document.currentScript.remove(); // the check looks for markup in the page, and this text holds some

async function useOverview() {
  const same = (got, expected) => {
    if (got !== expected) throw new Error(`got ${got}, expected ${expected}`);
  };
  const navigate = (action) => new Promise((done) => {
    addEventListener("hashchange", done, { once: true });
    action();
  });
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

  await navigate(() => Object.assign(byId("case"), { selectedIndex: 2 }).dispatchEvent(new Event("change")));
  same(`${location.hash},${view()}`, "#case-2,,2,refused \u00b7 <img src=t>");
  same(byId("problems").hidden, false);
  await navigate(() => (location.hash = "#case-99"));
  same(view(), "summary,0,<img src=t>");
  same(byId("problems").hidden, true);
}

// Until the page has loaded, a navigation replaces its entry in the history.
addEventListener("load", () => setTimeout(() => useOverview().then(() => "yes", (error) => error.message)
  .then((verdict) => (document.documentElement.dataset.used = verdict))));
