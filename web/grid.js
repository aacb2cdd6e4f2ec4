// SPDX-License-Identifier: MIT
// Values as coloured cells, for the heat map and the communication matrix.
import { drawCanvas, fitted } from "./canvas.js";
import { colourOf, heatScale } from "./colours.js";
import { element, onKeys, readout } from "./dom.js";

/**
 * @typedef {object} Grid
 * @property {string} id
 * @property {string} title
 * @property {string[]} rows
 * @property {string[]} columns
 * @property {number[]} values row after row
 * @property {(value: number) => string} show
 * @property {(row: number, column: number) => string} nameCell
 * @property {boolean} [scalesEachRow]
 * @property {boolean} [isSquare]
 */

const HEAD_HEIGHT = 24;
const LABEL_HEIGHT = 16;
const SQUARE_SIDE = 640;

/** @param {number[]} values */
const largestOf = (values) => values.reduce((largest, value) => Math.max(largest, value), 0);

/** @param {Grid} grid */
const cellHeightOf = (grid) => (grid.isSquare ? Math.min(84, SQUARE_SIDE / grid.rows.length) : 24);

/**
 * @param {Grid} grid
 * @param {number} width
 */
function measure(grid, width) {
    const gutter = grid.isSquare ? 130 : Math.min(420, width * 0.4);
    const high = cellHeightOf(grid);
    return { gutter, high, wide: Math.min(grid.isSquare ? high : 170, (width - gutter) / grid.columns.length) };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Grid} grid
 * @param {number} width
 */
function paintLabels(pen, grid, width) {
    const { gutter, wide, high } = measure(grid, width);
    pen.fillStyle = colourOf("--ink");
    pen.textAlign = "right";
    for (let row = 0; row < grid.rows.length; row += 2 ** Math.ceil(Math.log2(Math.ceil(LABEL_HEIGHT / high)))) {
        pen.fillText(fitted(pen, grid.rows[row], gutter - 12), gutter - 10, HEAD_HEIGHT + (row + 0.5) * high);
    }
    const longest = Math.min(160, pen.measureText(grid.columns[grid.columns.length - 1]).width + 12);
    const step = 2 ** Math.ceil(Math.log2(Math.ceil(longest / wide)));
    pen.textAlign = step > 1 ? "left" : "center";
    for (let column = 0; column < grid.columns.length; column += step) {
        const x = gutter + (column + (step > 1 ? 0 : 0.5)) * wide;
        pen.fillText(fitted(pen, grid.columns[column], step * wide - 6), x, HEAD_HEIGHT / 2);
    }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Grid} grid
 * @param {number} width
 */
function paintCells(pen, grid, width) {
    const { gutter, wide, high } = measure(grid, width);
    const [heat, largest, count] = [heatScale(), largestOf(grid.values), grid.columns.length];
    const [gapAcross, gapDown] = [wide > 8 ? 1 : -0.5, high > 8 ? 1 : -0.5]; // an overlap leaves no seam
    pen.textAlign = "center";
    pen.fillStyle = colourOf("--page");
    pen.fillRect(gutter, HEAD_HEIGHT, count * wide, grid.rows.length * high);
    grid.rows.forEach((_, row) => {
        const values = grid.values.slice(row * count, (row + 1) * count);
        const top = grid.scalesEachRow ? largestOf(values) : largest;
        values.forEach((value, column) => {
            if (!value) return;
            const { fill, ink } = heat(value / top);
            const [x, y] = [gutter + column * wide, HEAD_HEIGHT + row * high];
            pen.fillStyle = fill;
            pen.fillRect(x, y, wide - gapAcross, high - gapDown);
            pen.fillStyle = ink;
            if (wide >= 56) pen.fillText(grid.show(value), x + wide / 2, y + high / 2);
        });
    });
}

/** @param {Grid} grid */
export function drawGrid(grid) {
    const height = HEAD_HEIGHT + grid.rows.length * cellHeightOf(grid);
    const { surface, pointOf, mark } = drawCanvas(grid.id, grid.title, height + LABEL_HEIGHT / 2, (pen, width) => {
        paintCells(pen, grid, width);
        paintLabels(pen, grid, width);
    });
    const line = readout("Point at a cell, or move through them with the arrow keys.");
    let [row, column] = [0, 0];
    /** @type {(toRow: number, toColumn: number) => void} */
    const moveTo = (toRow, toColumn) => {
        if (!(toRow in grid.rows && toColumn in grid.columns)) return;
        [row, column] = [toRow, toColumn];
        const { gutter, wide, high } = measure(grid, surface.clientWidth);
        const value = grid.values[row * grid.columns.length + column];
        mark(gutter + column * wide, HEAD_HEIGHT + row * high, wide, high);
        line.replaceChildren(
            element("b", {}, value ? grid.show(value) : "none"),
            element("code", {}, grid.nameCell(row, column)),
        );
    };
    surface.addEventListener("mousemove", (event) => {
        const [{ x, y }, { gutter, wide, high }] = [pointOf(event), measure(grid, surface.clientWidth)];
        moveTo(Math.floor((y - HEAD_HEIGHT) / high), Math.max(0, Math.floor((x - gutter) / wide)));
    });
    surface.addEventListener("focus", () => moveTo(row, column));
    onKeys(surface, {
        ArrowUp: () => moveTo(row - 1, column),
        ArrowDown: () => moveTo(row + 1, column),
        ArrowLeft: () => moveTo(row, column - 1),
        ArrowRight: () => moveTo(row, column + 1),
        Home: () => moveTo(row, 0),
        End: () => moveTo(row, grid.columns.length - 1),
    });
    const top = grid.scalesEachRow ? "the row's largest" : grid.show(largestOf(grid.values));
    return element(
        "div",
        { class: "card padded" },
        line,
        surface,
        element("p", { class: "scale" }, grid.show(0), element("i"), top),
    );
}
