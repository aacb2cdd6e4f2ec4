// SPDX-License-Identifier: MIT
// The run's metadata, with the machine's apart.
import { element, note } from "../dom.js";
import { showBytes, showSeconds } from "../units.js";
import { drawView } from "../views.js";

const machineKeys = ["host", "architecture", "processor", "cpus", "kernel"];

/**
 * ipro's own keys end in their unit. Those of the user and the environment have a prefix, and may mean anything.
 * @param {Cell[]} row
 */
function withUnit([key, value]) {
    if (typeof value !== "number") return [key, value];
    const unit = /^\w+_(bytes|time)$/.exec(String(key))?.[1];
    const show = unit === "bytes" ? showBytes : unit === "time" && key !== "start_time" ? showSeconds : String;
    return [key, show(value)];
}

/** @type {Section} */
export const run = {
    id: "run",
    title: "Run and machine",
    views: ["metadata"],
    hasData: (data) => "metadata" in data.tables.views,
    draw(data) {
        const view = /** @type {View} */ (data.tables.views.metadata);
        /** @type {(id: string, title: string, isOfMachine: boolean) => Content} */
        const facts = (id, title, isOfMachine) => {
            /** @param {Cell[]} row */
            const adapt = (row) =>
                machineKeys.includes(String(row[0])) === isOfMachine ? { cells: withUnit(row) } : null;
            return element("div", { class: "facts" }, element("h3", {}, title), drawView(id, view, adapt));
        };
        return [
            element(
                "div",
                { class: "side-by-side" },
                facts("metadata", "Run", false),
                facts("machine", "Machine", true),
            ),
            view.notes.map(note),
        ];
    },
};
