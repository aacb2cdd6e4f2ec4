// SPDX-License-Identifier: MIT
// The search box matches as the command line's filters do: as plain text, or as a regular expression.
import { stateText } from "./state.js";

/** @returns {((name: string) => boolean) | null} null when nothing is searched for */
export function searchTest() {
    const text = stateText("search");
    if (!text) return null;
    /** @param {string} name */
    const isIn = (name) => name.toLowerCase().includes(text.toLowerCase());
    try {
        const expression = new RegExp(text, "i");
        return (name) => isIn(name) || expression.test(name);
    } catch {
        return isIn; // C++ names are full of brackets
    }
}
