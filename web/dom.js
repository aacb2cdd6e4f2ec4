// SPDX-License-Identifier: MIT
// Makes elements. A string is always text: nothing in the page is ever parsed as markup.

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
export function nodesOf(content) {
    return Array.isArray(content) ? content.flatMap(nodesOf) : content ? [content] : [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | null | undefined>} attributes
 * @param {Content[]} content
 */
export function element(tag, attributes = {}, ...content) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (value !== null && value !== undefined) made.setAttribute(name, String(value));
    }
    for (const node of nodesOf(content)) made.append(node);
    return made;
}

/** @param {string} selector of something that src/page/ always writes */
export function find(selector) {
    return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {string} id
 * @param {string} text
 * @param {() => void} act
 */
export function button(id, text, act) {
    const made = element("button", { id, type: "button" }, text);
    made.addEventListener("click", act);
    return made;
}

/**
 * @param {HTMLElement} target
 * @param {Record<string, (target: HTMLElement) => void>} actions by the name of a key
 */
export function onKeys(target, actions) {
    target.addEventListener("keydown", (event) => {
        const act = actions[event.key];
        if (!act || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        act(/** @type {HTMLElement} */ (event.target));
    });
}

/**
 * Makes a group one stop for Tab, which comes back to the member that last had the focus.
 * @param {HTMLElement} group
 * @param {HTMLElement | undefined} first
 */
export function shareTabStop(group, first) {
    let stop = first;
    if (stop) stop.tabIndex = 0;
    group.addEventListener("focusin", (event) => {
        if (stop) stop.tabIndex = -1;
        stop = /** @type {HTMLElement} */ (event.target);
        stop.tabIndex = 0;
    });
}

/** @param {string} text */
export const lead = (text) => element("p", { class: "lead" }, text);

/** @param {Content} content */
export const note = (content) => element("p", { class: "note" }, content);

/** @param {string[]} sentences */
export const prunedNotice = (sentences) =>
    sentences.length > 0 && element("p", { class: "pruned-notice" }, element("b", {}, "Pruned. "), sentences.join(" "));

/**
 * The line that says what is under the pointer or the keyboard's cursor.
 * @param {string} hint
 */
export const readout = (hint) => element("p", { class: "readout", "aria-live": "polite" }, element("i", {}, hint));

/** @param {{ name: string, style: string }[]} entries */
export const legend = (entries) =>
    element(
        "ul",
        { class: "legend" },
        entries.map(({ name, style }) => element("li", {}, element("i", { style }), name)),
    );
