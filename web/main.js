// SPDX-License-Identifier: MIT
// Shows the section that the fragment names, and draws it anew whenever the state changes.
import { loadData } from "./data.js";
import { element, find, nodesOf, note } from "./dom.js";
import { sectionsOf } from "./sections/all.js";
import { changeState, linkTo, stateText, watchState } from "./state.js";
import { themeSwitch } from "./theme.js";

/**
 * The new elements take over the focus and the scrolling of the old ones with the same ids.
 * @param {HTMLElement} parent
 * @param {Content} content
 */
function replaceInPlace(parent, content) {
    const focused = document.activeElement;
    const scrolled = [...parent.querySelectorAll(".scrolls[id]")].map(({ id, scrollTop, scrollLeft }) => ({
        id,
        scrollTop,
        scrollLeft,
    }));
    parent.replaceChildren(...nodesOf(content));
    for (const { id, scrollTop, scrollLeft } of scrolled) document.getElementById(id)?.scrollTo(scrollLeft, scrollTop);
    if (focused && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

/**
 * @param {Data} data
 * @param {Section} section
 */
function openSection(data, section) {
    const controls = (section.controls?.(data) ?? []).flatMap((control) => (control ? [control] : []));
    const heading = element("h2", { tabindex: -1 }, section.title);
    const body = element("div");
    const bar = element(
        "div",
        { class: "controls" },
        heading,
        controls.map((control) => control.element),
    );
    find("main").replaceChildren(element("section", { "data-section": section.id }, bar, body));
    document.title = `${section.title} - ${find("h1").textContent?.slice(0, 100)} - ipro`;
    scrollTo(0, 0);
    if (stateText("section")) heading.focus({ preventScroll: true }); // so that Tab goes on from here
    return { section, controls, body };
}

/** @param {Data} data */
function start(data) {
    const sections = sectionsOf(data, find("#overview"));
    const theme = themeSwitch();
    const links = sections.map(({ title }) => element("a", {}, title));
    /** @type {ReturnType<openSection> | undefined} */
    let open;
    const draw = () => {
        const section = sections.find(({ id }) => id === stateText("section")) ?? sections[0];
        if (open?.section !== section) open = openSection(data, section);
        for (const control of [theme, ...open.controls]) control.sync();
        links.forEach((link, index) => {
            link.href = linkTo({ section: sections[index].id });
            link.setAttribute("aria-current", sections[index] === section ? "page" : "false");
        });
        replaceInPlace(open.body, section.draw(data));
    };
    /** @param {number} step */
    const turn = (step) => {
        const index = sections.findIndex((section) => section === open?.section);
        changeState({ section: sections[(index + step + sections.length) % sections.length].id });
    };
    addEventListener("keydown", (event) => {
        const act = { "/": () => document.getElementById("search")?.focus(), "[": () => turn(-1), "]": () => turn(1) }[
            event.key
        ];
        const isTyping = event.target instanceof Element && event.target.matches("[type=search], select");
        if (!act || isTyping || event.metaKey || (event.ctrlKey && !event.altKey)) return;
        event.preventDefault();
        act();
    });
    find("header").append(theme.element);
    find("nav").replaceChildren(...links);
    watchState(draw);
    draw();
}

loadData().then(start, (error) => {
    find("nav").replaceChildren(
        note(`The other sections cannot be shown: the file is damaged, or the browser too old (${error}).`),
    );
});
