// SPDX-License-Identifier: MIT
// The overview is in the document already. Its functions only become links.
import { labelFinder, toCallers } from "../costs.js";
import { element } from "../dom.js";
import { linkTo } from "../state.js";

/**
 * @param {Data} data
 * @param {HTMLElement} overview
 * @returns {Section}
 */
export function overviewOf(data, overview) {
    const findLabel = labelFinder(data);
    const functions = [...overview.querySelectorAll("#top-summary td.name")].map((cell) => {
        const name = cell.textContent ?? "";
        cell.setAttribute("title", name);
        return { cell, name, choice: toCallers(findLabel(name, cell.nextElementSibling?.textContent ?? null)) };
    });
    return {
        id: "overview",
        title: "Overview",
        hasData: () => true,
        draw() {
            for (const { cell, name, choice } of functions) {
                if (choice) {
                    cell.replaceChildren(
                        element("a", { href: linkTo({ ...choice, metric: null, place: null }) }, name),
                    );
                }
            }
            return overview;
        },
    };
}
