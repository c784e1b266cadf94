// What the scripts that act as a user share. The verdict of `act` is the root's data-used.
"use strict";

document.currentScript.remove(); // the check looks for markup in the page, and these scripts hold some

function same(got, expected) {
  if (got !== expected) throw new Error(`got ${got}, expected ${expected}`);
}

const has = (text, part) => same(text.includes(part) ? part : text, part);
const colourAt = (id, x, y) => `#${[...byId(id).getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3)]
  .map((level) => level.toString(16).padStart(2, "0")).join("")}`;

/** Sends a mouse's event to a pixel of an element. Returns false if the page kept the browser from acting on it. */
function mouse(id, type, x, y, more = {}) {
  const { left, top } = byId(id).getBoundingClientRect();
  const Kind = type === "wheel" ? WheelEvent : PointerEvent;
  return byId(id).dispatchEvent(new Kind(type, { clientX: left + x, clientY: top + y, pointerId: 1, cancelable: true, ...more }));
}

/** The tip's lines at a pixel, or nothing. */
function hover(id, x, y) {
  mouse(id, "pointermove", x, y, { movementX: 9, movementY: 9 });
  mouse(id, "mousemove", x, y);
  return byId("tip").hidden ? "" : byId("tip").textContent;
}

const navigate = (action) => new Promise((done) => {
  addEventListener("hashchange", done, { once: true });
  action();
});
const pick = (select, selectedIndex) => Object.assign(select, { selectedIndex }).dispatchEvent(new Event("change"));
const choose = (id, selectedIndex) => navigate(() => pick(byId(id), selectedIndex));
const press = (key, shiftKey = false) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));

// Until the page has loaded, a navigation replaces its entry in the history.
const act = (user) => addEventListener("load", () => setTimeout(() => user().then(() => "yes", (error) => error.message)
  .then((verdict) => (document.documentElement.dataset.used = verdict))));
