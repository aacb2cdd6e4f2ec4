// SPDX-License-Identifier: MIT
// The flame graph, with its root on top. Boxes are elements, so their names are text and the keyboard reaches them.
import { hueClass, hueVariable, withHues } from "./colours.js";
import { describeScope, shareOf, showCost, toCallers } from "./costs.js";
import { PRUNED } from "./cube.js";
import { element, legend, note, onKeys, readout, shareTabStop } from "./dom.js";
import { framesAlong, layOut, MOST_ROWS_BELOW, rootFrame } from "./frames.js";
import { shortName } from "./names.js";
import { searchTest } from "./search.js";
import { changeState, linkTo, stateText } from "./state.js";
import { showCount, showShare } from "./units.js";

/** @typedef {import("./frames.js").Box} Box */

const LEAST_WIDTH_FOR_A_NAME = 0.025;
const MOST_CHARACTERS = 250;
const ROW_PIXELS = 22;
const CHARACTER_PIXELS = 8.7; // generous, for the part of the window that is not the graph's

/** @type {Map<Metric, (string | null)[]>} */
const modulesByMetric = new Map();

/**
 * The dearest in the whole run, so that a colour means the same on every rank.
 * @param {Data} data
 * @param {Metric} metric
 */
function colouredModules({ cube }, metric) {
    const known = modulesByMetric.get(metric);
    if (known) return known;
    /** @type {Map<string | null, number>} */
    const costs = new Map(cube.labels.map(({ module }) => [module, 0]));
    for (let i = 0, path = 0; i < metric.steps.length; i++) {
        const { module } = cube.labels[cube.labelOf[(path += metric.steps[i])]];
        costs.set(module, (costs.get(module) ?? 0) + metric.values[i]);
    }
    const ranked = [...costs]
        .filter(([module, cost]) => module && module !== "[none]" && cost > 0)
        .sort((left, right) => right[1] - left[1]);
    const modules = withHues(ranked.map(([module]) => module));
    modulesByMetric.set(metric, modules);
    return modules;
}

/** @param {Box} box */
function zoomOf(box) {
    const labels = [];
    for (let at = box; at.parent; at = at.parent) labels.push(at.frame.label);
    return labels.reverse().join(".");
}

/**
 * @param {Data} data
 * @param {Box} box
 */
function nameOf({ cube }, { frame, parent, hidden }) {
    if (hidden && hidden > 1) return `${showCount(hidden)} more, too small to draw at this zoom`;
    return parent ? cube.labels[frame.label].name : "all";
}

/**
 * @param {Data} data
 * @param {Scope} scope
 * @param {Box} box
 */
function describe(data, scope, box) {
    const { total, self, label } = box.frame;
    const isOne = box.parent && !(box.hidden && box.hidden > 1);
    const facts = [
        `${showShare(shareOf(scope, total) ?? 0)}, ${showCost(scope, total)}`,
        isOne && self !== 0 && `self ${showCost(scope, self)}`,
        isOne && data.cube.labels[label].module,
    ];
    return [element("b", {}, facts.filter(Boolean).join(" · ")), element("code", {}, nameOf(data, box))];
}

/**
 * @param {HTMLElement} graph
 * @param {Box[]} boxes
 * @param {HTMLElement[]} drawn
 * @param {(box: Box) => void} explain
 */
function listen(graph, boxes, drawn, explain) {
    /** @type {(act: (box: Box) => void) => (target: EventTarget | null) => void} */
    const withBox = (act) => (target) => {
        const box = boxes[drawn.indexOf(/** @type {HTMLElement} */ (target))];
        if (box) act(box);
    };
    /** @param {Box | null | undefined} box */
    const focus = (box) => drawn[box ? boxes.indexOf(box) : -1]?.focus();
    /** @type {(box: Box, step: number) => Box | undefined} */
    const beside = (box, step) =>
        boxes[boxes.indexOf(box) + step]?.row === box.row ? boxes[boxes.indexOf(box) + step] : undefined;
    const zoom = withBox((box) => {
        changeState({ zoom: zoomOf(box) });
        document.getElementById("zoomed")?.focus({ preventScroll: true });
    });
    graph.addEventListener("click", (event) => zoom(event.target));
    graph.addEventListener("mouseover", (event) => withBox(explain)(event.target));
    graph.addEventListener("focusin", (event) => withBox(explain)(event.target));
    onKeys(graph, {
        ArrowDown: withBox((box) =>
            focus(
                boxes.find(
                    (other) =>
                        other.row === box.row + 1 && other.left >= box.left && other.left < box.left + box.width - 1e-9,
                ),
            ),
        ),
        ArrowUp: withBox((box) => focus(box.parent && boxes.includes(box.parent) ? box.parent : boxes[0])),
        ArrowLeft: withBox((box) => focus(beside(box, -1))),
        ArrowRight: withBox((box) => focus(beside(box, 1))),
        Enter: zoom,
        Escape: () => zoom(drawn[0]),
    });
}

/**
 * @param {Data} data
 * @param {Scope} scope
 */
function search({ cube }, scope) {
    const test = searchTest();
    if (!test) return { matches: null, summary: "" };
    const matches = cube.labels.map(({ name }) => test(name));
    const [found] = cube.group(scope, (path) => (matches[cube.labelOf[path]] ? 0 : null));
    const summary = found
        ? `; ${showShare(shareOf(scope, found.total) ?? 0)} of it passes through a match`
        : "; nothing matches";
    return { matches, summary };
}

/**
 * @param {Data} data
 * @param {Scope} scope
 */
export function drawFlameGraph(data, scope) {
    const { labels } = data.cube;
    const { matches, summary } = search(data, scope);
    if (!(scope.total[0] > 0)) return describeScope(data, scope);
    const modules = colouredModules(data, scope.metric);
    const { zoomed, boxes } = layOut(
        framesAlong(rootFrame(data.cube, scope, stateText("inverted") !== ""), stateText("zoom")),
    );

    const room = innerWidth / CHARACTER_PIXELS;
    const drawn = boxes.map((box) => {
        const { frame, parent, row, left, width, hidden = 0 } = box;
        const name = nameOf(data, box);
        const hue = hueClass(parent ? modules.indexOf(labels[frame.label].module) : -1);
        const classes = [
            hue,
            hidden > 1 ? "narrow" : parent && frame.label === PRUNED && "pruned",
            width >= LEAST_WIDTH_FOR_A_NAME && "named",
            row < zoomed.row && "above",
            matches && (hidden <= 1 && matches[frame.label] ? "match" : "no-match"),
        ];
        const attributes = {
            id: box === zoomed ? "zoomed" : null,
            class: classes.filter(Boolean).join(" "),
            style: `left:${100 * left}%;width:${100 * width}%;top:${row * ROW_PIXELS}px`,
            role: "treeitem",
            "aria-label": name.slice(0, MOST_CHARACTERS),
            "aria-level": row + 1,
            tabindex: -1,
        };
        const text = width >= LEAST_WIDTH_FOR_A_NAME && shortName(name, width * room).slice(0, MOST_CHARACTERS);
        return element("div", attributes, text);
    });
    const style = `height:${(boxes[boxes.length - 1].row + 1) * ROW_PIXELS}px`;
    const graph = element("div", { class: "flame", role: "tree", "aria-label": "Flame graph", style }, drawn);
    const line = readout("Click a frame to zoom. With the keyboard: arrows move, Enter zooms, Escape shows all.");
    shareTabStop(graph, drawn[boxes.indexOf(zoomed)]);
    listen(graph, boxes, drawn, (box) => line.replaceChildren(...describe(data, scope, box)));

    const key = [...modules, "other modules"].map((name, index) => ({
        name: name ?? "",
        style: `background:var(${hueVariable("fill", index < modules.length ? index : -1)})`,
    }));
    const isCut = boxes[boxes.length - 1].row - zoomed.row >= MOST_ROWS_BELOW;
    const toZoomed = zoomed.parent && toCallers(zoomed.frame.label);
    return [
        describeScope(data, scope, summary),
        element("div", { class: "card padded" }, line, graph, legend(key)),
        isCut && note(`${MOST_ROWS_BELOW} levels are drawn; zoom into the last to see deeper ones.`),
        toZoomed && note(element("a", { href: linkTo(toZoomed) }, "Callers and callees of the zoomed function")),
    ];
}
