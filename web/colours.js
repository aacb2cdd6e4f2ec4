// SPDX-License-Identifier: MIT
// Colours come from the style sheet, so that they follow the theme. None is ever the only sign of something.

const HUES = 7;

/**
 * The style sheet's variable for one of a few colours that colour-blind people can tell apart; past those, grey.
 * @param {"fill" | "line"} kind
 * @param {number} index
 */
export const hueVariable = (kind, index) => `--${kind}-${index >= 0 && index < HUES ? index : "other"}`;

/**
 * The same fill as a class, which a browser applies to hundreds of elements faster than a variable.
 * @param {number} index
 */
export const hueClass = (index) => hueVariable("fill", index).slice("--".length);

/** @param {number} index */
export const repeatingHue = (index) => index % HUES;

/**
 * @template Item
 * @param {Item[]} items
 */
export const withHues = (items) => items.slice(0, HUES);

/** @param {string} variable */
export const colourOf = (variable) => getComputedStyle(document.documentElement).getPropertyValue(variable).trim();

/**
 * A scale whose lightness only ever moves one way.
 * @returns {(share: number) => { fill: string, ink: string }}
 */
export function heatScale() {
    const stops = ["--heat-0", "--heat-1", "--heat-2"].map((variable) =>
        [1, 3, 5].map((at) => parseInt(colourOf(variable).slice(at, at + 2), 16)),
    );
    return (share) => {
        const along = Math.min(Math.max(share, 0), 1) * 2;
        const from = Math.min(Math.floor(along), 1);
        const [red, green, blue] = stops[from].map(
            (low, channel) => low + (stops[from + 1][channel] - low) * (along - from),
        );
        return {
            fill: `rgb(${red},${green},${blue})`,
            ink: 0.3 * red + 0.6 * green + 0.1 * blue > 125 ? "#000" : "#fff",
        };
    };
}
