// SPDX-License-Identifier: MIT
// Stacks strips over one axis of time, which dragging and the keyboard zoom.
import { drawCanvas } from "./canvas.js";
import { colourOf } from "./colours.js";
import { element, onKeys, readout } from "./dom.js";
import { changeState, stateText } from "./state.js";

/** @typedef {{ from: number, to: number }} Window */

export const GUTTER = 170;
export const ROW_HEIGHT = 18;
const MARGIN = 24;
const AXIS_HEIGHT = 22;
const LEAST_DRAG = 5;
const LEAST_SECONDS = 1e-7;

/** It outlives a redraw. `along` is a share of the window. */
const cursor = { along: 0.5, y: ROW_HEIGHT / 2 };

/**
 * Round numbers, about `count` of them.
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function ticksBetween(from, to, count) {
    const power = 10 ** Math.floor(Math.log10((to - from) / count));
    const step = power * ([1, 2, 5].find((factor) => (to - from) / (power * factor) <= count) ?? 10);
    const first = Math.ceil(from / step);
    return {
        step,
        ticks: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step),
    };
}

/**
 * @param {Window} whole
 * @returns {Window}
 */
function windowIn(whole) {
    const [from, to] = stateText("time").split("_").map(Number);
    return from >= whole.from && to <= whole.to && to - from >= LEAST_SECONDS / 2 ? { from, to } : whole;
}

/**
 * @param {Window} whole
 * @param {number} start
 * @param {number} length
 */
function showWindow(whole, start, length) {
    const seconds = Math.max(length, LEAST_SECONDS);
    const from = Math.max(whole.from, Math.min(start, whole.to - seconds));
    changeState(
        { time: seconds < whole.to - whole.from ? `${from}_${Math.min(from + seconds, whole.to)}` : null },
        "replaceState",
    );
}

/**
 * @param {number} time
 * @param {number} resolution
 */
const showTime = (time, resolution) =>
    `${time.toFixed(Math.min(9, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9))))} s`;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Strip} strip
 * @param {Window} window
 * @param {number} width
 */
function paintStrip(pen, strip, { from, to }, width) {
    const across = width - GUTTER - MARGIN;
    /** @param {number} time */
    const xOf = (time) => GUTTER + ((time - from) / (to - from)) * across;
    const { step, ticks } = ticksBetween(from, to, Math.max(2, across / 110));
    pen.textAlign = "center";
    for (const tick of ticks) {
        pen.fillStyle = colourOf("--rule");
        pen.fillRect(Math.round(xOf(tick)), 0, 1, strip.height + 4);
        pen.fillStyle = colourOf("--soft");
        pen.fillText(showTime(tick, step), xOf(tick), strip.height + AXIS_HEIGHT - 8);
    }
    strip.paint(pen, xOf, GUTTER + across);
}

/**
 * @param {Strip} strip
 * @param {string} id
 * @param {Window} whole
 * @param {HTMLElement} line
 */
function drawStrip(strip, id, whole, line) {
    const window = windowIn(whole);
    const length = window.to - window.from;
    const { surface, pointOf, mark } = drawCanvas(id, strip.title, strip.height + AXIS_HEIGHT, (pen, width) =>
        paintStrip(pen, strip, window, width),
    );
    const across = () => surface.clientWidth - GUTTER - MARGIN;
    /** @type {number | null} */
    let dragStart = null;
    /** @type {(along: number, y: number) => void} */
    const moveTo = (along, y) => {
        cursor.along = Math.min(Math.max(along, 0), 1);
        cursor.y = Math.min(Math.max(y, 0), strip.height - 1);
        const [time, other] = [window.from + cursor.along * length, dragStart ?? cursor.along];
        mark(
            GUTTER + Math.min(other, cursor.along) * across(),
            0,
            Math.abs(other - cursor.along) * across(),
            strip.height,
        );
        line.replaceChildren(
            element("b", {}, showTime(time, length / 1000)),
            element("code", {}, strip.describe(time, cursor.y)),
        );
    };
    /** @param {MouseEvent} event */
    const follow = (event) => moveTo((pointOf(event).x - GUTTER) / across(), pointOf(event).y);
    /** @param {number} factor */
    const zoom = (factor) => showWindow(whole, window.from + cursor.along * length * (1 - factor), length * factor);
    /** @param {number} step */
    const walk = (step) => {
        if (cursor.along === Number(step > 0)) showWindow(whole, window.from + 10 * step * length, length);
        else moveTo(cursor.along + step, cursor.y);
    };
    surface.addEventListener("pointermove", follow);
    surface.addEventListener("pointerdown", (event) => {
        follow(event);
        surface.setPointerCapture(event.pointerId);
        dragStart = cursor.along;
    });
    surface.addEventListener("pointerup", () => {
        const [first, last] = [dragStart ?? cursor.along, cursor.along].sort((left, right) => left - right);
        dragStart = null;
        if ((last - first) * across() >= LEAST_DRAG) {
            showWindow(whole, window.from + first * length, (last - first) * length);
        }
    });
    surface.addEventListener("dblclick", () => changeState({ time: null }));
    surface.addEventListener("focus", () => moveTo(cursor.along, cursor.y));
    onKeys(surface, {
        ArrowLeft: () => walk(-0.02),
        ArrowRight: () => walk(0.02),
        ArrowUp: () => moveTo(cursor.along, cursor.y - ROW_HEIGHT),
        ArrowDown: () => moveTo(cursor.along, cursor.y + ROW_HEIGHT),
        "+": () => zoom(0.5),
        "=": () => zoom(0.5),
        "-": () => zoom(2),
        Escape: () => changeState({ time: null }),
    });
    return [element("h3", {}, strip.title), surface, strip.legend];
}

/**
 * @param {Strip[]} strips
 * @param {Window} whole
 */
export function drawStrips(strips, { from, to }) {
    const whole = { from, to: Math.max(to, from + Math.max(LEAST_SECONDS, Math.abs(from) * 1e-9)) };
    const line = readout(
        "Drag to zoom, and double-click to show all. With the keyboard: arrows move, + and - zoom, Escape shows all.",
    );
    return element(
        "div",
        { class: "card padded" },
        line,
        strips.map((strip, index) => drawStrip(strip, `strip-${index}`, whole, line)),
    );
}
