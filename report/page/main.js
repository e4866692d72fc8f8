// Fills in the page, and connects the keys and buttons.

/** @param {string} word */
function forTheShell(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A nightly run's folder may have moved, so its pages find their traces from where they are. */
function showReplay() {
  byId("index").hidden = !data.inNightlyRun;
  byId("replay").hidden = !data.replay;
  if (!data.replay) return;
  const isOnDisk = location.protocol === "file:";
  const folder = isOnDisk ? decodeURIComponent(new URL("../..", location.href).pathname) : "";
  const file = data.inNightlyRun ? folder + data.inNightlyRun : data.replay.file;
  const remark = data.inNightlyRun && !isOnDisk ? "  # in the nightly run's folder" : "";
  byId("replay").textContent =
    `${data.replay.program} replay ${forTheShell(file)}${data.replay.flags}${remark}`;
}

/**
 * The source of a watched program's calls: those of the witness, with the one at fault first.
 * @param {Operation} selected
 */
function showCalls(selected) {
  const calls = data.operations.filter(
    (one) => one.site !== undefined && (one.witness || one === selected),
  );
  calls.sort((a, b) => Number(b.blamed ?? 0) - Number(a.blamed ?? 0) || a.lane - b.lane);
  const cards = [...new Set(calls.map((one) => one.site))].map((site) => {
    const here = calls.filter((one) => one.site === site);
    const titles = [...new Set(here.map((one) => one.text))].map((text) => {
      const ranks = here.filter((one) => one.text === text).map((one) => actorNames[one.lane]);
      return make("div", "title", [ranks.join(", "), text, site].filter(Boolean).join("  ·  "));
    });
    const hint = make("div", "hint", "To see this line, build the program with -g.");
    return make(
      "div",
      "quote",
      ...titles,
      ...(here[0].source === undefined ? [hint] : quoted(here[0].source)),
    );
  });
  byId("calls").replaceChildren(...cards);
  byId("calls").hidden = !cards.length;
}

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
  byId("stacks").textContent = data.stacks;
  byId("called").hidden = !data.stacks;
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
    ["★", "a cause", timeline.guilty.size],
    ["┃", "a cycle begins", data.cycle !== undefined, "cycle"],
    ["▬", "operations that are not drawn", data.omissions.length, "omitted"],
    ["┊", "a long pause", data.pauses.length],
    ["✕", "a fault", data.steps.some((step) => step.fault)],
    ["╌╌", "never returned", data.operations.some((one) => one.to === undefined)],
    ["⬚", "the clock's uncertainty", data.operations.some((one) => one.sure)],
    [
      "◆",
      `takes effect, in this order${isOrdered ? "" : " (shown for the first operations)"}`,
      timeline.points.length,
    ],
  ];
  for (const [sign, meaning, isUsed, kind = ""] of entries) {
    if (isUsed)
      byId("legend").append(make("li", "", make("b", `${kind}`, `${sign} `), `${meaning}`));
  }
}

function showExtent() {
  const { operations, actors, steps, pending, onOtherKeys, calls, shown } = data.whole;
  const key = data.operations.find((one) => one.witness)?.key;
  const hasAllSteps = data.steps.length >= steps;
  byId("whole").hidden = operations === data.operations.length && hasAllSteps;
  byId("extent").textContent =
    `This page has ${grouped(data.operations.length)} of ${grouped(operations)} operations, by ` +
    `${grouped(data.lanes.length)} of ${grouped(actors)} actors` +
    `${hasAllSteps ? "" : `, and some of ${grouped(steps)} steps`}: those nearest to the ` +
    `${data.verdict === "violated" ? "witness" : "start"}. ${grouped(pending)} never returned. ` +
    (onOtherKeys
      ? `Only key ${key} is drawn, and not the ${grouped(onOtherKeys)} operations on other keys. `
      : "") +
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
  showReplay();
  showExtent();
  /** @param {Operation | undefined} operation @param {number} [at] */
  const select = (operation, at) => {
    if (!operation) return;
    byId("selection").textContent = describe(operation);
    showCalls(operation);
    const inSight = Math.min(
      Math.max(operation.from, timeline.from + 0.03 * timeline.span),
      operation.to ?? Infinity,
    );
    timeline.follow(operation, at ?? inSight);
  };
  const timeline = new Timeline((operation) => {
    select(operation);
    stepper.go(data.steps.findIndex((step) => data.operations[step.operation] === operation));
  });
  const stepper = new Stepper((step) => {
    timeline.cursor = step;
    select(data.operations[step.operation], step.at);
  });
  showLegend(timeline);
  byId("stepper").hidden = !data.steps.length;
  byId("order").textContent = `↑ and ↓ move. ${
    data.exact
      ? "In the order of their effects."
      : "In the order of completion, but with each write before the reads that saw it."
  }`;

  /** Without steps, the same keys go through the operations. @param {number} direction */
  const move = (direction) => {
    if (data.steps.length) return stepper.move(direction);
    select(
      data.operations[data.operations.findIndex((one) => one === timeline.selected) + direction],
    );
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

  byId("focus").hidden = !timeline.blamed;
  document.body.classList.toggle("split", data.steps.length > 0 || data.sources.length > 0);
  stepper.open();
  if (!data.steps.length) select(timeline.blamed);
  timeline.showWitness();
}

start();
