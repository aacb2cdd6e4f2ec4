// SPDX-License-Identifier: MIT
// One cell of a table: its look, and its place in an order.
import { element } from "./dom.js";
import { baseName, show } from "./units.js";

/** @param {ColumnType} type */
export const isName = (type) => type === "function" || type === "path";

/** @param {ColumnType} type */
export const isNumeric = (type) => !isName(type) && type !== "text" && type !== "file";

/** @param {ColumnType} type */
export const classOf = (type) =>
    type === "share" ? "number share" : isNumeric(type) ? "number" : isName(type) ? "name" : "text";

/** @param {Cell} cell */
const valueOf = (cell) => (typeof cell === "object" ? null : cell);

/**
 * What was not measured comes last, whichever the direction.
 * @param {Cell} leftCell
 * @param {Cell} rightCell
 * @param {number} direction 1 or -1
 */
export function compareCells(leftCell, rightCell, direction) {
    const [left, right] = [valueOf(leftCell), valueOf(rightCell)];
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return direction * (left < right ? -1 : left > right ? 1 : 0);
}

/**
 * @param {Cell} cell
 * @param {ColumnType} type
 */
export function drawCell(cell, type) {
    const attributes = { class: classOf(type) };
    if (typeof cell === "number") {
        const style = type === "share" ? `--share:${Math.min(Math.max(cell, 0), 1).toFixed(3)}` : null;
        return element("td", { ...attributes, style }, show(cell, type));
    }
    if (typeof cell === "string") {
        return element("td", { ...attributes, title: cell }, type === "file" ? baseName(cell) : cell);
    }
    const reason = cell && "reason" in cell ? cell.reason : null;
    return element("td", { ...attributes, title: reason }, reason && "-");
}
