// SPDX-License-Identifier: MIT
// Three linked panes, as in Cube: a metric is split by call path, and a call path by location.
import { toggle } from "../controls.js";
import { callRows, costCells, costColumns, describeScope, hasCosts } from "../costs.js";
import { element, note } from "../dom.js";
import { stateIndex, stateText } from "../state.js";
import { drawTable } from "../table.js";
import { show, typeOfUnit } from "../units.js";

const MOST_PLACES_TO_OPEN = 64;

/**
 * @param {Data} data
 * @param {Scope} scope
 */
function metricPane({ cube }, scope) {
    const rows = cube.metrics.map((metric, index) => {
        const total = cube
            .valuesAt(metric, scope.place)
            .reduce((sum, { values }) => values.reduce((more, value) => more + value, sum), 0);
        return {
            id: String(index),
            cells: [total === 0 ? null : show(total, typeOfUnit(metric.unit)), metric.name],
            choice: { metric: metric.name },
            isChosen: metric === scope.metric,
        };
    });
    return drawTable(
        "metrics",
        "Metric",
        [
            { title: "Total", type: "amount" },
            { title: "Metric", type: "function" },
        ],
        rows,
    );
}

/**
 * @param {Data} data
 * @param {Scope} scope
 * @param {number} chosen
 */
function pathPane(data, scope, chosen) {
    const { cube } = data;
    /** @param {number} path */
    const describe = (path) => ({
        cells: [...costCells(scope, scope.total[path]), path === 0 ? "all" : cube.labels[cube.labelOf[path]].name],
        choice: { path: path || null },
        isChosen: path === chosen,
        ...(path !== chosen && cube.paths.holds(path, chosen) ? { startsOpen: true } : {}),
    });
    const root = { id: "0", ...describe(0), startsOpen: true, children: () => callRows(data, scope, 0, describe) };
    return drawTable(
        "paths",
        "Call path",
        [...costColumns(scope, "Total"), { title: "Call path", type: "function" }],
        [root],
    );
}

/**
 * @param {Data} data
 * @param {Scope} scope
 * @param {number} path
 */
function placePane({ cube }, scope, path) {
    const isKnown = cube.part.paths.isKnownByPlace[path];
    const costs = cube.costsByPlace(
        scope.metric,
        path,
        stateText("self") && path > 0 ? path + 1 : cube.paths.end(path),
    );
    const unknown = { reason: "pruned" };
    /** @type {(place: number, siblings: number) => Row} */
    const rowOf = (place, siblings) => {
        const inner = cube.placesIn(place);
        const amounts = isKnown ? [costs[0] ? costs[place] / costs[0] : null, costs[place]] : [unknown, unknown];
        return {
            id: String(place),
            cells: [...amounts, cube.part.places.names[place]],
            children: inner.length > 0 ? () => inner.map((child) => rowOf(child, inner.length)) : undefined,
            startsOpen:
                siblings * inner.length <= MOST_PLACES_TO_OPEN ||
                place === 0 ||
                (place !== scope.place && cube.places.holds(place, scope.place)),
            choice: { place: place || null },
            isChosen: place === scope.place,
        };
    };
    return [
        !isKnown && note("This call path was pruned from the single locations. Its callers may have them."),
        drawTable(
            "places",
            "Location",
            [...costColumns(scope, "Share"), { title: "Location", type: "function" }],
            [rowOf(0, 1)],
        ),
    ];
}

/** @type {Section} */
export const panes = {
    id: "panes",
    title: "Three panes",
    hasData: hasCosts,
    controls: () => [toggle("self", "Split only the path's own cost by location")],
    draw(data) {
        const scope = data.cube.scope();
        const path = stateIndex("path", data.cube.paths.count);
        const contents = [metricPane(data, scope), pathPane(data, scope, path), placePane(data, scope, path)];
        return [
            describeScope(data, scope, ". Choose a row in one pane, and the others follow."),
            element(
                "div",
                { class: "three-panes" },
                contents.map((content) => element("div", { class: "pane" }, content)),
            ),
        ];
    },
};
