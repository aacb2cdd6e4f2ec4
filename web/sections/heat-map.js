// SPDX-License-Identifier: MIT
// Regions or functions down the side, and ranks or threads across.
import { chooser, toggle } from "../controls.js";
import { lead, note, prunedNotice } from "../dom.js";
import { drawGrid } from "../grid.js";
import { stateText } from "../state.js";
import { show, showCount, typeOfUnit } from "../units.js";

/** @type {Section} */
export const heatMap = {
    id: "heat",
    title: "Heat map",
    hasData: ({ heatMaps }) => heatMaps.maps.length > 0,
    controls: ({ heatMaps }) => [
        chooser(
            "map",
            "Rows",
            heatMaps.maps.map(({ of }) => ({ value: of, text: `${of}s` })),
        ),
        toggle("relative", "Scale each row to its largest"),
    ],
    draw({ heatMaps }) {
        const map = heatMaps.maps.find(({ of }) => of === stateText("map")) ?? heatMaps.maps[0];
        const overThreads = map.by === "rank" ? " and summed over its threads" : "";
        const sentence =
            map.of === "region"
                ? `Wall time in each region, with those inside it, by ${map.by}${overThreads}`
                : `Each function's own ${map.metric}, by ${map.by}`;
        return [
            lead(sentence),
            prunedNotice(heatMaps.pruned),
            drawGrid({
                id: "heat-map",
                title: sentence,
                rows: map.rows,
                columns: map.columns,
                values: map.values,
                show: (value) => show(value, typeOfUnit(map.unit)),
                nameCell: (row, column) => `${map.columns[column]}: ${map.rows[row]}`,
                scalesEachRow: stateText("relative") !== "",
            }),
            map.rowsLeftOut > 0 && note(`Cheaper rows pruned: ${showCount(map.rowsLeftOut)}.`),
        ];
    },
};
