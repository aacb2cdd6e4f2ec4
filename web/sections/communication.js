// SPDX-License-Identifier: MIT
// Who sent how much to whom, and the tables of MPI's calls.
import { chooser } from "../controls.js";
import { lead, prunedNotice } from "../dom.js";
import { drawGrid } from "../grid.js";
import { stateText } from "../state.js";
import { showBytes, showCount } from "../units.js";
import { drawViews } from "../views.js";

const titles = {
    mpi: "MPI calls",
    "mpi-sites": "By call site",
    "mpi-regions": "By region",
    "mpi-sizes": "Message sizes",
};

/** @param {Parts["matrix"]} matrix */
function drawMatrix({ ranks, span, bytes, messages, pruned }) {
    const blocks = Array.from({ length: Math.ceil(ranks / span) }, (_, block) =>
        span === 1 ? String(block) : `${block * span}-${Math.min((block + 1) * span, ranks) - 1}`,
    );
    const counts = stateText("traffic") === "messages";
    const ranksWord = span === 1 ? "rank" : "ranks";
    return [
        lead(`${counts ? "Messages" : "Bytes"} from rank to rank: point-to-point and one-sided, without collectives`),
        prunedNotice(pruned),
        drawGrid({
            id: "matrix",
            title: "Communication matrix",
            rows: blocks.map((block) => `from ${block}`),
            columns: blocks.map((block) => `to ${block}`),
            values: counts ? messages : bytes,
            show: counts ? showCount : showBytes,
            nameCell: (row, column) => `from ${ranksWord} ${blocks[row]} to ${ranksWord} ${blocks[column]}`,
            isSquare: true,
        }),
    ];
}

/** @type {Section} */
export const communication = {
    id: "communication",
    title: "Communication",
    views: Object.keys(titles),
    hasData: (data) => data.matrix.ranks > 0 || Boolean(data.tables.views.mpi),
    controls: ({ matrix }) => [
        matrix.ranks > 0 &&
            chooser(
                "traffic",
                "Matrix of",
                ["bytes", "messages"].map((value) => ({ value, text: value })),
            ),
    ],
    draw(data) {
        const byRegion = data.tables.views.regions
            ? titles
            : Object.fromEntries(Object.entries(titles).filter(([name]) => name !== "mpi-regions"));
        return [data.matrix.ranks > 0 && drawMatrix(data.matrix), drawViews(data, byRegion)];
    },
};
