// The first view of a page with several cases: the findings, and a sortable table from which each case opens.
"use strict";

const caseFragment = (index) => `#case-${index + 1}`;
const hasRun = (run) => run.status !== "error";
const totalTime = (run) => run.time_us * run.count;
const microseconds = (time) => time.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

function statusText(run) {
  if (!hasRun(run)) return `error: ${run.error}`;
  if (run.legal) return run.status;
  return run.status === "ok" ? "illegal" : `${run.status}, illegal`;
}

function shareBar(share) {
  const track = element("span", "track");
  track.appendChild(element("span")).style.width = `${100 * share}%`;
  const bar = element("span", "share");
  bar.append(track, percent(share));
  return bar;
}

/** In each column, `key` gives the value that a case sorts by, or null. `show` turns that value into a cell. */
function overviewColumns(cases, total) {
  const timed = (key) => (run) => (hasRun(run) ? key(run) : null);
  const text = (heading, key, show = String) => ({ heading, key, show, kind: "text" });
  const number = (heading, key, show) => ({ heading, key, show, kind: "number" });
  const link = (name, index) => Object.assign(element("a", "", name || "(no name)"), { href: caseFragment(index) });
  return [
    text("case", (run) => run.name, link),
    ...(cases.some((run) => run.ops) ? [text("ops", (run) => run.ops || null)] : []),
    number("count", (run) => run.count, grouped),
    number("time \u00b5s", timed((run) => run.time_us), microseconds),
    number("total \u00b5s", timed(totalTime), microseconds),
    number("share", timed((run) => totalTime(run) / (total || 1)), shareBar),
    text("limit", timed((run) => run.limit)),
    number("roofline", timed((run) => run.graph_bound_cycles / (run.cycles || 1)), percent),
    text("status", statusText)];
}

function overviewRow(run, index, columns) {
  const row = element("tr", run.status === "ok" && run.legal ? "" : "failed");
  for (const { key, show, kind } of columns) {
    const cell = row.appendChild(element("td", kind));
    if (key(run) !== null) cell.append(show(key(run), index));
  }
  return row;
}

/** Fills the overview, with the cases in the page's order. Returns each case's link. */
function fillOverview({ cases, findings, total_us: total }) {
  byId("findings").replaceChildren(...findings.map((sentence) => element("p", "", sentence)));
  byId("findings").hidden = !findings.length;
  const columns = overviewColumns(cases, total);
  const rows = cases.map((run, index) => overviewRow(run, index, columns));
  const collator = new Intl.Collator("en", { numeric: true });

  // A numeric column sorts descending first. Cases without a value stay last in both directions.
  const sortBy = ({ key, kind }, heading) => {
    const before = heading.getAttribute("aria-sort");
    const descends = before ? before === "ascending" : kind === "number";
    for (const other of byId("case-headings").children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    const order = kind === "number" ? (left, right) => left - right : collator.compare;
    const keyed = cases.map((run, index) => ({ value: key(run), row: rows[index] }));
    keyed.sort(({ value: left }, { value: right }) =>
      (left === null) - (right === null) || (descends ? -1 : 1) * order(left, right));
    byId("case-rows").replaceChildren(...keyed.map(({ row }) => row));
  };
  byId("case-headings").replaceChildren(...columns.map((column) => {
    const heading = Object.assign(element("th", column.kind), { scope: "col" });
    heading.appendChild(element("button", "", column.heading)).onclick = () => sortBy(column, heading);
    return heading;
  }));
  byId("case-rows").replaceChildren(...rows);
  return rows.map((row) => row.querySelector("a"));
}
