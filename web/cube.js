// SPDX-License-Identifier: MIT
// Costs by metric, call path and place, summed along whichever two the reader is not looking at.
import { stateIndex, stateText } from "./state.js";
import { Tree } from "./tree.js";

export const PRUNED = 0;

export class Cube {
    /** @param {CubePart} part */
    constructor(part) {
        this.part = part;
        this.metrics = part.metrics;
        this.labels = part.labels;
        this.labelOf = part.paths.labels;
        this.paths = new Tree(part.paths.sizes);
        this.places = new Tree(part.places.sizes);
        /** @type {Scope | null} */
        this.lastScope = null;
    }

    /** @param {string} name */
    metric(name) {
        return this.metrics.find((metric) => metric.name === name);
    }

    /** The metric and the place that the fragment names. */
    scope(metric = this.metric(stateText("metric")) ?? this.metrics[0]) {
        const place = stateIndex("place", this.places.count);
        if (this.lastScope?.metric === metric && this.lastScope.place === place) return this.lastScope;
        const self = new Float64Array(this.paths.count);
        for (const { steps, values } of this.valuesAt(metric, place)) {
            for (let i = 0, path = 0; i < steps.length; i++) self[(path += steps[i])] += values[i];
        }
        this.lastScope = { metric, place, self, total: this.paths.totals(self) };
        return this.lastScope;
    }

    /**
     * @param {Metric} metric
     * @param {number} place
     * @returns {SparseValues[]}
     */
    valuesAt(metric, place) {
        return place === 0 ? [metric] : metric.byPlace.filter((own) => this.places.holds(place, own.place));
    }

    /**
     * What the paths from `first` to below `end` cost at each place, with the places inside it.
     * @param {Metric} metric
     * @param {number} first
     * @param {number} end
     */
    costsByPlace(metric, first, end) {
        const costs = new Float64Array(this.places.count);
        for (const { place, steps, values } of metric.byPlace) {
            for (let i = 0, path = 0; i < steps.length && (path += steps[i]) < end; i++) {
                if (path >= first) costs[place] += values[i];
            }
        }
        return this.places.totals(costs);
    }

    /**
     * Adds up the paths by a key, such as their function. A path inside one with the same key adds nothing to the
     * total, so recursion counts once.
     * @param {Scope} scope
     * @param {(path: number) => number | null} keyOf
     */
    group(scope, keyOf) {
        /** @type {Map<number, { key: number, self: number, total: number, countedUntil: number }>} */
        const groups = new Map();
        for (let path = 1; path < this.paths.count; path++) {
            const key = scope.total[path] === 0 ? null : keyOf(path);
            if (key === null) continue;
            let group = groups.get(key);
            if (!group) groups.set(key, (group = { key, self: 0, total: 0, countedUntil: 0 }));
            group.self += scope.self[path];
            if (path < group.countedUntil) continue;
            group.total += scope.total[path];
            group.countedUntil = this.paths.end(path);
        }
        return [...groups.values()];
    }

    /**
     * A place that is its parent's only child says nothing new, unless it is the first to name a process.
     * @param {number} place
     * @returns {number[]}
     */
    placesIn(place) {
        const children = this.places.children(place);
        if (children.length !== 1) return children;
        const inner = this.placesIn(children[0]);
        return inner.length > 0 || place > 0 ? inner : this.places.children(children[0]);
    }
}
