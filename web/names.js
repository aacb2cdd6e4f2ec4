// SPDX-License-Identifier: MIT
// Shortens C++ names from the parts that say least: parameters, template arguments, and then the outer scopes.

/** @param {string} name */
function withoutArguments(name) {
    let [kept, depth] = ["", 0];
    for (const [piece] of name.matchAll(/\(anonymous namespace\)::|operator(?:\(\)|[-<>=]+)|->|[<>()]|[^<>()o-]+|./g)) {
        if (piece === "<" || piece === "(") depth++;
        else if (piece === ">" || piece === ")") depth--;
        else if (depth === 0 && !piece.startsWith("(anonymous")) kept += piece;
        if (depth < 0) return name;
    }
    return depth === 0 && kept ? kept.replace(/ const$/, "") : name;
}

/**
 * It may still be longer than `room` characters. The class stays, since many have a method of one name.
 * @param {string} name
 * @param {number} room
 */
export function shortName(name, room) {
    if (name.length <= room) return name;
    const scopes = withoutArguments(name).split("::");
    while (scopes.length > 2 && scopes.join("::").length > room) scopes.shift();
    return scopes.join("::");
}
