// SPDX-License-Identifier: MIT
// All that the reader has chosen is in the URL's fragment, so a link, a reload and Back restore it.

let state = new URLSearchParams(location.hash.slice(1));
let redraw = () => {};

/** @param {() => void} listener */
export function watchState(listener) {
    redraw = listener;
    addEventListener("hashchange", () => {
        state = new URLSearchParams(location.hash.slice(1));
        redraw();
    });
}

/** @param {string} key */
export const stateText = (key) => state.get(key) ?? "";

/**
 * A whole number below `count`, and otherwise `fallback`: anyone may have typed the fragment.
 * @param {string} key
 * @param {number} count
 */
export function stateIndex(key, count, fallback = 0) {
    const text = stateText(key);
    return /^\d+$/.test(text) && Number(text) < count ? Number(text) : fallback;
}

/** @param {Changes} changes */
export function linkTo(changes) {
    const next = new URLSearchParams(state);
    for (const [key, value] of Object.entries(changes)) {
        if (value === null || value === "") next.delete(key);
        else next.set(key, String(value));
    }
    return `#${next}`;
}

/**
 * @param {Changes} changes
 * @param {"pushState" | "replaceState"} how the second for steps too small for Back
 */
export function changeState(changes, how = "pushState") {
    const link = linkTo(changes);
    state = new URLSearchParams(link.slice(1));
    history[how](null, "", link);
    redraw();
}
