// SPDX-License-Identifier: MIT
// Quantities as people read them, in the forms of src/base/units.c.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * @param {number} value in the first unit
 * @param {string[]} units each 1,000 times the one before
 */
function threeDigits(value, units) {
    let unit = 0;
    for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
    return `${value.toFixed(Math.abs(value) >= 99.95 ? 0 : Math.abs(value) >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} count */
export const showCount = (count) => grouped.format(count);

/** @param {number} seconds */
export const showSeconds = (seconds) => (seconds === 0 ? "0 s" : threeDigits(seconds * 1e9, ["ns", "us", "ms", "s"]));

/** @param {number} bytes */
export const showBytes = (bytes) =>
    Math.abs(bytes) < 999.5 ? `${showCount(bytes)} B` : threeDigits(bytes / 1000, ["kB", "MB", "GB", "TB", "PB"]);

/** @param {number} amount */
export function showAmount(amount) {
    if (Math.abs(amount) < 1000) return String(Number(amount.toPrecision(4)));
    return Math.abs(amount) < 999999.5 ? showCount(amount) : threeDigits(amount / 1e6, ["M", "G", "T", "P", "E"]);
}

/** @param {number} share */
export function showShare(share) {
    const rounding = 1e-6; // the page's values have seven digits
    if (share > 0 && share < 0.0005) return "<0.1%";
    return share >= 0.9995 && share < 1 - rounding ? ">99.9%" : `${(share * 100).toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {ColumnType} type
 */
export function show(value, type) {
    if (type === "margin") return `±${(Math.ceil(value * 1000) / 10).toFixed(1)}`;
    /** @type {Partial<Record<ColumnType, (value: number) => string>>} */
    const forms = { seconds: showSeconds, bytes: showBytes, count: showCount, amount: showAmount, share: showShare };
    return (forms[type] ?? String)(value);
}

/**
 * @param {string} unit
 * @returns {ColumnType}
 */
export const typeOfUnit = (unit) => (unit === "s" ? "seconds" : unit === "bytes" ? "bytes" : "amount");

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
