// SPDX-License-Identifier: MIT
// The cost of source lines, and beside it the text of a file if the page was made with --source.
import { drawCell } from "../cells.js";
import { toggle } from "../controls.js";
import { element, lead, note, prunedNotice } from "../dom.js";
import { stateIndex, stateText } from "../state.js";
import { cellOf, drawView } from "../views.js";

const LINES_AROUND = 4;
const MOST_LINES = 10000;

/**
 * Several functions may share a line, as the instances of a template do.
 * @param {View} view
 * @param {string} path
 */
function sharesByLine(view, path) {
    /** @type {Map<Cell, { self: number, total: number }>} */
    const shares = new Map();
    for (const row of view.rows.filter((cells) => cellOf(view, cells, "file") === path)) {
        const [line, self, total] = ["line", "self_share", "total_share"].map((key) => cellOf(view, row, key));
        const known = shares.get(line) ?? { self: 0, total: 0 };
        shares.set(line, { self: known.self + Number(self), total: Math.min(1, known.total + Number(total)) });
    }
    return shares;
}

/**
 * @param {View} view
 * @param {string} path
 * @param {string} text
 * @param {Cell} chosenLine
 */
function drawListing(view, path, text, chosenLine) {
    const shares = sharesByLine(view, path);
    const lines = text.replace(/\n$/, "").split(/\r?\n/);
    const offsets = Array.from({ length: 2 * LINES_AROUND + 1 }, (_, index) => index - LINES_AROUND);
    const isWhole = stateText("whole") !== "" && lines.length <= MOST_LINES;
    /** @param {number} line */
    const isShown = (line) => isWhole || offsets.some((offset) => shares.has(line + offset));
    const rows = lines.map((code, index) => {
        const [line, share] = [index + 1, shares.get(index + 1)];
        if (!isShown(line)) {
            return (
                (line === 1 || isShown(line - 1)) && element("tr", { class: "gap" }, element("td", { colspan: 4 }, "⋯"))
            );
        }
        return element(
            "tr",
            { "aria-current": line === chosenLine ? "true" : null },
            drawCell(share?.self || null, "share"),
            drawCell(share?.total ?? null, "share"),
            drawCell(line, "id"),
            element("td", { class: "code" }, code),
        );
    });
    const titles = ["Self", "Total", "Line"].map((title) => element("th", { class: "number" }, title));
    const listing = element(
        "div",
        { class: "card scrolls listing", tabindex: 0, role: "region", "aria-label": "Source text" },
        element(
            "table",
            {},
            element("thead", {}, element("tr", {}, titles, element("th", { class: "code" }))),
            element("tbody", {}, rows),
        ),
    );
    requestAnimationFrame(() => {
        const chosen = listing.querySelector("[aria-current]");
        if (chosen instanceof HTMLElement) listing.scrollTop = chosen.offsetTop - listing.clientHeight / 2;
    });
    return [listing, stateText("whole") && !isWhole && note("This file is too long to show whole.")];
}

/**
 * @param {Data} data
 * @param {View} view
 * @param {Cell[]} row
 */
function drawFile({ sources }, view, row) {
    const path = String(cellOf(view, row, "file"));
    const file = sources.files.find((known) => known.path === path);
    return [
        element("h3", {}, path),
        Boolean(file?.isNewer) &&
            element(
                "p",
                { class: "pruned-notice" },
                "This file was changed after the run began, so its lines may have moved.",
            ),
        typeof file?.text === "string"
            ? drawListing(view, path, file.text, cellOf(view, row, "line"))
            : note(`Its text is not in the page: ${file?.problem ?? "pruned"}.`),
    ];
}

/**
 * @param {View} view
 * @param {Cell[]} row
 */
const hasFile = (view, row) => typeof cellOf(view, row, "file") === "string";

/** @type {Section} */
export const source = {
    id: "source",
    title: "Source lines",
    views: ["lines"],
    hasData: ({
        tables: {
            views: { lines },
        },
    }) => Boolean(lines?.rows.some((row) => hasFile(lines, row))),
    controls: ({ sources }) => [sources.wereRequested > 0 && toggle("whole", "Whole file")],
    draw(data) {
        const view = /** @type {View} */ (data.tables.views.lines);
        if (!data.sources.wereRequested) {
            return [
                view.lead.map(lead),
                drawView("lines", view),
                note("The page holds no source text; ipro report --source adds it."),
                view.notes.map(note),
            ];
        }
        const readable = new Set(data.sources.files.filter(({ text }) => text !== null).map(({ path }) => path));
        const asked = view.rows[stateIndex("line", view.rows.length, -1)];
        const candidates = [
            ...(asked ? [asked] : []),
            ...view.rows.filter((row) => readable.has(String(cellOf(view, row, "file")))),
            ...view.rows,
        ];
        const chosen = /** @type {Cell[]} */ (candidates.find((row) => hasFile(view, row)));
        const numbers = new Map(view.rows.map((row, line) => [row, line]));
        const table = drawView("lines", view, (row) =>
            hasFile(view, row) ? { choice: { line: numbers.get(row) ?? null }, isChosen: row === chosen } : {},
        );
        return [
            view.lead.map(lead),
            prunedNotice(data.sources.pruned),
            element("div", { class: "short" }, table),
            drawFile(data, view, chosen),
            view.notes.map(note),
        ];
    },
};
