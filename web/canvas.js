// SPDX-License-Identifier: MIT
// A canvas as wide as its place in the page, with a cursor that both the pointer and the keyboard move.
import { element } from "./dom.js";

/**
 * @param {string} id
 * @param {string} title
 * @param {number} height
 * @param {(pen: CanvasRenderingContext2D, width: number) => void} paint called again when the width changes
 */
export function drawCanvas(id, title, height, paint) {
    const canvas = element("canvas", { style: `height:${height}px` });
    const cursor = element("div", { class: "cursor", hidden: "" });
    const surface = element(
        "div",
        { id, class: "surface", tabindex: 0, role: "application", "aria-label": title },
        canvas,
        cursor,
    );
    const observer = new ResizeObserver(() => {
        if (!canvas.isConnected) {
            observer.disconnect();
            return;
        }
        const width = canvas.clientWidth;
        canvas.width = width * devicePixelRatio;
        canvas.height = height * devicePixelRatio;
        const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
        pen.textBaseline = "middle";
        paint(pen, width);
    });
    observer.observe(canvas);
    return {
        surface,
        /** @param {MouseEvent} event */
        pointOf(event) {
            const { left, top } = canvas.getBoundingClientRect();
            return { x: event.clientX - left, y: event.clientY - top };
        },
        /** @type {(left: number, top: number, wide: number, high: number) => void} */
        mark(left, top, wide, high) {
            cursor.hidden = false;
            cursor.style.cssText = `left:${left}px;top:${top}px;width:${wide}px;height:${high}px`;
        },
    };
}

/**
 * Loses its middle, since a C++ name is known by both its ends.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 */
export function fitted(pen, text, width) {
    /** @param {number} count */
    const cutTo = (count) =>
        count >= text.length
            ? text
            : `${text.slice(0, Math.ceil(count / 2))}…${text.slice(text.length - Math.floor(count / 2))}`;
    let count = Math.min(text.length, Math.floor(width / 4));
    while (count > 2 && pen.measureText(cutTo(count)).width > width) count -= Math.ceil(count / 20);
    return count > 2 || count === text.length ? cutTo(count) : "";
}
