// Steps through a trace, with the source and the named memory beside each step.
/* exported Stepper */

const LINE = 64;
const MOST_CELLS = 40;

/** @param {Step} step */
function actorOf(step) {
  return data.lanes[data.operations[step.operation].lane];
}

/** @param {Step} step */
function isWait(step) {
  return /^(wait|flush|fence)/.test(step.text) && !step.fault;
}

/**
 * What each location holds after `count` steps, and who wrote that. A trace has no first values, so they are taken from
 * the first step that sees them.
 * @param {number} count
 */
function memoryAfter(count) {
  /** @type {Map<number, {value?: string, writer?: Step}>} */
  const values = new Map();
  data.steps.forEach((step, index) => {
    for (const { offset, saw, left } of step.touches ?? []) {
      if (!values.has(offset)) values.set(offset, { value: saw });
      if (index < count && left !== undefined) values.set(offset, { value: left, writer: step });
    }
  });
  return values;
}

/** @param {WordTouch | undefined} touch @param {string | undefined} held What was there before. */
function remarkOn(touch, held) {
  const old = touch?.saw ?? held;
  if (touch?.left !== undefined) return [old === undefined ? "● written" : `● was ${old}`];
  if (touch?.saw === undefined) return [];
  return [touch.saw === held ? "○ read" : `≠ read as ${touch.saw}`];
}

class Stepper {
  /** @param {(step: Step) => void} onMove */
  constructor(onMove) {
    this.onMove = onMove;
    this.index = 0;
    this.waits = /** @type {HTMLInputElement} */ (byId("waits"));
    this.rows = data.steps.map((step, index) => {
      const row = make(
        "li",
        "",
        make("span", "who", actorOf(step)),
        make("span", "what", (step.fault ? "✕ " : "") + step.text),
      );
      row.classList.toggle("stops", step.fault ?? false);
      row.classList.toggle(
        "changes",
        step.touches?.some((touch) => touch.left !== undefined) ?? false,
      );
      row.addEventListener("click", () => this.go(index));
      return row;
    });
    byId("steps").append(...this.rows);
    this.waits.addEventListener("change", () => this.filter());
    this.filter();
  }

  filter() {
    let last = -1;
    data.steps.forEach((step, index) => {
      const row = this.rows[index];
      row.hidden = !this.waits.checked && isWait(step);
      if (row.hidden) return;
      row.classList.toggle("turn", last !== -1 && last !== step.operation);
      last = step.operation;
    });
  }

  /** To the fault, or else the witness's last step. */
  open() {
    const fault = data.steps.findIndex((step) => step.fault);
    const last = data.steps.findLastIndex(
      (step) => step.touches && data.operations[step.operation].witness,
    );
    this.go(fault >= 0 ? fault : Math.max(last, 0));
  }

  /** @param {number} direction */
  move(direction) {
    let index = this.index + direction;
    while (this.rows[index]?.hidden) index += direction;
    this.go(index);
  }

  /** @param {number} index */
  go(index) {
    const step = data.steps[index];
    if (!step) return;
    this.rows[this.index].removeAttribute("aria-current");
    this.index = index;
    this.rows.forEach((row, other) => row.classList.toggle("later", other > index));
    const [list, row] = [byId("steps"), this.rows[index]];
    row.setAttribute("aria-current", "step");
    const lowest = row.offsetTop + row.offsetHeight + 40 - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop - 40);
    this.renderSource(step);
    this.renderMemory(step);
    this.onMove(step);
  }

  /** @param {Step} step */
  renderSource(step) {
    const source = data.sources[step.source ?? -1];
    const title = [
      actorOf(step),
      data.operations[step.operation].text.split(" -> ")[0],
      source?.name,
    ];
    const lines = (source?.lines ?? []).map((text, n) => {
      const isHere = source.first + n === source.line;
      return make(
        "div",
        isHere ? "here" : "",
        `${isHere ? "▶" : " "}${`${source.first + n}`.padStart(4)} ${text}`,
      );
    });
    if (source && !lines.length)
      lines.push(make("div", "hint", "To see this file, make the page with --source DIR."));
    byId("source").replaceChildren(
      make("div", "title", title.filter(Boolean).join("  ·  ")),
      ...lines,
    );
  }

  /** @param {Step} step */
  renderMemory(step) {
    const [before, after] = [memoryAfter(this.index), memoryAfter(this.index + 1)];
    const flying = data.steps.filter(
      (one, index) =>
        (one.started ?? Infinity) <= step.at && (index > this.index || one.unfinished),
    );
    const centre = data.cells.findIndex((cell) => cell.offset === step.touches?.[0]?.offset);
    const first = Math.max(0, Math.min(centre - MOST_CELLS / 4, data.cells.length - MOST_CELLS));
    const cells = data.cells.slice(first, first + MOST_CELLS);
    const rows = cells.flatMap((cell, n) => {
      /** @param {Step} one */
      const touchBy = (one) => one.touches?.find((touch) => touch.offset === cell.offset);
      const touch = touchBy(step);
      const { value, writer } = after.get(cell.offset) ?? {};
      const remarks = [
        ...remarkOn(touch, before.get(cell.offset)?.value),
        ...flying.filter(touchBy).map((one) => `⋯ ${actorOf(one)}'s ${one.verb} is in flight`),
      ];
      const kind = !touch ? "" : touch.left === undefined ? "touched" : "changed";
      const texts = [
        cell.name,
        value ?? "?",
        writer ? `by ${actorOf(writer)}` : "",
        remarks.join("\n"),
      ];
      const row = make("tr", kind, ...texts.map((text) => make("td", "", text)));
      const line = Math.floor(cell.offset / LINE);
      if (n > 0 && Math.floor(cells[n - 1].offset / LINE) === line) return [row];
      const place = cell.rank === undefined ? "" : `, on rank ${cell.rank}`;
      const heading = make("th", "", `cache line at offset ${line * LINE}${place}`);
      heading.setAttribute("colspan", `${texts.length}`);
      return [make("tr", "", heading), row];
    });
    byId("memory").replaceChildren(...rows);
  }
}
