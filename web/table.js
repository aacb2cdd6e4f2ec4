// SPDX-License-Identifier: MIT
// A table that sorts, and whose rows may open into a tree. Only rows that are in sight of an open parent are made.
import { classOf, compareCells, drawCell, isName, isNumeric } from "./cells.js";
import { button, element, onKeys, shareTabStop } from "./dom.js";
import { changeState, stateIndex, stateText } from "./state.js";

const FIRST_ROWS = 200;
const DEEPEST_INDENT = 30;

/** @typedef {{ row: Row, depth: number, isOpen: boolean }} Line */

/**
 * The state holds a column's number, with a minus sign for the largest first.
 * @param {string} id
 * @param {Column[]} columns
 */
function orderOf(id, columns) {
    const [, sign, digits] = /^(-?)(\d+)$/.exec(stateText(`sort.${id}`)) ?? [];
    return Number(digits) < columns.length ? { column: Number(digits), direction: sign ? -1 : 1 } : null;
}

/**
 * @param {string} key
 * @returns {Set<string>}
 */
const idsIn = (key) => new Set(stateText(key).split(".").filter(Boolean));

/**
 * @param {string} id
 * @param {Line} line
 */
function toggleLine(id, { row, isOpen }) {
    const key = `${row.startsOpen ? "shut" : "open"}.${id}`;
    const other = `${row.startsOpen ? "open" : "shut"}.${id}`;
    const [ids, otherIds] = [idsIn(key), idsIn(other)];
    otherIds.delete(row.id);
    if (isOpen === Boolean(row.startsOpen)) ids.add(row.id);
    else ids.delete(row.id);
    changeState({ [key]: [...ids].join("."), [other]: [...otherIds].join(".") }, "replaceState");
}

/**
 * @param {string} id
 * @param {Column[]} columns
 * @param {Row[]} rows
 * @param {number} limit
 */
function linesOf(id, columns, rows, limit) {
    const order = orderOf(id, columns);
    const [opened, shut] = [idsIn(`open.${id}`), idsIn(`shut.${id}`)];
    /** @type {Line[][]} */
    const [lines, pending] = [[], []];
    /** @type {(siblings: Row[], depth: number, keepsOrder?: boolean) => void} */
    const enqueue = (siblings, depth, keepsOrder) => {
        const sorted = [...siblings];
        if (order && !keepsOrder) {
            sorted.sort((left, right) =>
                compareCells(left.cells[order.column], right.cells[order.column], order.direction),
            );
        }
        for (const row of sorted.reverse()) {
            const isOpen = opened.has(row.id) || (Boolean(row.startsOpen) && !shut.has(row.id));
            pending.push({ row, depth, isOpen: isOpen && Boolean(row.children) });
        }
    };
    enqueue(rows, 0);
    for (let line; lines.length < limit && (line = pending.pop()); ) {
        lines.push(line);
        if (line.isOpen && line.row.children) enqueue(line.row.children(), line.depth + 1, line.row.childrenKeepOrder);
    }
    return { lines, hasMore: pending.length > 0 };
}

/**
 * @param {string} id
 * @param {Column[]} columns
 */
function drawHead(id, columns) {
    const order = orderOf(id, columns);
    const heads = columns.map(({ title, type }, column) => {
        const direction = order?.column === column ? order.direction : 0;
        const next = direction ? -direction : isNumeric(type) ? -1 : 1;
        const sort = () => changeState({ [`sort.${id}`]: `${next < 0 ? "-" : ""}${column}` }, "replaceState");
        const sorted = direction ? (direction < 0 ? "descending" : "ascending") : null;
        return element("th", { class: classOf(type), "aria-sort": sorted }, button(`${id}-by-${column}`, title, sort));
    });
    return element("thead", {}, element("tr", {}, heads));
}

/**
 * @param {string} id
 * @param {Column[]} columns
 * @param {Line} line
 * @param {boolean} isTree
 */
function drawLine(id, columns, line, isTree) {
    const { row, depth, isOpen } = line;
    const cells = columns.map(({ type }, column) => drawCell(row.cells[column], type));
    const handle = element("span", { class: "handle", "aria-hidden": "true" });
    if (isTree) {
        const name =
            cells[
                Math.max(
                    0,
                    columns.findIndex(({ type }) => isName(type)),
                )
            ];
        name.style.setProperty("--depth", String(Math.min(depth, DEEPEST_INDENT)));
        name.prepend(handle, depth > DEEPEST_INDENT ? element("small", {}, `${depth} `) : "");
    }
    const drawn = element(
        "tr",
        {
            id: `${id}-${row.id}`,
            class: row.choice || row.children ? "acts" : null,
            tabindex: -1,
            "aria-level": isTree ? depth + 1 : null,
            "aria-expanded": row.children && String(isOpen),
            "aria-selected": row.isChosen ? "true" : null,
        },
        cells,
    );
    drawn.addEventListener("click", (event) => {
        if (row.children && (event.target === handle || !row.choice)) toggleLine(id, line);
        else if (row.choice) changeState(row.choice);
    });
    return drawn;
}

/**
 * @param {string} id
 * @param {Line[]} lines
 * @param {HTMLElement[]} drawn
 */
function drawBody(id, lines, drawn) {
    const body = element("tbody", {}, drawn);
    /** @type {(act: (at: number) => void) => (target: HTMLElement) => void} */
    const at = (act) => (target) => act(drawn.indexOf(target));
    /** @param {number} index */
    const parentOf = (index) => lines.map(({ depth }) => depth).lastIndexOf(lines[index].depth - 1, index);
    shareTabStop(
        body,
        drawn[
            Math.max(
                0,
                lines.findIndex(({ row }) => row.isChosen),
            )
        ],
    );
    onKeys(body, {
        ArrowDown: at((index) => drawn[index + 1]?.focus()),
        ArrowUp: at((index) => drawn[index - 1]?.focus()),
        ArrowRight: at((index) => lines[index].row.children && !lines[index].isOpen && toggleLine(id, lines[index])),
        ArrowLeft: at((index) =>
            lines[index].isOpen ? toggleLine(id, lines[index]) : drawn[parentOf(index)]?.focus(),
        ),
        Home: () => drawn[0].focus(),
        End: () => drawn[drawn.length - 1].focus(),
        Enter: (target) => target.click(),
    });
    return body;
}

/**
 * @param {string} id names its keys in the state
 * @param {string} title
 * @param {Column[]} columns
 * @param {Row[]} rows
 */
export function drawTable(id, title, columns, rows, firstRows = FIRST_ROWS) {
    const limit = stateIndex(`rows.${id}`, Infinity) || firstRows;
    const { lines, hasMore } = linesOf(id, columns, rows, limit);
    const isTree = rows.some((row) => row.children);
    const body = drawBody(
        id,
        lines,
        lines.map((line) => drawLine(id, columns, line, isTree)),
    );
    const showMore = () => changeState({ [`rows.${id}`]: Math.max(2 * limit, FIRST_ROWS) }, "replaceState");
    return element(
        "div",
        { id: `${id}-table`, class: "card scrolls" },
        element("table", { role: isTree ? "treegrid" : "grid", "aria-label": title }, drawHead(id, columns), body),
        rows.length === 0 && element("p", { class: "after-rows" }, "None."),
        hasMore && element("p", { class: "after-rows" }, button(`${id}-more`, "Show more rows", showMore)),
    );
}
