// The named memory beside a step.
/* exported actorOf, renderMemory */

const LINE = 64;
const MOST_CELLS = 40;
const FEW_CELLS = 10;

/** @param {Step} step */
function actorOf(step) {
  return actorNames[data.operations[step.operation].lane];
}

/**
 * What each location holds after `count` steps, and who wrote that. Its first value is what the
 * first step saw there, or else what the protocol puts there.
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
  for (const { offset, first } of data.cells) {
    if (values.get(offset)?.value === undefined) values.set(offset, { value: first });
  }
  return values;
}

/** @param {WordTouch | undefined} touch @param {string | undefined} held What was there before. */
function remarkOn(touch, held) {
  const old = touch?.saw ?? held;
  if (touch?.left !== undefined) return [old === undefined ? "● written" : `● was ${old}`];
  if (touch?.saw === undefined) return [];
  return [touch.saw === held ? "○ read" : `≠ read as ${touch.saw}`];
}

/** @param {Step} step @param {Cell} cell */
function touchOf(step, cell) {
  return step.touches?.find((touch) => touch.offset === cell.offset);
}

/** @param {...(Node | string)} children */
function headingRow(...children) {
  const heading = make("th", "", ...children);
  heading.setAttribute("colspan", "4");
  return make("tr", "", heading);
}

/** Where there are many, those that the verdict names and those that its causes touch go first. */
const cellsAtFault =
  data.cells.length <= FEW_CELLS
    ? []
    : data.cells.filter(
        (cell) => cell.named || data.steps.some((step) => step.cause && touchOf(step, cell)),
      );

/** @param {number} index Of a step. */
function renderMemory(index) {
  const step = data.steps[index];
  const [before, after] = [memoryAfter(index), memoryAfter(index + 1)];
  const flying = data.steps.filter(
    (one, other) => (one.started ?? Infinity) <= step.at && (other > index || one.unfinished),
  );
  /** @param {Cell} cell */
  const rowOf = (cell) => {
    const touch = touchOf(step, cell);
    const { value, writer } = after.get(cell.offset) ?? {};
    const remarks = [
      ...remarkOn(touch, before.get(cell.offset)?.value),
      ...flying
        .filter((one) => touchOf(one, cell))
        .map((one) => `⋯ ${actorOf(one)}'s ${one.verb} is in flight`),
    ];
    const kind = !touch ? "" : touch.left === undefined ? "touched" : "changed";
    const texts = [
      cell.name,
      value ?? "?",
      writer ? `by ${actorOf(writer)}` : "",
      remarks.join("\n"),
    ];
    return make("tr", kind, ...texts.map((text) => make("td", "", text)));
  };

  const others = data.cells.filter((cell) => !cellsAtFault.includes(cell));
  const room = byId("memory").dataset.all ? others.length : MOST_CELLS;
  const centre = others.findIndex((cell) => touchOf(step, cell));
  const first = Math.max(0, Math.min(centre - room / 4, others.length - room));
  const cells = others.slice(first, first + room);
  const rows = cells.flatMap((cell, n) => {
    const line = Math.floor(cell.offset / LINE);
    if (n > 0 && Math.floor(cells[n - 1].offset / LINE) === line) return [rowOf(cell)];
    const place = cell.rank === undefined ? "" : `, on rank ${cell.rank}`;
    return [headingRow(`cache line at offset ${line * LINE}${place}`), rowOf(cell)];
  });
  if (cells.length < others.length) {
    const more = make("button", "", "Show all");
    more.addEventListener("click", () => {
      byId("memory").dataset.all = "yes";
      renderMemory(index);
    });
    const count = cellsAtFault.length + cells.length;
    rows.unshift(
      headingRow(`These are ${count} of ${grouped(data.cells.length)} locations. `, more),
    );
  }
  if (cellsAtFault.length) rows.unshift(headingRow("in the failure"), ...cellsAtFault.map(rowOf));
  byId("memory").replaceChildren(...rows);
  const touched = byId("memory").querySelector(".touched, .changed");
  if (touched) scrollWithin(byId("cells"), touched);
}
