// SPDX-License-Identifier: MIT
// Unpacks the parts that src/page/page.c wrote into the document.
import { Cube } from "./cube.js";

// TypeScript 4.8 does not know it.
const { DecompressionStream } = /** @type {any} */ (window);

/** @param {string} base64 */
async function unpack(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const packed = /** @type {ReadableStream<Uint8Array>} */ (new Response(bytes).body);
    return JSON.parse(await new Response(packed.pipeThrough(new DecompressionStream("deflate"))).text());
}

/** @returns {Promise<Data>} */
export async function loadData() {
    const entries = [...document.querySelectorAll("script[data-part]")].map(async (script) => [
        script.getAttribute("data-part"),
        await unpack(script.textContent ?? ""),
    ]);
    /** @type {Parts} */
    const parts = Object.fromEntries(await Promise.all(entries));
    return { ...parts, cube: new Cube(parts.cube) };
}
