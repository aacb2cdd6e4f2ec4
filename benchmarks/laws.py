#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""How often `ipro ensemble --param` finds a known law in noisy runs, beside Extra-P if Python can import it."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import itertools
import json
import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from math import log2
from pathlib import Path
from typing import Any, NamedTuple

Point = tuple[int, ...]
Runs = list[tuple[Point, list[float]]]
KEYS = ("p", "n")
EXPONENTS = ("exponent", "log_exponent", "second_exponent", "second_log_exponent")


class Law(NamedTuple):
    name: str
    value: Callable[..., float]
    exponents: tuple[float, ...]


class Design(NamedTuple):
    name: str
    points: Sequence[Point]
    repeats: int
    target: Point


ONE = [
    Law("5", lambda p: 5, (0, 0)),
    Law("2 + log p", lambda p: 2 + log2(p), (0, 1)),
    Law("2 + sqrt p", lambda p: 2 + p**0.5, (0.5, 0)),
    Law("p", lambda p: p, (1, 0)),
    Law("10 + p", lambda p: 10 + p, (1, 0)),
    Law("2 + 0.5 p log p", lambda p: 2 + 0.5 * p * log2(p), (1, 1)),
    Law("p^2", lambda p: p**2, (2, 0)),
    Law("20 + 0.1 p^2", lambda p: 20 + 0.1 * p**2, (2, 0)),
    Law("1 + 0.01 p^3", lambda p: 1 + 0.01 * p**3, (3, 0)),
    Law("100 / p", lambda p: 100 / p, (-1, 0)),
    Law("5 + 100 / p", lambda p: 5 + 100 / p, (-1, 0)),
    Law("1 + 30 / sqrt p", lambda p: 1 + 30 / p**0.5, (-0.5, 0)),
    Law("1 + p^(3/2)", lambda p: 1 + p**1.5, (1.5, 0)),
    Law("3 + p^2 log p", lambda p: 3 + p**2 * log2(p), (2, 1)),
    Law("3 + (log p)^2", lambda p: 3 + log2(p) ** 2, (0, 2)),
    Law("p^(2/3)", lambda p: p ** (2 / 3), (2 / 3, 0)),
    Law("100 / p + 0.5 p", lambda p: 100 / p + 0.5 * p, (1, 0)),
]
TWO = [
    Law("n / p", lambda p, n: n / p, (-1, 0, 1, 0)),
    Law("20 + n / p", lambda p, n: 20 + n / p, (-1, 0, 1, 0)),
    Law("n log n / p", lambda p, n: n * log2(n) / p, (-1, 0, 1, 1)),
    Law("n^2", lambda p, n: n**2, (0, 0, 2, 0)),
    Law("30 p + n", lambda p, n: 30 * p + n, (1, 0, 1, 0)),
    Law("n / p + 10 log p", lambda p, n: n / p + 10 * log2(p), (0, 1, 1, 0)),
    Law("n^3 / p + 20 n^2", lambda p, n: n**3 / p + 20 * n**2, (-1, 0, 3, 0)),
]
FIVE, SIX = [(2**i,) for i in range(1, 6)], [(2**i,) for i in range(1, 7)]
GRID = list(itertools.product([2, 4, 8, 16, 32], [100, 200, 400, 800, 1600]))
LINES = [
    Design(f"{len(points)} points x {repeats}", points, repeats, (8 * points[-1][0],))
    for points in (FIVE, SIX)
    for repeats in (1, 5)
]
GRIDS = [Design(f"5 x 5 points x {repeats}", GRID, repeats, (256, 12800)) for repeats in (1, 5)]


def our_rows(ipro: str, runs: Runs, target: Point) -> list[dict[str, Any]]:
    """Each trial is one path of Caliper's JSON."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (point, values) in enumerate(runs):
            profile = {
                "data": [[value, trial] for trial, value in enumerate(values)],
                "columns": ["time", "path"],
                "column_metadata": [{"is_value": True}, {"is_value": False}],
                "nodes": [{"label": str(trial), "column": "path"} for trial in range(len(values))],
            }
            Path(folder, f"{number}.json").write_text(json.dumps({**profile, **dict(zip(KEYS, map(str, point)))}))
        options = [word for key, value in zip(KEYS, target) for word in ("--param", key, "--predict", f"{key}={value}")]
        rows: list[dict[str, Any]] = json.loads(
            subprocess.check_output([ipro, "ensemble", folder, "--format", "json", *options])
        )["rows"]
    return rows


def extrap_exponents(runs: Runs, trial: int) -> list[float]:
    def load(module: str, name: str) -> Any:
        return getattr(importlib.import_module(f"extrap.{module}"), name)

    modeller = load("modelers.single_parameter.basic", "SingleParameterModeler")()
    modeller.allow_negative_exponents = True
    measurement, coordinate = load("entities.measurement", "Measurement"), load("entities.coordinate", "Coordinate")
    measurements = [
        measurement(coordinate(*point), None, None, [values[trial] for _, values in repeats])
        for point, repeats in itertools.groupby(runs, lambda run: run[0])
    ]
    exponents = {"polynomial": 0.0, "logarithm": 0.0}
    for term in modeller.create_model(measurements).hypothesis.function.compound_terms:
        exponents.update({factor.term_type: float(factor.exponent) for factor in term.simple_terms})
    return list(exponents.values())


def is_found(exponents: Sequence[float], law: Law) -> bool:
    return all(abs(found - true) < 1e-6 for found, true in zip(exponents, law.exponents))


def cell(options: argparse.Namespace, law: Law, design: Design) -> tuple[str, float, float]:
    """Also gives our share of laws found, and the share of new runs at the target that the intervals hold."""
    generator = random.Random(f"{options.seed} {law.name} {design.name}")

    def measure(point: Point) -> list[float]:
        return [law.value(*point) * generator.gauss(1, options.noise) for _ in range(options.trials)]

    runs = [(point, measure(point)) for point in design.points for _ in range(design.repeats)]
    rows = our_rows(options.ipro, runs, design.target)
    found = sum(is_found([row.get(key, 0) for key in EXPONENTS], law) for row in rows) / len(rows)
    text = f"{found:.0%}"
    if len(design.target) == 1 and importlib.util.find_spec("extrap"):
        trials = min(options.trials, 50)
        text += f" ({sum(is_found(extrap_exponents(runs, trial), law) for trial in range(trials)) / trials:.0%})"
    held = [
        row["prediction"] is not None and row["prediction_low"] <= value <= row["prediction_high"]
        for row, value in zip(rows, measure(design.target))
    ]
    return text, found, sum(held) / len(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ipro", default="ipro")
    parser.add_argument("--noise", type=float, default=0.02)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--values", type=int, nargs="+", help="only the mean over the laws, for one run at each p")
    options = parser.parse_args()
    if options.values:
        design = Design("given", [(p,) for p in options.values], 1, (8 * max(options.values),))
        _, found, held = zip(*(cell(options, law, design) for law in ONE))
        print(f"{sum(found) / len(ONE):.0%} found, {sum(held) / len(ONE):.0%} held")
        return
    for laws, designs in ((ONE, LINES), (TWO, GRIDS)):
        print(f"| Law | {' | '.join(design.name for design in designs)} | Interval holds |")
        print("|---" * (len(designs) + 2) + "|")
        for law in laws:
            texts, _, held = zip(*(cell(options, law, design) for design in designs))
            print(f"| {law.name} | {' | '.join(texts)} | {min(held):.0%} to {max(held):.0%} |", flush=True)
        print()


if __name__ == "__main__":
    main()
