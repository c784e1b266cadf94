// What the scripts that act as a user share. The verdict of `act` is the root's data-used.
"use strict";

document.currentScript.remove(); // the check looks for markup in the page, and these scripts hold some

function same(got, expected) {
  if (got !== expected) throw new Error(`got ${got}, expected ${expected}`);
}

const navigate = (action) => new Promise((done) => {
  addEventListener("hashchange", done, { once: true });
  action();
});
const choose = (id, selectedIndex) => navigate(() => Object.assign(byId(id), { selectedIndex }).dispatchEvent(new Event("change")));

// Until the page has loaded, a navigation replaces its entry in the history.
const act = (user) => addEventListener("load", () => setTimeout(() => user().then(() => "yes", (error) => error.message)
  .then((verdict) => (document.documentElement.dataset.used = verdict))));
