// SPDX-License-Identifier: MIT
// What the tables of functions and call paths share.
import { lead, prunedNotice } from "./dom.js";
import { show, typeOfUnit } from "./units.js";

const LEAST_SHARE_TO_OPEN = 0.05;

/** @param {Data} data */
export const hasCosts = (data) => data.cube.metrics.length > 0;

/**
 * @param {Scope} scope
 * @param {number} value
 */
export const showCost = (scope, value) => show(value, typeOfUnit(scope.metric.unit));

/**
 * @param {Scope} scope
 * @param {number} value
 */
export const shareOf = (scope, value) => (scope.total[0] === 0 ? null : value / scope.total[0]);

/**
 * @param {Scope} scope
 * @param {string} title
 * @returns {Column[]}
 */
export const costColumns = (scope, title) => [
    { title, type: "share" },
    { title: scope.metric.name, type: typeOfUnit(scope.metric.unit) },
];

/**
 * @param {Scope} scope
 * @param {number} value
 */
export const costCells = (scope, value) => [shareOf(scope, value), value];

/**
 * @param {Data} data
 * @param {Scope} scope
 */
export function describeScope({ cube }, scope, more = "") {
    const where = scope.place === 0 ? "the whole run" : cube.part.places.names[scope.place];
    const amount = scope.total[0] === 0 ? "Nothing" : showCost(scope, scope.total[0]);
    return [lead(`${amount} of ${scope.metric.name} in ${where}${more}`), prunedNotice(cube.part.pruned)];
}

/**
 * The calls from a path, the dearest first, with the hot ones open.
 * @param {Data} data
 * @param {Scope} scope
 * @param {number} parent
 * @param {(path: number) => Omit<Row, "id">} describe
 * @returns {Row[]}
 */
export function callRows(data, scope, parent, describe) {
    const { paths } = data.cube;
    /** @param {number} path */
    const costs = (path) => scope.total[path] !== 0;
    const calls = paths
        .children(parent)
        .filter(costs)
        .sort((left, right) => scope.total[right] - scope.total[left]);
    return calls.map((path) => ({
        id: String(path),
        children: paths.children(path).some(costs) ? () => callRows(data, scope, path, describe) : undefined,
        startsOpen: scope.total[path] >= LEAST_SHARE_TO_OPEN * scope.total[0],
        ...describe(path),
    }));
}

/**
 * Finds the function of a view's row among the cube's labels.
 * @param {Data} data
 * @returns {(name: Cell, module: Cell, line?: Cell) => number | undefined}
 */
export function labelFinder({ cube }) {
    /** @type {Map<string, number>} */
    const byKey = new Map();
    cube.labels.forEach(({ name, module, line }, label) => {
        byKey.set(`${name}\n${module}\n${line}`, label).set(`${name}\n${module}\nany`, label);
    });
    return (name, module, line = "any") => byKey.get(`${name}\n${module}\n${line}`);
}

/** @param {number | undefined} label */
export const toCallers = (label) => (label ? { section: "callers", function: label } : undefined);
