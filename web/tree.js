// SPDX-License-Identifier: MIT
// A tree whose nodes are numbered in pre-order, so that a subtree is a range. Node 0 is the root.

export class Tree {
    /** @param {number[]} sizes of each node's subtree */
    constructor(sizes) {
        this.sizes = sizes;
        this.count = sizes.length;
        this.parents = new Int32Array(this.count);
        for (let node = 0; node < this.count; node++) {
            for (let child = node + 1; child < this.end(node); child = this.end(child)) this.parents[child] = node;
        }
    }

    /** @param {number} node */
    end(node) {
        return node + this.sizes[node];
    }

    /**
     * @param {number} outer
     * @param {number} inner
     */
    holds(outer, inner) {
        return outer <= inner && inner < this.end(outer);
    }

    /** @param {number} node */
    children(node) {
        const children = [];
        for (let child = node + 1; child < this.end(node); child = this.end(child)) children.push(child);
        return children;
    }

    /** @param {Float64Array} own */
    totals(own) {
        const totals = own.slice();
        for (let node = this.count - 1; node > 0; node--) totals[this.parents[node]] += totals[node];
        return totals;
    }
}
