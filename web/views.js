// SPDX-License-Identifier: MIT
// Shows the tables of ipro's views, whatever their columns.
import { isPath } from "./cells.js";
import { element, lead, note } from "./dom.js";
import { drawTable } from "./table.js";

/**
 * @param {View} view
 * @param {Cell[]} row
 * @param {string} key
 */
export const cellOf = (view, row, key) => row[view.columns.findIndex((column) => column.key === key)] ?? null;

/**
 * Makes a tree of rows whose paths come each after its parent. Other paths are shown with their callers.
 * @param {Row[]} rows
 * @param {number} column
 */
function nested(rows, column) {
    /** @type {Row[]} */
    const roots = [];
    const open = [{ name: "", row: /** @type {Row | null} */ (null), children: roots }];
    for (const { cells, ...rest } of rows) {
        const path = cells[column];
        const parent = isPath(path) && open[path.depth];
        if (!parent || parent.name !== (path.names[1] ?? "")) return rows;
        const row = {
            ...rest,
            cells: cells.map((cell, at) => (at === column ? path.names[0] : cell)),
            startsOpen: true,
        };
        if (parent.row) parent.row.children = () => parent.children;
        parent.children.push(row);
        open.splice(path.depth + 1, open.length, { name: path.names[0], row, children: [] });
    }
    return roots;
}

/**
 * @param {string} name
 * @param {View} view
 * @param {(row: Cell[]) => Partial<Row> | null} adapt adds to a row, or leaves it out
 */
export function drawView(name, view, adapt = () => ({})) {
    const shown = view.columns.flatMap(({ title, type }, index) => (title === null ? [] : [{ title, type, index }]));
    const rows = view.rows.flatMap((row, id) => {
        const more = adapt(row);
        return more ? [{ id: String(id), cells: shown.map(({ index }) => row[index]), ...more }] : [];
    });
    const pathColumn = shown.findIndex(({ type }) => type === "path");
    return drawTable(name, name, shown, pathColumn < 0 ? rows : nested(rows, pathColumn));
}

/**
 * Those of the views that have rows. A note that several repeat is shown once.
 * @param {Data} data
 * @param {Record<string, string>} titles by the view's name
 */
export function drawViews(data, titles) {
    /** @type {Set<string>} */
    const said = new Set();
    return Object.entries(titles).map(([name, title]) => {
        const view = data.tables.views[name];
        /** @param {string} sentence */
        const isNew = (sentence) => !said.has(sentence) && said.add(sentence);
        return (
            view && [
                title && element("h3", {}, title),
                view.lead.filter(isNew).map(lead),
                drawView(name, view),
                view.notes.filter(isNew).map(note),
            ]
        );
    });
}

/**
 * A section that is only tables.
 * @param {string} id
 * @param {string} title
 * @param {Record<string, string>} titles by the view's name; the first may be empty
 * @returns {Section}
 */
export const sectionOfViews = (id, title, titles) => ({
    id,
    title,
    views: Object.keys(titles),
    hasData: (data) => Object.keys(titles).some((name) => data.tables.views[name]),
    draw: (data) => drawViews(data, titles),
});
