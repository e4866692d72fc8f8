// Where each operation is drawn: a lane for each actor, with more rows where its operations overlap.
/* exported LANE, LETTER, Rows, actorNames, shortened */

const LANE = 44;
const LETTER = 7.9;
const LONGEST_NAME = 26;
const MOST_ROWS_OF_A_LANE = 6;

/** @param {string} text @param {number} room In letters. */
function shortened(text, room) {
  const letters = [...text];
  return letters.length <= room ? text : `${letters.slice(0, Math.max(0, room - 1)).join("")}…`;
}

/** Each with the sign that follows it. @param {string} name */
function wordsOf(name) {
  return name.split(/(?<=[^\p{L}\p{N}])/u);
}

/** A long name keeps its first word, and the words at which it parts from each other name. */
const actorNames = data.lanes
  .map((name) => {
    if (name.length <= LONGEST_NAME) return name;
    const words = wordsOf(name);
    const partings = data.lanes
      .map(wordsOf)
      .map((other) => words.findIndex((word, n) => word !== other[n]));
    const kept = words.map((word, n) => (n === 0 || partings.includes(n) ? word : "…"));
    const brief = kept.join("").replace(/…+/g, "…");
    if (Math.max(...partings) <= 0) return shortened(name, LONGEST_NAME);
    return brief.length <= LONGEST_NAME ? brief : `…${brief.slice(1 - LONGEST_NAME)}`;
  })
  .map((name, lane, all) =>
    all.indexOf(name) === all.lastIndexOf(name) ? name : `${name} (${lane + 1})`,
  );

class Rows {
  constructor() {
    this.box = byId("lanes");
    /** @type {{lane: number, operations: Operation[]}[]} */
    this.all = data.lanes.flatMap((_, lane) => Rows.of(lane));
    this.byOperation = new Map(
      this.all.flatMap((row, index) => row.operations.map((one) => [one, index])),
    );
    this.blamed = this.all.findIndex((row) => row.operations.some((one) => one.blamed));
    this.blamedSlot = this.blamed;
  }

  /** @param {number} lane */
  static of(lane) {
    /** @type {Operation[][]} */
    const rows = [];
    /** @param {Operation[]} row */
    const end = (row) => row[row.length - 1].to ?? Infinity;
    for (const one of data.operations.filter((operation) => operation.lane === lane)) {
      const free = rows.find((row) => end(row) <= one.from);
      if (free) free.push(one);
      else if (rows.length < MOST_ROWS_OF_A_LANE) rows.push([one]);
      else rows[rows.length - 1].push(one);
    }
    return rows.map((operations) => ({ lane, operations }));
  }

  /** The row of the operation at fault never scrolls out of sight: the others pass it. */
  keepBlamedInSight() {
    if (this.blamed < 0) return;
    const first = Math.ceil((this.box.scrollTop - 1) / LANE);
    const last = Math.floor((this.box.scrollTop + this.box.clientHeight + 1) / LANE) - 1;
    this.blamedSlot = Math.max(first, Math.min(this.blamed, last));
  }

  /** @param {number} row */
  top(row) {
    if (row === this.blamed) return LANE * this.blamedSlot;
    const amongOthers = row - Number(this.blamed >= 0 && row > this.blamed);
    return LANE * (amongOthers + Number(this.blamed >= 0 && amongOthers >= this.blamedSlot));
  }

  /** @param {Operation} operation */
  topOf(operation) {
    return this.top(this.byOperation.get(operation) ?? 0);
  }

  /** Scrolls as little as it can, and leaves a place for the row at fault. @param {Operation} operation */
  reveal(operation) {
    const row = this.byOperation.get(operation) ?? 0;
    const isBlamedAbove = this.blamed >= 0 && this.blamed < row;
    const top = LANE * (row - Number(isBlamedAbove));
    const bottom = LANE * (row + 1 + Number(this.blamed > row));
    this.box.scrollTop = Math.min(
      Math.max(this.box.scrollTop, bottom - this.box.clientHeight),
      top,
    );
  }
}
