// Steps through a trace, with the source and the named memory beside each step.
/* exported Stepper */

/** @param {Step} step */
function isWait(step) {
  return /^(wait|flush|fence)/.test(step.text) && !step.fault;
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
        make(
          "span",
          "what",
          (step.fault ? "✕ " : step.cause ? "★ " : "") + step.text,
          ...(step.cause ? [make("small", "", step.cause)] : []),
        ),
      );
      row.classList.toggle("cause", Boolean(step.cause));
      row.classList.toggle("stops", step.fault ?? false);
      row.classList.toggle(
        "changes",
        step.touches?.some((touch) => touch.left !== undefined) ?? false,
      );
      row.addEventListener("click", () => this.go(index));
      return row;
    });
    byId("steps").append(...this.rows);
    byId("steps").style.setProperty(
      "--name",
      `${Math.max(...actorNames.map((name) => name.length))}ch`,
    );
    this.rows[data.steps.findIndex((step) => step.at >= (data.cycle ?? Infinity))]?.before(
      make("li", "cycle", "↻ from here on, a cycle"),
    );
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

  /** To the last cause, or else the fault, or else the witness's last step. */
  open() {
    /** @param {Step} step */
    const operationOf = (step) => data.operations[step.operation];
    const choices = [
      data.steps.findLastIndex((step) => step.cause),
      data.steps.findIndex((step) => step.fault && operationOf(step).blamed),
      data.steps.findIndex((step) => step.fault),
      data.steps.findLastIndex((step) => step.touches && operationOf(step).blamed),
      data.steps.findLastIndex((step) => step.touches && operationOf(step).witness),
    ];
    const earliest = byId("steps").querySelector(".cause, .cycle");
    const index = choices.find((choice) => choice >= 0) ?? 0;
    this.go(index);
    if (!earliest) return;
    // Both are in sight, if they fit.
    scrollWithin(byId("steps"), earliest);
    scrollWithin(byId("steps"), this.rows[index]);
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
    this.rows[index].setAttribute("aria-current", "step");
    this.renderSource(step);
    renderMemory(index);
    this.onMove(step);
    scrollWithin(byId("steps"), this.rows[index]);
  }

  /** @param {Step} step */
  renderSource(step) {
    const source = data.sources[step.source ?? -1];
    const title = [
      actorOf(step),
      data.operations[step.operation].text.split(" -> ")[0],
      source?.name,
    ];
    byId("source").replaceChildren(
      make("div", "title", title.filter(Boolean).join("  ·  ")),
      ...quoted(step.source),
    );
    const here = byId("source").querySelector(".here");
    if (here) scrollWithin(byId("source"), here);
  }
}
