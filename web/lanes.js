// SPDX-License-Identifier: MIT
// The strip of the timeline with the visits of regions: a lane for each thread, and a row for each level in it.
import { fitted } from "./canvas.js";
import { colourOf, hueVariable, withHues } from "./colours.js";
import { PRUNED } from "./cube.js";
import { legend } from "./dom.js";
import { GUTTER, ROW_HEIGHT } from "./strips.js";
import { showSeconds } from "./units.js";

const LANE_GAP = 6;
const LEAST_WIDTH_FOR_A_CUT_NAME = 60;

/**
 * @typedef {{ lane: string, isFirst: boolean, top: number, starts: number[], ends: number[], names: number[] }} Level
 */

/** @param {Parts["trace"]} trace */
function rowsOf(trace) {
    let top = 0;
    return trace.lanes.flatMap(({ name: lane, rows }) => {
        top += LANE_GAP;
        return rows.map(({ steps, durations, names }, index) => {
            let nanoseconds = 0;
            const starts = steps.map((step) => (nanoseconds += step) / 1e9);
            const ends = starts.map((start, at) => start + durations[at] / 1e9);
            top += ROW_HEIGHT;
            return { lane, isFirst: index === 0, top: top - ROW_HEIGHT, starts, ends, names };
        });
    });
}

/**
 * @param {Level[]} rows
 * @param {number} count
 */
function longestNames(rows, count) {
    const seconds = new Float64Array(count);
    for (const { starts, ends, names } of rows) names.forEach((name, at) => (seconds[name] += ends[at] - starts[at]));
    return withHues(
        [...seconds.keys()].filter((name) => name !== PRUNED).sort((left, right) => seconds[right] - seconds[left]),
    );
}

/**
 * The visits in sight, at most one to a pixel. They are grouped, since changing a canvas's colour is slow.
 * @param {Level[]} rows
 * @param {(time: number) => number} xOf
 * @param {number} right
 */
function blocksByName(rows, xOf, right) {
    /** @type {Map<number, { left: number, top: number, width: number }[]>} */
    const blocks = new Map();
    for (const { top, starts, ends, names } of rows) {
        for (let at = 0, paintedTo = GUTTER; at < starts.length && xOf(starts[at]) < right; at++) {
            const left = Math.max(Math.round(xOf(starts[at])), paintedTo);
            const end = Math.min(Math.round(xOf(ends[at])), right);
            if (end < left || end === paintedTo) continue;
            const width = Math.max(end - left, 1);
            paintedTo = left + width;
            if (!blocks.has(names[at])) blocks.set(names[at], []);
            blocks.get(names[at])?.push({ left, top, width });
        }
    }
    return blocks;
}

/** @param {CanvasRenderingContext2D} pen */
function hatching(pen) {
    const tile = Object.assign(document.createElement("canvas"), { width: 5, height: 5 });
    const tilePen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    tilePen.fillStyle = colourOf("--soft");
    for (let at = 0; at < 5; at++) tilePen.fillRect(at, 4 - at, 1, 1);
    return /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
}

/**
 * @param {Parts["trace"]} trace
 * @returns {Strip & { from: number, to: number }}
 */
export function traceStrip(trace) {
    const rows = rowsOf(trace);
    const coloured = longestNames(rows, trace.names.length);
    return {
        title: "Regions",
        height: rows[rows.length - 1].top + ROW_HEIGHT,
        from: Math.min(...rows.map(({ starts }) => starts[0])),
        to: Math.max(...rows.map(({ ends }) => ends[ends.length - 1])),
        legend: legend(
            coloured.map((name, index) => ({
                name: trace.names[name],
                style: `background:var(${hueVariable("fill", index)})`,
            })),
        ),
        paint(pen, xOf, right) {
            const [ink, inkOnFill, other] = ["--ink", "--ink-on-fill", hueVariable("fill", -1)].map(colourOf);
            /** @type {Map<number, string | CanvasPattern>} */
            const fills = new Map(coloured.map((name, index) => [name, colourOf(hueVariable("fill", index))]));
            fills.set(PRUNED, hatching(pen));
            pen.textAlign = "left";
            for (const [name, blocks] of blocksByName(rows, xOf, right)) {
                pen.fillStyle = fills.get(name) ?? other;
                for (const { left, top, width } of blocks) {
                    pen.fillRect(left, top, width > 4 ? width - 1 : width, ROW_HEIGHT - 1);
                }
                pen.fillStyle = name === PRUNED ? ink : inkOnFill;
                const fullWidth = pen.measureText(trace.names[name]).width;
                for (const { left, top, width } of blocks) {
                    if (width - 8 < Math.min(fullWidth, LEAST_WIDTH_FOR_A_CUT_NAME)) continue;
                    pen.fillText(fitted(pen, trace.names[name], width - 8), left + 4, top + ROW_HEIGHT / 2);
                }
            }
            pen.textAlign = "right";
            pen.fillStyle = ink;
            for (const { lane, isFirst, top } of rows) {
                if (isFirst) pen.fillText(fitted(pen, lane, GUTTER - 12), GUTTER - 10, top + ROW_HEIGHT / 2);
            }
        },
        describe(time, y) {
            const { lane, starts, ends, names } = rows.find(({ top }) => y < top + ROW_HEIGHT) ?? rows[0];
            const at = ends.findIndex((end) => end >= time);
            if (at < 0 || starts[at] > time) return `${lane}: no region at this level`;
            return `${lane}: ${trace.names[names[at]]}, ${showSeconds(ends[at] - starts[at])}`;
        },
    };
}
