// SPDX-License-Identifier: MIT
// Shows the tables of ipro's views, whatever their columns.
import { isName } from "./cells.js";
import { element, lead, note } from "./dom.js";
import { drawTable } from "./table.js";

// Few enough that the next table is not buried.
const FIRST_ROWS_OF_MAIN = 64;
const FIRST_ROWS_OF_OTHERS = 16;

/**
 * @param {View} view
 * @param {Cell[]} row
 * @param {string} key
 */
export const cellOf = (view, row, key) => row[view.columns.findIndex((column) => column.key === key)] ?? null;

/** @param {Cell} cell */
const pathOf = (cell) => (cell && typeof cell === "object" && "path" in cell ? cell.path : 0);

/**
 * From its end upwards.
 * @param {View} view
 * @param {number} path
 */
function namesAlong(view, path) {
    const names = [];
    for (; path; path = view.paths[path][0]) names.push(view.names[view.paths[path][1]]);
    return names;
}

/**
 * Puts each row under the nearest one along its path. Names that have no row are shown before its own.
 * @param {View} view
 * @param {Row[]} rows
 * @param {number} column
 */
function nested(view, rows, column) {
    /** @type {Row[]} */
    const roots = [];
    /** @type {Map<number, { row: Row, children: Row[] }>} */
    const byPath = new Map();
    for (const row of rows) {
        const path = pathOf(row.cells[column]);
        const names = [];
        let above = path;
        for (; above && (above === path || !byPath.has(above)); above = view.paths[above][0]) {
            names.unshift(view.names[view.paths[above][1]]);
        }
        const parent = byPath.get(above);
        if (path) row.cells[column] = names.join(" › ");
        if (path) byPath.set(path, { row, children: [] });
        if (parent) Object.assign(parent.row, { startsOpen: true, children: () => parent.children });
        (parent?.children ?? roots).push(row);
    }
    return roots;
}

/**
 * A row that names only the end of its stack, as a leak's does, opens to show all of it.
 * @param {View} view
 * @param {Column[]} columns
 * @param {number} index
 * @returns {Partial<Row>}
 */
function stackOf(view, columns, index) {
    const path = pathOf(cellOf(view, view.rows[index], "path"));
    if (!path || !view.columns.some(({ key }) => key === "file")) return {};
    /** @type {(name: string, depth: number) => Row} */
    const rowOf = (name, depth) => ({
        id: `${index}_${depth}`,
        cells: columns.map(({ type }) => (isName(type) ? name : null)),
    });
    return { children: () => namesAlong(view, path).map(rowOf), childrenKeepOrder: true };
}

/**
 * @param {string} name
 * @param {View} view
 * @param {(row: Cell[]) => Partial<Row> | null} adapt adds to a row, or leaves it out
 * @param {number} [firstRows]
 */
export function drawView(name, view, adapt = () => ({}), firstRows) {
    const shown = view.columns.flatMap(({ title, type }, index) => (title === null ? [] : [{ title, type, index }]));
    const rows = view.rows.flatMap((row, id) => {
        const more = adapt(row);
        return more
            ? [{ id: String(id), cells: shown.map(({ index }) => row[index]), ...stackOf(view, shown, id), ...more }]
            : [];
    });
    const pathColumn = shown.findIndex(({ type }) => type === "path");
    return drawTable(name, name, shown, pathColumn < 0 ? rows : nested(view, rows, pathColumn), firstRows);
}

/**
 * Those of the views that the page has. A sentence that several repeat is shown once.
 * @param {Data} data
 * @param {Record<string, string>} titles by the view's name; the section's main table has an empty one
 */
export function drawViews(data, titles) {
    /** @type {Set<string>} */
    const said = new Set();
    /** @param {string} sentence */
    const isNew = (sentence) => !said.has(sentence) && said.add(sentence);
    return Object.entries(titles).map(([name, title]) => {
        const view = data.tables.views[name];
        if (!view) return null;
        return [
            title && element("h3", {}, title),
            view.lead.filter(isNew).map(lead),
            view.rows.length > 0 && drawView(name, view, undefined, title ? FIRST_ROWS_OF_OTHERS : FIRST_ROWS_OF_MAIN),
            view.notes.filter(isNew).map(note),
        ];
    });
}

/**
 * A section that is only tables.
 * @param {string} id
 * @param {string} title
 * @param {Record<string, string>} titles as for drawViews
 * @returns {Section}
 */
export const sectionOfViews = (id, title, titles) => ({
    id,
    title,
    views: Object.keys(titles),
    hasData: (data) => Object.keys(titles).some((name) => data.tables.views[name]),
    draw: (data) => drawViews(data, titles),
});
