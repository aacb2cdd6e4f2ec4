// SPDX-License-Identifier: MIT
// Costs as tables: by function, and by call path.
import { metricChooser, placeChooser, searchBox } from "../controls.js";
import {
    callRows,
    costCells,
    costColumns,
    describeScope,
    hasCosts,
    labelFinder,
    shareOf,
    toCallers,
} from "../costs.js";
import { lead, note } from "../dom.js";
import { searchTest } from "../search.js";
import { drawTable } from "../table.js";
import { cellOf, drawView } from "../views.js";

/** @type {Column[]} */
const nameColumns = [
    { title: "Function", type: "function" },
    { title: "Module", type: "text" },
];

/**
 * The view flat, which has confidence intervals and is exact even where call paths were pruned.
 * @param {Data} data
 * @param {View} flat
 * @param {(name: string) => boolean} matches
 */
function drawWholeRun(data, flat, matches) {
    const findLabel = labelFinder(data);
    const table = drawView("flat", flat, (row) => {
        const [name, module, line] = ["name", "module", "line"].map((key) => cellOf(flat, row, key));
        return matches(String(name)) ? { choice: toCallers(findLabel(name, module, line)) } : null;
    });
    return [flat.lead.map(lead), table, flat.notes.map(note)];
}

/** @type {Section} */
export const functions = {
    id: "functions",
    title: "Functions",
    views: ["flat"],
    hasData: hasCosts,
    controls: (data) => [metricChooser(data), placeChooser(data), searchBox()],
    draw(data) {
        const { cube } = data;
        const [scope, flat, matches] = [cube.scope(), data.tables.views.flat, searchTest() ?? (() => true)];
        if (flat && scope.place === 0 && scope.metric.name === cube.part.metricOfTables) {
            return drawWholeRun(data, flat, matches);
        }
        const groups = cube
            .group(scope, (path) => cube.labelOf[path])
            .filter(({ key }) => matches(cube.labels[key].name));
        const rows = groups
            .sort((left, right) => right.self - left.self || right.total - left.total)
            .map(({ key, self, total }) => ({
                id: String(key),
                cells: [
                    ...costCells(scope, self),
                    shareOf(scope, total),
                    cube.labels[key].name,
                    cube.labels[key].module,
                ],
                choice: toCallers(key),
            }));
        /** @type {Column[]} */
        const columns = [...costColumns(scope, "Self"), { title: "Total", type: "share" }, ...nameColumns];
        return [describeScope(data, scope), drawTable("functions", "Functions", columns, rows)];
    },
};

/** @type {Section} */
export const callTree = {
    id: "tree",
    title: "Call tree",
    hasData: hasCosts,
    controls: (data) => [metricChooser(data), placeChooser(data)],
    draw(data) {
        const { cube } = data;
        const scope = cube.scope();
        const rows = callRows(data, scope, 0, (path) => {
            const { name, module } = cube.labels[cube.labelOf[path]];
            const cells = [...costCells(scope, scope.total[path]), shareOf(scope, scope.self[path]), name, module];
            return { cells, choice: toCallers(cube.labelOf[path]) };
        });
        /** @type {Column[]} */
        const columns = [...costColumns(scope, "Total"), { title: "Self", type: "share" }, ...nameColumns];
        return [describeScope(data, scope), drawTable("tree", "Call tree", columns, rows)];
    },
};
