// SPDX-License-Identifier: MIT
// One function between those that call it and those that it calls.
import { metricChooser, placeChooser, searchBox } from "../controls.js";
import { costCells, costColumns, describeScope, hasCosts, shareOf, showCost } from "../costs.js";
import { PRUNED } from "../cube.js";
import { element } from "../dom.js";
import { searchTest } from "../search.js";
import { stateIndex } from "../state.js";
import { drawTable } from "../table.js";
import { baseName, showShare } from "../units.js";

/**
 * @param {Data} data
 * @param {Scope} scope
 * @param {string} id
 * @param {string} title
 * @param {{ key: number, total: number }[]} groups
 */
function drawFunctions({ cube }, scope, id, title, groups, chosen = -1) {
    const rows = [...groups]
        .sort((left, right) => right.total - left.total)
        .map(({ key, total }) => ({
            id: String(key),
            cells: [...costCells(scope, total), cube.labels[key].name],
            choice: key === PRUNED ? undefined : { function: key },
            isChosen: key === chosen,
        }));
    return [
        element("h3", {}, title),
        drawTable(id, title, [...costColumns(scope, "Total"), { title: "Function", type: "function" }], rows),
    ];
}

/**
 * @param {Label} label
 * @param {Scope} scope
 * @param {{ self: number, total: number } | undefined} costs
 */
function drawChosen({ name, module, file, line }, scope, costs) {
    /** @type {(title: string, value: number) => string} */
    const amount = (title, value) => `${title} ${showShare(shareOf(scope, value) ?? 0)}, ${showCost(scope, value)}`;
    const facts = [
        costs
            ? `${amount("Total", costs.total)} · ${amount("self", costs.self)}`
            : "On no call path that the page has for this metric and location",
        module,
        file && baseName(file) + (line ? `:${line}` : ""),
    ];
    return element(
        "div",
        { id: "chosen", class: "card padded" },
        element("code", {}, name),
        element("p", {}, facts.filter(Boolean).join(" · ")),
    );
}

/** @type {Section} */
export const callers = {
    id: "callers",
    title: "Callers and callees",
    hasData: hasCosts,
    controls: (data) => [metricChooser(data), placeChooser(data), searchBox()],
    draw(data) {
        const { cube } = data;
        const { labelOf, paths } = cube;
        const [scope, matches] = [cube.scope(), searchTest() ?? (() => true)];
        const all = cube.group(scope, (path) => (labelOf[path] === PRUNED ? null : labelOf[path]));
        const hottest = all.reduce((best, group) => (group.self > best.self ? group : best), all[0]);
        const chosen = stateIndex("function", cube.labels.length) || hottest?.key;
        if (!chosen) return describeScope(data, scope);
        /** @param {number} path */
        const callerOf = (path) => (paths.parents[path] > 0 ? labelOf[paths.parents[path]] : null);
        const above = cube.group(scope, (path) => (labelOf[path] === chosen ? callerOf(path) : null));
        const below = cube.group(scope, (path) => (callerOf(path) === chosen ? labelOf[path] : null));
        return [
            describeScope(data, scope),
            element(
                "div",
                { class: "side-by-side" },
                element(
                    "div",
                    { class: "pane" },
                    drawFunctions(
                        data,
                        scope,
                        "all",
                        "Functions",
                        all.filter(({ key }) => matches(cube.labels[key].name)),
                        chosen,
                    ),
                ),
                element(
                    "div",
                    {},
                    drawFunctions(data, scope, "callers", "Called by", above),
                    drawChosen(
                        cube.labels[chosen],
                        scope,
                        all.find(({ key }) => key === chosen),
                    ),
                    drawFunctions(data, scope, "callees", "Calls", below),
                ),
            ),
        ];
    },
};
