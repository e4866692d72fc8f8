// What the page is given, and how it makes elements. A trace's words only ever become text nodes.
/* exported data, byId, make, draw, grouped */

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
 * @property {number} [source]
 * @property {WordTouch[]} [touches]
 *
 * @typedef {object} Data
 * @property {string} verdict
 * @property {string} kind
 * @property {string} property
 * @property {string} subject
 * @property {string} message
 * @property {string} output
 * @property {string[]} torn Which write each word of a torn read came from.
 * @property {string} [replay]
 * @property {boolean} [exact] Whether the steps are in the order of their effects.
 * @property {string[]} notes
 * @property {[string, string][]} facts
 * @property {{operations: number, actors: number, steps: number, pending: number,
 *             calls: number[], shown: number[]}} whole
 * @property {number} length
 * @property {string[]} lanes
 * @property {Operation[]} operations
 * @property {Step[]} steps
 * @property {{offset: number, name: string, rank?: number}[]} cells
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
  for (const one of data.operations) one.lane = lanes.findIndex(({ given }) => given === one.lane);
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

/** @param {number} count */
function grouped(count) {
  return count.toLocaleString("en");
}
