// SPDX-License-Identifier: MIT
// Regions, CPU use and memory over the time of the run.
import { curveStrip } from "../curves.js";
import { lead, note, prunedNotice } from "../dom.js";
import { traceStrip } from "../lanes.js";
import { drawStrips } from "../strips.js";

/** @param {Data} data */
function prepare({ trace, series }) {
    const regions = trace.lanes.length > 0 ? [traceStrip(trace)] : [];
    const ends = series.curves.flatMap(({ lines }) =>
        lines.flatMap(({ points }) => [points[0][0], points[points.length - 1][0]]),
    );
    const times = [0, ...ends, ...regions.flatMap(({ from, to }) => [from, to])];
    return {
        strips: [...series.curves.map(curveStrip), ...regions],
        whole: { from: Math.min(...times), to: Math.max(...times) },
    };
}

/** @type {ReturnType<prepare> | undefined} */
let prepared;

/** @type {Section} */
export const timeline = {
    id: "timeline",
    title: "Timeline",
    hasData: ({ trace, series }) => trace.lanes.length + series.curves.length > 0,
    draw(data) {
        prepared = prepared ?? prepare(data);
        const metadata = data.tables.views.metadata;
        return [
            lead("Seconds since the run began"),
            prunedNotice([...data.series.pruned, ...data.trace.pruned]),
            drawStrips(prepared.strips, prepared.whole),
            data.trace.lanes.length === 0 &&
                data.tables.views.regions &&
                note("The visits of regions were not recorded; ipro run --trace records them."),
            metadata?.notes.map(note),
        ];
    },
};
