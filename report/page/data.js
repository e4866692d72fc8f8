// What the page is given, and how it makes elements. A trace's words only ever become text nodes.
/* exported data, byId, make, draw, grouped, quoted, scrollWithin */

/**
 * Places on the timeline are ranks among the timestamps. The timestamps themselves are strings.
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} text
 * @property {string} key
 * @property {number} lane
 * @property {string} called
 * @property {string} [returned]
 * @property {number} from
 * @property {number} [to] Missing if it is pending.
 * @property {[number, number]} [sure] The part that the clock's uncertainty leaves certain.
 * @property {boolean} [witness]
 * @property {boolean} [blamed] The verdict's sentence is about it.
 * @property {string} [site] Of a watched call.
 * @property {number} [source]
 * @property {number} [place] In the linearization, from 1.
 *
 * @typedef {{offset: number, saw?: string, left?: string}} WordTouch One word of an access.
 *
 * @typedef {object} Step Or a mark, or a fault.
 * @property {number} operation
 * @property {number} at
 * @property {string} text
 * @property {string} [verb]
 * @property {number} [started] Of an access that is in flight for a while.
 * @property {boolean} [unfinished]
 * @property {boolean} [fault]
 * @property {string} [cause] Its part in the failure.
 * @property {number} [source]
 * @property {WordTouch[]} [touches]
 *
 * @typedef {object} Cell A location.
 * @property {number} offset
 * @property {string} name
 * @property {number} [rank]
 * @property {string} [first] Its first value.
 * @property {boolean} [named] By the verdict's sentence.
 *
 * @typedef {object} Data
 * @property {string} verdict
 * @property {string} kind
 * @property {string} property
 * @property {string} subject
 * @property {string} message
 * @property {string} stacks
 * @property {string} output
 * @property {string[]} torn Which write each word of a torn read came from.
 * @property {{program: string, file: string, flags: string}} [replay] Only `file` is unquoted.
 * @property {string} [inNightlyRun] The trace's path within its nightly run's folder.
 * @property {number} [cycle] Where a livelock's cycle begins.
 * @property {{lane: number, from: number, to: number, count: number}[]} omissions
 * @property {{before: number, length: string}[]} pauses
 * @property {boolean} [exact] Whether the steps are in the order of their effects.
 * @property {string[]} notes
 * @property {[string, string][]} facts
 * @property {{operations: number, actors: number, steps: number, pending: number,
 *             onOtherKeys: number, calls: number[], shown: number[]}} whole
 * @property {number} length
 * @property {string[]} lanes
 * @property {Operation[]} operations
 * @property {Step[]} steps
 * @property {Cell[]} cells
 * @property {{name: string, line: number, first: number, lines: string[]}[]} sources
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

// Lanes go by name, with "actor 2" before "actor 10".
{
  const lanes = data.lanes.map((name, given) => ({ name, given }));
  lanes.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  data.lanes = lanes.map(({ name }) => name);
  for (const one of [...data.operations, ...data.omissions])
    one.lane = lanes.findIndex(({ given }) => given === one.lane);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function draw(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** The lines around a place in the source. @param {number | undefined} index */
function quoted(index) {
  const source = data.sources[index ?? -1];
  if (!source) return [];
  if (!source.lines.length)
    return [make("div", "hint", "To see this file, make the page with --source DIR.")];
  const indent = Math.min(
    ...source.lines.filter((text) => text.trim()).map((text) => text.search(/\S/)),
  );
  return source.lines.map((text, n) => {
    const isHere = source.first + n === source.line;
    const number = `${source.first + n}`.padStart(4);
    return make(
      "div",
      isHere ? "here" : "",
      `${isHere ? "▶" : " "}${number} ${text.slice(indent)}`,
    );
  });
}

/** Scrolls a box, and not the page, as little as it can. @param {Element} box @param {Element} child */
function scrollWithin(box, child) {
  const [outer, inner] = [box.getBoundingClientRect(), child.getBoundingClientRect()];
  const margin = Math.min(40, Math.max(0, (outer.height - inner.height) / 2));
  const below = Math.max(0, inner.bottom + margin - outer.bottom);
  box.scrollTop += Math.min(below, inner.top - margin - outer.top);
}

/** @param {number} count */
function grouped(count) {
  return count.toLocaleString("en");
}
