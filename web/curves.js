// SPDX-License-Identifier: MIT
// A strip of the timeline with one metric, and a line for each process.
import { colourOf, hueVariable, repeatingHue, withHues } from "./colours.js";
import { legend } from "./dom.js";
import { GUTTER, ticksBetween } from "./strips.js";
import { showAmount, showBytes } from "./units.js";

const HEIGHT = 140;
const TOP = 8;
const DASHES = [
    { canvas: [], style: "solid" },
    { canvas: [7, 3], style: "dashed" },
    { canvas: [2, 2], style: "dotted" },
];

/** @type {Record<string, string>} */
const titles = {
    cpu_use: "CPU use",
    resident_bytes: "Resident memory",
    heap_bytes: "Heap",
    mapped_bytes: "Mapped memory",
};

/**
 * A rate holds for the time before its point, and a level runs from one point to the next.
 * @param {[number, number][]} points
 * @param {number} time
 * @param {boolean} isRate
 */
function valueAt(points, time, isRate) {
    const next = points.findIndex(([at]) => at >= time);
    if (next <= 0) return null;
    const [[from, before], [to, after]] = [points[next - 1], points[next]];
    return isRate ? after : before + ((after - before) * (time - from)) / (to - from);
}

/**
 * @param {Curve} curve
 * @returns {Strip}
 */
export function curveStrip({ metric, lines }) {
    const isRate = metric === "cpu_use";
    /** @param {number} value */
    const show = (value) =>
        isRate ? `${showAmount(Number(value.toFixed(2)))} ${value === 1 ? "core" : "cores"}` : showBytes(value);
    const highest = lines.flatMap(({ points }) => points).reduce((most, [, value]) => Math.max(most, value), 1) * 1.05;
    /** @param {number} value */
    const yOf = (value) => HEIGHT - (value / highest) * (HEIGHT - TOP);
    const key = withHues(lines).map(({ name }, index) => ({
        name,
        style: `height:0;width:22px;border-radius:0;border-top:2px ${DASHES[index % DASHES.length].style} var(${hueVariable("line", index)})`,
    }));
    return {
        title: titles[metric] ?? metric,
        height: HEIGHT,
        legend: key.length === lines.length && lines.length > 1 && legend(key),
        paint(pen, xOf, right) {
            pen.textAlign = "right";
            for (const tick of ticksBetween(0, highest, 4).ticks) {
                pen.fillStyle = colourOf("--rule");
                pen.fillRect(GUTTER, Math.round(yOf(tick)), right - GUTTER, 1);
                pen.fillStyle = colourOf("--soft");
                pen.fillText(show(tick), GUTTER - 10, yOf(tick));
            }
            pen.rect(GUTTER, 0, right - GUTTER, HEIGHT + 2);
            pen.clip();
            pen.lineWidth = key.length === lines.length ? 1.75 : 1;
            pen.lineJoin = "round";
            lines.forEach(({ points }, index) => {
                pen.strokeStyle = colourOf(hueVariable("line", repeatingHue(index)));
                pen.setLineDash(key.length === lines.length ? DASHES[index % DASHES.length].canvas : []);
                pen.beginPath();
                if (points.length === 1) pen.arc(xOf(points[0][0]), yOf(points[0][1]), 2, 0, 2 * Math.PI);
                points.forEach(([time, value], at) => {
                    if (isRate && at > 0) pen.lineTo(xOf(points[at - 1][0]), yOf(value));
                    if (!isRate || at > 0) pen.lineTo(xOf(time), yOf(value));
                });
                pen.stroke();
            });
        },
        describe(time, y) {
            const crossed = lines.flatMap(({ name, points }) => {
                const value = valueAt(points, time, isRate);
                return value === null ? [] : [{ name, value, distance: Math.abs(yOf(value) - y) }];
            });
            const nearest = crossed.sort((left, right) => left.distance - right.distance).slice(0, 4);
            return (
                nearest.map(({ name, value }) => `${name}: ${show(value)}`).join(" · ") || "not measured at this time"
            );
        },
    };
}
