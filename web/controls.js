// SPDX-License-Identifier: MIT
// The inputs above a section. Each shows and sets one key of the state.
import { element } from "./dom.js";
import { changeState, stateText } from "./state.js";

/**
 * The first option is the default. Gives false if there is nothing to choose.
 * @param {string} key
 * @param {string} title
 * @param {{ value: string, text: string }[]} options
 * @returns {Control | false}
 */
export function chooser(key, title, options) {
    if (options.length < 2) return false;
    const select = element(
        "select",
        { id: key },
        options.map(({ value, text }) => element("option", { value }, text)),
    );
    select.addEventListener("change", () => changeState({ [key]: select.selectedIndex > 0 ? select.value : null }));
    return {
        element: element("label", {}, title, select),
        sync() {
            const index = Math.max(
                0,
                options.findIndex(({ value }) => value === stateText(key)),
            );
            if (select.selectedIndex !== index) select.selectedIndex = index;
        },
    };
}

/**
 * @param {string} key
 * @param {string} title
 * @param {Changes} alongside what no longer holds once it is switched
 * @returns {Control}
 */
export function toggle(key, title, alongside = {}) {
    const box = element("input", { id: key, type: "checkbox" });
    box.addEventListener("change", () => changeState({ ...alongside, [key]: box.checked ? 1 : null }));
    return {
        element: element("label", {}, box, title),
        sync() {
            box.checked = stateText(key) !== "";
        },
    };
}

/** @returns {Control} */
export function searchBox() {
    const box = element("input", { id: "search", type: "search", placeholder: "Search (/)", "aria-label": "Search" });
    box.spellcheck = false;
    box.addEventListener("input", () => changeState({ search: box.value }, "replaceState"));
    return {
        element: box,
        sync() {
            if (box.value !== stateText("search")) box.value = stateText("search");
        },
    };
}

/** @param {Data} data */
export const metricChooser = ({ cube }) =>
    chooser(
        "metric",
        "Metric",
        cube.metrics.map(({ name }) => ({ value: name, text: name })),
    );

/** @param {Data} data */
export function placeChooser({ cube }) {
    /** @type {(place: number, depth: number) => { value: string, text: string }[]} */
    const optionsFrom = (place, depth) => [
        { value: String(place), text: "\u2003".repeat(depth) + cube.part.places.names[place] },
        ...cube.placesIn(place).flatMap((inner) => optionsFrom(inner, depth + 1)),
    ];
    const options = optionsFrom(0, 0);
    return options.length > 2 && chooser("place", "Location", options);
}
