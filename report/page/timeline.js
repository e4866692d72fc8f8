// A lane for each actor, with zoom, pan and an overview.
/* exported Timeline */

const MOST_ARROWS = 48;
const MOST_FRAMED = 12;
const BAR = { top: 25, height: 11 };

/** Those of the witness's orderings in time that do not follow from others. */
function orderings() {
  const witness = data.operations.filter((one) => one.witness).slice(-MOST_ARROWS);
  /** @type {(a: Operation, b: Operation) => boolean} */
  const precedes = (a, b) => a.to !== undefined && a.to < b.from;
  if (data.kind !== "not-linearizable") return [];
  return witness.flatMap((a) =>
    witness
      .filter((b) => precedes(a, b) && !witness.some((c) => precedes(a, c) && precedes(c, b)))
      .map((b) => [a, b]),
  );
}

/** For each operation of the linearization, a moment within it at which it can take effect. */
function linearizationPoints() {
  const placed = data.operations.filter((one) => one.place);
  placed.sort((a, b) => (a.place ?? 0) - (b.place ?? 0));
  /** @type {Map<string, number>} */
  const latest = new Map();
  return placed.map((operation) => {
    const after = Math.max(operation.from, latest.get(operation.key) ?? -1);
    const at = after + 0.3 * (Math.floor(after) + 1 - after);
    latest.set(operation.key, at);
    return { operation, at: Math.min(at, operation.to ?? at) };
  });
}

class Timeline {
  /** @param {(operation: Operation) => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.svg = byId("timeline");
    this.gutter = 20 + LETTER * Math.max(4, ...actorNames.map((name) => name.length));
    this.rows = new Rows();
    this.blamed = data.operations.find((one) => one.blamed);
    this.guilty = new Set(
      data.steps.filter((step) => step.cause).map((step) => data.operations[step.operation]),
    );
    this.from = 0;
    this.span = 1;
    /** @type {Operation | undefined} */
    this.selected = undefined;
    /** @type {Step | undefined} */
    this.cursor = undefined;
    this.arrows = orderings();
    this.points = linearizationPoints();
    this.svg.style.height = `${LANE * this.rows.all.length}px`;
    this.listen();
  }

  get width() {
    return Math.max(1, this.svg.clientWidth - this.gutter);
  }

  /** Where its bar ends. One that never returned ends at its fault. @param {Operation} operation */
  endOf(operation) {
    const stop = data.steps.find(
      (step) => step.fault && data.operations[step.operation] === operation,
    );
    return operation.to ?? stop?.at ?? operation.from;
  }

  /** @param {number} at */
  x(at) {
    return this.gutter + ((at - this.from) / this.span) * this.width;
  }

  /** @param {number} from @param {number} span */
  look(from, span) {
    this.span = Math.min(Math.max(span, 2), 1.5 * data.length + 4);
    this.from = Math.min(Math.max(from, -0.8 * this.span), data.length - 0.2 * this.span);
    this.render();
  }

  /** With a margin, wider at the right, where labels run. @param {number} from @param {number} to */
  frame(from, to) {
    const span = Math.max(to - from, 4);
    const room = Math.min(0.6, 150 / this.width);
    this.look(from - 0.06 * span, span * (1.1 + room));
  }

  showAll() {
    this.frame(0, data.length - 1);
  }

  showWitness() {
    const witness = data.operations.filter((one) => one.witness || this.guilty.has(one));
    if (data.operations.length <= 12) return this.showAll();
    if (!witness.length) return this.frame(0, data.operations[12].from);
    // Of a long witness the end matters, and of a slow operation only that it spans the rest.
    const blamed = this.blamed ?? witness[0];
    const last = data.kind === "not-linearizable" ? witness.slice(-MOST_FRAMED) : witness;
    const ends = [blamed, ...last]
      .filter(
        (one) =>
          one.from >= blamed.from ||
          (one.to ?? 0) <= (blamed.to ?? Infinity) ||
          this.guilty.has(one),
      )
      .flatMap((one) => [one.from, one.to ?? one.from]);
    ends.push(...data.steps.filter((step) => step.fault).map((step) => step.at));
    this.frame(Math.min(...ends) - 2, Math.max(...ends) + 2);
  }

  /** @param {number} factor @param {number} [share] Which part of the width stays put. */
  zoom(factor, share = 0.5) {
    const span = Math.max(this.span * factor, 2);
    this.look(this.from + share * (this.span - span), span);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.look(this.from + (pixels / this.width) * this.span, this.span);
  }

  /**
   * Brings a moment of an operation into sight, and keeps the operation at fault there.
   * @param {Operation} operation
   * @param {number} at
   */
  follow(operation, at) {
    this.selected = operation;
    this.rows.reveal(operation);
    const nearest = this.blamed
      ? Math.min(Math.max(at, this.blamed.from), this.endOf(this.blamed))
      : at;
    const [first, last] = [Math.min(at, nearest), Math.max(at, nearest)];
    if (first > this.from + 0.02 * this.span && last < this.from + 0.98 * this.span) this.render();
    else if (last - first > 0.8 * this.span) this.frame(first, last);
    else this.look((first + last - this.span) / 2, this.span);
  }

  listen() {
    this.svg.addEventListener("wheel", (event) => {
      const share =
        (event.clientX - this.svg.getBoundingClientRect().left - this.gutter) / this.width;
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(event.deltaY / 300), share);
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else return;
      event.preventDefault();
    });
    this.svg.addEventListener("pointerdown", (down) => {
      let last = down.clientX;
      const dragging = new AbortController();
      const { signal } = dragging;
      /** @param {PointerEvent} move */
      const drag = (move) => {
        if (last === down.clientX && Math.abs(move.clientX - last) < 3) return;
        this.pan(last - move.clientX);
        last = move.clientX;
      };
      addEventListener("pointermove", drag, { signal });
      for (const end of ["pointerup", "pointercancel"])
        addEventListener(end, () => dragging.abort(), { signal });
    });
    const overview = byId("overview");
    /** @param {PointerEvent} event */
    const jump = (event) => {
      const share = (event.clientX - overview.getBoundingClientRect().left) / overview.clientWidth;
      if (event.buttons) this.look(share * data.length - this.span / 2, this.span);
    };
    overview.addEventListener("pointerdown", jump);
    overview.addEventListener("pointermove", jump);
    addEventListener("resize", () => this.render());
    byId("lanes").addEventListener("scroll", () => {
      const slot = this.rows.blamedSlot;
      this.rows.keepBlamedInSight();
      if (this.rows.blamedSlot !== slot) this.render();
    });
  }

  render() {
    this.rows.keepBlamedInSight();
    const rows = this.rows.all;
    const height = LANE * rows.length;
    this.svg.replaceChildren(
      ...rows.flatMap(({ lane }, row) =>
        lane % 2
          ? [draw("rect", { class: "stripe", y: this.rows.top(row), width: "100%", height: LANE })]
          : [],
      ),
      ...this.drawGaps(),
      ...this.arrows.flatMap(([a, b]) => this.drawArrow(a, b)),
      ...rows.flatMap((row) => this.drawRow(row.operations)),
      ...this.drawMoments(),
      draw("rect", { class: "gutter", x: -1, y: -1, width: this.gutter, height: height + 2 }),
      ...rows.map(({ lane }, row) =>
        draw(
          "g",
          { class: "name" },
          draw("title", {}, data.lanes[lane]),
          draw("text", { x: 10, y: this.rows.top(row) + 28 }, actorNames[lane]),
        ),
      ),
    );
    this.renderOverview();
  }

  /** A label stays clear of the bars and labels before and after its own. @param {Operation[]} row */
  drawRow(row) {
    const shown = row.filter(
      (one) => one.from <= this.from + this.span && (one.to ?? Infinity) >= this.from,
    );
    let free = this.gutter + 4;
    return shown.map((one, n) => {
      const sign = one.witness ? "▶ " : this.guilty.has(one) ? "★ " : "";
      const limit = n + 1 < shown.length ? this.x(shown[n + 1].from) - 4 : this.gutter + this.width;
      const length = LETTER * (sign + one.text).length + 4;
      const x = Math.max(free, Math.min(this.x(one.from), limit - length));
      const room = Math.floor((limit - x) / LETTER);
      const text =
        room < 4 ? sign.slice(0, Math.max(0, room)).trim() : shortened(sign + one.text, room);
      free = Math.max(this.x(one.to ?? one.from), text ? x + LETTER * text.length + 4 : free);
      const label = draw("text", { x, y: this.rows.topOf(one) + BAR.top - 7 }, text);
      return this.drawOperation(one, text ? [label] : []);
    });
  }

  /** The operations that the page lacks, the long pauses, and the start of a cycle. */
  drawGaps() {
    /** @type {(kind: string, at: number, title: string) => SVGElement} */
    const rule = (kind, at, title) =>
      draw(
        "line",
        { class: kind, x1: this.x(at - 0.5), x2: this.x(at - 0.5), y1: 0, y2: "100%" },
        draw("title", {}, title),
      );
    const omissions = data.omissions.map(({ lane, from, to, count }) => {
      const x = Math.max(this.x(from - 0.7), 0);
      const width =
        Math.min(Math.max(this.x(to - 0.3), this.x(from - 0.7) + 4), this.gutter + this.width) - x;
      const y = this.rows.top(this.rows.all.findIndex((row) => row.lane === lane)) + LANE - 6;
      const title = draw("title", {}, `${grouped(count)} not drawn`);
      return draw("rect", { class: "omitted", x, y, width: Math.max(0, width), height: 4 }, title);
    });
    return [
      ...omissions,
      ...data.pauses.map((one) =>
        rule("pause", one.before, `${one.length} ticks of the clock pass`),
      ),
      ...(data.cycle === undefined ? [] : [rule("cycle", data.cycle, "from here on, a cycle")]),
    ];
  }

  /** @param {Operation} operation @param {SVGElement[]} label */
  drawOperation(operation, label) {
    const y = this.rows.topOf(operation) + BAR.top;
    /** @type {(from: number, to: number, kind: string) => SVGElement} */
    const span = (from, to, kind) => {
      const width = Math.max(4, this.x(to) - this.x(from));
      return draw("rect", { class: kind, x: this.x(from), y, width, height: BAR.height, rx: 2 });
    };
    const end = this.endOf(operation);
    const parts = operation.sure
      ? [span(operation.from, end, "span blurred"), span(...operation.sure, "span")]
      : [span(operation.from, end, "span")];
    if (operation.to === undefined) {
      const middle = y + BAR.height / 2;
      parts.push(
        draw("line", {
          class: "pending",
          x1: Math.max(0, this.x(end)),
          x2: "100%",
          y1: middle,
          y2: middle,
        }),
      );
    }
    const hasWitness = data.verdict === "violated";
    const kind = operation.witness
      ? "witness"
      : this.guilty.has(operation)
        ? "guilty"
        : hasWitness
          ? ""
          : "lit";
    const classes = `operation ${kind} ${operation.blamed ? "blamed" : ""} ${operation === this.selected ? "selected" : ""}`;
    const group = draw(
      "g",
      { class: classes },
      draw("title", {}, operation.text),
      ...parts,
      ...label,
    );
    group.addEventListener("click", () => this.onSelect(operation));
    return group;
  }

  /** @param {Operation} a @param {Operation} b */
  drawArrow(a, b) {
    const [x1, x2] = [Math.max(this.x(a.to ?? 0), this.x(a.from) + 4), this.x(b.from) - 1];
    const [y1, y2] = [a, b].map((one) => this.rows.topOf(one) + BAR.top + BAR.height / 2);
    const bend = Math.max(28, Math.min(80, (x2 - x1) / 2));
    return [
      draw("path", {
        class: "arrow",
        d: `M${x1},${y1} C${x1 + bend},${y1} ${x2 - bend},${y2} ${x2 - 7},${y2}`,
      }),
      draw("path", { class: "arrowhead", d: `M${x2},${y2} l-9,-4.5 v9 z` }),
    ];
  }

  /** Steps, faults, linearization points and the cursor. */
  drawMoments() {
    const unit = this.width / this.span;
    /** @param {{at: number}} one */
    const isInSight = (one) => one.at >= this.from && one.at <= this.from + this.span;
    const marks = data.steps.filter(isInSight).flatMap((step) => {
      const [x, y] = [this.x(step.at), this.rows.topOf(data.operations[step.operation]) + BAR.top];
      if (step.fault) return [draw("text", { class: "fault", x: x - 7, y: y + 13 }, "✕")];
      if (step.cause) return [draw("text", { class: "star", x: x - 6, y: y + 12 }, "★")];
      if (!step.touches || unit < 4) return [];
      return [draw("line", { class: "tick", x1: x, x2: x, y1: y + 2, y2: y + BAR.height - 2 })];
    });
    for (const { operation, at } of this.points.filter(isInSight)) {
      const [x, y] = [this.x(at), this.rows.topOf(operation) + BAR.top + BAR.height / 2];
      const number = unit < 12 ? [] : [draw("text", { x: x + 8, y: y + 5 }, `${operation.place}`)];
      marks.push(
        draw(
          "g",
          { class: "point" },
          draw("path", { d: `M${x},${y - 8} l6,8 l-6,8 l-6,-8 z` }),
          ...number,
        ),
      );
    }
    if (this.cursor) {
      const x = this.x(this.cursor.at);
      marks.unshift(draw("line", { class: "cursor", x1: x, x2: x, y1: 0, y2: "100%" }));
    }
    return [draw("g", { "pointer-events": "none" }, ...marks)];
  }

  renderOverview() {
    const overview = byId("overview");
    const unit = overview.clientWidth / Math.max(1, data.length);
    const row = 24 / data.lanes.length;
    if (overview.dataset.unit !== `${unit}`) {
      overview.dataset.unit = `${unit}`;
      const bars = data.operations.map((one) =>
        draw("rect", {
          class: `span operation ${one.witness ? "witness" : ""}`,
          x: unit * one.from,
          y: 2 + row * one.lane,
          width: Math.max(one.witness ? 4 : 1, unit * ((one.to ?? one.from + 1) - one.from)),
          height: one.witness ? Math.max(4, Math.min(6, row)) : Math.min(3, 0.7 * row),
        }),
      );
      overview.replaceChildren(...bars, draw("rect", { class: "view", y: 0, height: "100%" }));
    }
    overview.lastElementChild?.setAttribute("x", `${unit * this.from}`);
    overview.lastElementChild?.setAttribute("width", `${Math.max(3, unit * this.span)}`);
  }
}
