// SPDX-License-Identifier: MIT
// The two sections that are a flame graph: of any metric, and of the heap at its peak.
import { metricChooser, placeChooser, searchBox, toggle } from "../controls.js";
import { hasCosts } from "../costs.js";
import { drawFlameGraph } from "../flame.js";
import { drawViews } from "../views.js";

/** @param {Data} data */
const controlsOf = (data) => [placeChooser(data), toggle("inverted", "Inverted", { zoom: null }), searchBox()];

/** @type {Section} */
export const flameGraph = {
    id: "flame",
    title: "Flame graph",
    hasData: hasCosts,
    controls: (data) => [metricChooser(data), ...controlsOf(data)],
    draw: (data) => drawFlameGraph(data, data.cube.scope()),
};

const heapTitles = {
    heap: "Who held it at the peak",
    churn: "Who allocated most often",
    "heap-regions": "By region",
    "heap-sizes": "Sizes of blocks",
    mappings: "Anonymous mappings",
    memory: "Resident memory",
};

/** @type {Section} */
export const heap = {
    id: "heap",
    title: "Heap",
    views: Object.keys(heapTitles),
    hasData: (data) => Object.keys(heapTitles).some((name) => name in data.tables.views),
    controls: (data) => (data.cube.metric("peak_bytes") ? controlsOf(data) : []),
    draw(data) {
        const atPeak = data.cube.metric("peak_bytes");
        return [atPeak && drawFlameGraph(data, data.cube.scope(atPeak)), drawViews(data, heapTitles)];
    },
};
