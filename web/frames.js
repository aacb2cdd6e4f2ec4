// SPDX-License-Identifier: MIT
// The flame graph's tree, from the roots down or from the leaves up. A frame's children are found when first asked for.

/** @typedef {import("./cube.js").Cube} Cube */

const ROOT = -1;

/**
 * @param {Omit<Frame, "children">} costs
 * @param {() => Frame[]} findChildren
 * @returns {Frame}
 */
function frameOf(costs, findChildren) {
    /** @type {Frame[] | undefined} */
    let children;
    const dearestFirst = () =>
        findChildren()
            .filter(({ total }) => total > 0)
            .sort((left, right) => right.total - left.total);
    return { ...costs, children: () => children ?? (children = dearestFirst()) };
}

/**
 * @param {Cube} cube
 * @param {Scope} scope
 * @param {number} path
 * @returns {Frame}
 */
function downFrom(cube, scope, path) {
    const costs = { label: path === 0 ? ROOT : cube.labelOf[path], total: scope.total[path], self: scope.self[path] };
    return frameOf(costs, () => cube.paths.children(path).map((child) => downFrom(cube, scope, child)));
}

/**
 * Each of `leaves` has been followed up to the path at the same index of `reached`.
 * @typedef {{ total: number, leaves: number[], reached: number[] }} Climb
 */

/**
 * @param {Cube} cube
 * @param {Scope} scope
 * @param {Omit<Climb, "total">} climb
 * @returns {Frame[]}
 */
function upFrom(cube, scope, { leaves, reached }) {
    /** @type {Map<number, Climb>} */
    const byLabel = new Map();
    reached.forEach((path, index) => {
        if (path === 0) return;
        let climb = byLabel.get(cube.labelOf[path]);
        if (!climb) byLabel.set(cube.labelOf[path], (climb = { total: 0, leaves: [], reached: [] }));
        climb.total += scope.self[leaves[index]];
        climb.leaves.push(leaves[index]);
        climb.reached.push(cube.paths.parents[path]);
    });
    return [...byLabel].map(([label, climb]) =>
        frameOf({ label, total: climb.total, self: 0 }, () => upFrom(cube, scope, climb)),
    );
}

/** @type {WeakMap<Scope, Frame[]>} */
const roots = new WeakMap();

/**
 * @param {Cube} cube
 * @param {Scope} scope
 * @param {boolean} isInverted
 */
export function rootFrame(cube, scope, isInverted) {
    const inverted = () => {
        const leaves = [...scope.self.keys()].filter((path) => scope.self[path] !== 0);
        return upFrom(cube, scope, { leaves, reached: leaves });
    };
    const both = roots.get(scope) ?? [
        downFrom(cube, scope, 0),
        frameOf({ label: ROOT, total: scope.total[0], self: 0 }, inverted),
    ];
    roots.set(scope, both);
    return both[Number(isInverted)];
}

/**
 * The frames from the root to a zoomed one, as far as they exist.
 * @param {Frame} root
 * @param {string} zoom labels, joined by dots
 */
export function framesAlong(root, zoom) {
    const chain = [root];
    for (const label of zoom ? zoom.split(".") : []) {
        const next = chain[chain.length - 1].children().find((child) => String(child.label) === label);
        if (!next) break;
        chain.push(next);
    }
    return chain;
}

/**
 * `left` and `width` are shares of the graph's width. A box with `hidden` stands for that many frames not drawn.
 * @typedef {{ frame: Frame, parent: Box | null, row: number, left: number, width: number, hidden?: number }} Box
 */

const MOST_BOXES = 600;
const MOST_ROWS_ABOVE = 30;
export const MOST_ROWS_BELOW = 120;

/**
 * @param {Box} top
 * @param {number} leastWidth
 * @returns {Box[] | null} null if there would be too many
 */
function boxesBelow(top, leastWidth) {
    const boxes = [top];
    for (const parent of boxes) {
        const children = parent.hidden ? [] : parent.frame.children();
        const row = parent.row + 1;
        const widthOf = (/** @type {number} */ total) => total / top.frame.total;
        let [left, shown] = [parent.left, 0];
        for (const frame of row - top.row < MOST_ROWS_BELOW ? children : []) {
            if (widthOf(frame.total) < leastWidth) break;
            boxes.push({ frame, parent, row, left, width: widthOf(frame.total) });
            left += widthOf(frame.total);
            shown++;
        }
        const total = children.slice(shown).reduce((sum, child) => sum + child.total, 0);
        if (widthOf(total) >= leastWidth / 2) {
            boxes.push({
                frame: { ...children[shown], total },
                parent,
                row,
                left,
                width: widthOf(total),
                hidden: children.length - shown,
            });
        }
        if (boxes.length > MOST_BOXES) return null;
    }
    return boxes;
}

/**
 * The zoomed frame at full width, its nearest callers above it, and below it as much as draws quickly.
 * @param {Frame[]} chain
 */
export function layOut(chain) {
    /** @type {Box[]} */
    const above = [];
    /** @type {Box | null} */
    let parent = null;
    for (const [index, frame] of chain.entries()) {
        parent = { frame, parent, row: above.length, left: 0, width: 1 };
        if (index === 0 || index >= chain.length - MOST_ROWS_ABOVE) above.push(parent);
    }
    const zoomed = above[above.length - 1];
    for (let leastWidth = 1 / 600; ; leastWidth *= 1.25) {
        const below = boxesBelow(zoomed, leastWidth);
        if (below) return { zoomed, boxes: [...above.slice(0, -1), ...below] };
    }
}
