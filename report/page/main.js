// Fills in the page, and connects the keys and buttons.

function showVerdict() {
  const kind =
    data.property && data.kind === "property"
      ? `property ${data.property}`
      : data.kind.replaceAll("-", " ");
  document.title = `${data.verdict}: ${data.subject}`;
  byId("verdict").className = `badge ${data.verdict}`;
  byId("verdict").textContent = data.verdict;
  byId("subject").textContent = kind ? `${data.subject}: ${kind}` : data.subject;
  byId("message").textContent = [data.message, ...data.notes].filter(Boolean).join("\n");
  byId("torn").textContent = data.torn.join("\n");
  byId("torn").hidden = !data.torn.length;
  byId("replay").textContent = data.replay ?? "";
  byId("replay").hidden = !data.replay;
  byId("output").textContent = data.output;
  byId("printed").hidden = !data.output;
  byId("facts").append(
    ...data.facts.flatMap(([name, text]) => [make("dt", "", name), make("dd", "", text)]),
  );
}

/** @param {Timeline} timeline */
function showLegend(timeline) {
  const isOrdered = timeline.points.length + data.whole.pending >= data.whole.operations;
  const entries = [
    ["▶", "the witness", data.operations.some((one) => one.witness)],
    [
      "→",
      "returned before the other was called: with these results, not all can be true",
      timeline.arrows.length,
    ],
    ["✕", "a fault", data.steps.some((step) => step.fault)],
    ["╌╌", "never returned", data.operations.some((one) => one.to === undefined)],
    ["⬚", "the clock's uncertainty", data.operations.some((one) => one.sure)],
    [
      "◆",
      `takes effect, in this order${isOrdered ? "" : " (shown for the first operations)"}`,
      timeline.points.length,
    ],
  ];
  for (const [sign, meaning, isUsed] of entries) {
    if (isUsed) byId("legend").append(make("li", "", make("b", "", `${sign} `), `${meaning}`));
  }
}

function showExtent() {
  const { operations, actors, steps, pending, calls, shown } = data.whole;
  const hasAllSteps = data.steps.length >= steps;
  byId("whole").hidden = operations === data.operations.length && hasAllSteps;
  byId("extent").textContent =
    `This page has ${grouped(data.operations.length)} of ${grouped(operations)} operations, by ` +
    `${grouped(data.lanes.length)} of ${grouped(actors)} actors` +
    `${hasAllSteps ? "" : `, and some of ${grouped(steps)} steps`}: those nearest to the ` +
    `${data.verdict === "violated" ? "witness" : "start"}. ${grouped(pending)} never returned. ` +
    "Below are all calls over time, and at full height where this page lies.";
  const most = Math.max(1, ...calls);
  calls.forEach((count, x) => {
    const height = shown[x] ? 10 : (6 * count) / most;
    byId("histogram").append(
      draw("rect", { class: shown[x] ? "shown" : "", x, y: 10 - height, width: 0.85, height }),
    );
  });
}

/** @param {Operation} operation */
function describe(operation) {
  const end = operation.returned ? `returned at ${operation.returned}` : "never returned";
  return `#${operation.id}  ${data.lanes[operation.lane]}: ${operation.text}, called at ${operation.called}, ${end}`;
}

function start() {
  showVerdict();
  showExtent();
  /** @param {Operation | undefined} operation */
  const select = (operation) => {
    if (!operation) return;
    timeline.selected = operation;
    byId("selection").textContent = describe(operation);
    timeline.render();
  };
  const timeline = new Timeline((operation) => {
    select(operation);
    stepper.go(data.steps.findIndex((step) => data.operations[step.operation] === operation));
  });
  const stepper = new Stepper((step) => {
    timeline.follow(step);
    select(data.operations[step.operation]);
  });
  showLegend(timeline);
  byId("stepper").hidden = !data.steps.length;
  byId("order").textContent = `↑ and ↓ move. ${
    data.exact
      ? "In the order of their effects."
      : "In the order of completion, which may differ from that of effect."
  }`;

  /** Without steps, the same keys go through the operations. @param {number} direction */
  const move = (direction) => {
    if (data.steps.length) return stepper.move(direction);
    const next =
      data.operations[data.operations.findIndex((one) => one === timeline.selected) + direction];
    if (next && (next.from < timeline.from || next.from > timeline.from + timeline.span)) {
      timeline.look(next.from - timeline.span / 2, timeline.span);
    }
    select(next);
  };
  /** @type {[string, string[], () => void][]} */
  const actions = [
    ["in", ["+", "="], () => timeline.zoom(2 / 3)],
    ["out", ["-"], () => timeline.zoom(3 / 2)],
    ["focus", ["w"], () => timeline.showWitness()],
    ["all", ["0"], () => timeline.showAll()],
    ["back", ["ArrowUp", "k"], () => move(-1)],
    ["forth", ["ArrowDown", "j"], () => move(1)],
    ["", ["ArrowLeft"], () => timeline.pan(-100)],
    ["", ["ArrowRight"], () => timeline.pan(100)],
  ];
  for (const [id, keys, act] of actions) {
    if (id) byId(id).addEventListener("click", act);
    addEventListener("keydown", (event) => {
      if (!keys.includes(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    });
  }

  const witness = data.operations.findLast((one) => one.witness);
  byId("focus").hidden = !witness;
  stepper.open();
  if (!data.steps.length) select(witness);
  timeline.showWitness();
}

start();
