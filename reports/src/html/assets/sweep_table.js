// The sortable table of a sweep's points. Only one page of rows is in the document.
"use strict";

const rowsPerPage = 25;

/** A column is a heading, a point's key for sorting, and its text. */
function tableColumns(swept) {
  const setting = (key) => [key, (point) => point[key][0], (point) => settingText(point[key])];
  const plain = (heading, of) => [heading, of, (point) => of(point) ?? ""];
  const timed = (heading, of, format) => [heading, (point) => (point.cycles === null ? null : of(point)),
    (point) => (point.cycles === null ? "" : format(of(point)))];
  return [
    timed("cycles", standing, ([illegal, cycles]) => `${illegal ? "illegal: " : ""}${grouped(cycles)}`),
    timed("of the best", (point) => point.cycles / (point.problem.best.cycles || 1), (ratio) => `${ratio.toFixed(2)}\u00d7`),
    timed("of the roofline", (point) => point.bound / (point.cycles || 1), percent),
    setting("tile"), setting("cores"), setting("buffers"),
    ...(swept.sweeps_machine ? [plain("machine", (point) => point.machine)] : []),
    ...swept.symbols.map(({ name }, place) => plain(name, (point) => point.symbols[place][1])),
    plain("limit or reason", (point) => point.reason || point.outcome)];
}

class PointTable {
  constructor(columns, choose) {
    Object.assign(this, { columns, choose, sorting: 0, direction: 1, first: 0, points: [], chosen: null });
    byId("headings").replaceChildren(...columns.map(([heading], column) => {
      const cell = element("th");
      cell.appendChild(element("button", "", heading)).onclick = () => {
        Object.assign(this, { sorting: column, direction: column === this.sorting ? -this.direction : 1 });
        this.list(this.points);
      };
      return cell;
    }));
    byId("previous").onclick = () => this.turnTo(this.first - rowsPerPage);
    byId("next").onclick = () => this.turnTo(this.first + rowsPerPage);
  }

  /** Points without a value stay last in both directions. */
  list(points) {
    const keyed = points.map((point) => ({ point, key: this.columns[this.sorting][1](point) }));
    keyed.sort((left, right) => (left.key === null) - (right.key === null) ||
      this.direction * compare(left.key, right.key) || left.point.index - right.point.index);
    this.points = keyed.map(({ point }) => point);
    const order = this.direction > 0 ? "ascending" : "descending";
    [...byId("headings").children].forEach((cell, column) =>
      cell.setAttribute("aria-sort", column === this.sorting ? order : "none"));
    this.turnTo(0);
  }

  mark(point) {
    this.chosen = point;
    const rows = [...byId("rows").children];
    rows.forEach((row, place) => row.classList.toggle("chosen", this.points[this.first + place] === point));
    // The Tab key stops at only one row, and the arrow keys reach the other rows.
    const stop = byId("rows").querySelector(".chosen") ?? rows[0];
    for (const row of rows) row.tabIndex = row === stop ? 0 : -1;
  }

  /** Enter and Space choose the row at `place`. The arrow keys choose its neighbours, and turn the page if needed. */
  press(event, place) {
    const target = place + { Enter: 0, " ": 0, ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!this.points[target] || event.altKey) return;
    event.preventDefault();
    this.choose(this.points[target]);
    this.turnTo(target - (target % rowsPerPage));
    byId("rows").children[target % rowsPerPage]?.focus();
  }

  turnTo(first) {
    this.first = first;
    const shown = this.points.slice(first, first + rowsPerPage);
    byId("rows").replaceChildren(...shown.map((point, place) => {
      const row = element("tr", point.cycles === null ? "unfit" : "");
      row.classList.toggle("illegal", point.illegal);
      row.append(...this.columns.map(([, , text]) => element("td", "", text(point))));
      return Object.assign(row, { title: point.reason, onclick: () => this.choose(point),
        onkeydown: (event) => this.press(event, first + place) });
    }));
    this.mark(this.chosen);
    const end = first + shown.length;
    byId("range").textContent = end ? `${grouped(first + 1)}\u2013${grouped(end)} of ${grouped(this.points.length)}` : "none";
    byId("previous").disabled = first === 0;
    byId("next").disabled = end === this.points.length;
  }
}
