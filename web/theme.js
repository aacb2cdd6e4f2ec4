// SPDX-License-Identifier: MIT
// Light or dark: the system's choice, unless the fragment has one.
import { button } from "./dom.js";
import { changeState, stateText } from "./state.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @returns {Control} */
export function themeSwitch() {
    const isDark = () => (stateText("theme") ? stateText("theme") === "dark" : systemIsDark.matches);
    const made = button("theme", "", () => changeState({ theme: isDark() ? "light" : "dark" }, "replaceState"));
    systemIsDark.addEventListener("change", () => changeState({}, "replaceState")); // canvases must be painted again
    return {
        element: made,
        sync() {
            document.documentElement.dataset.theme = isDark() ? "dark" : "light";
            made.textContent = isDark() ? "Light theme" : "Dark theme";
        },
    };
}
