# SPDX-License-Identifier: MIT
"""Lays a profile's totals out as a row for each path and a column for each metric."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

Names = tuple[str, ...]
INCLUSIVE = " (inc)"  # Hatchet's spelling, by which it finds the columns to sum again after a query


class Metric(NamedTuple):
    name: str
    unit: str
    combine: str
    inclusive: bool

    @property
    def adds_up(self) -> bool:
        return self.combine == "sum" and not self.inclusive


class Total(NamedTuple):
    """Of a metric in a context, over the locations that have a value."""

    metric: int
    context: int
    locations: int
    sum: float
    min: float | None
    max: float | None


def _combine(metric: Metric, totals: list[Total]) -> float:
    if metric.combine == "min":
        return min(total.sum if total.min is None else total.min for total in totals)
    if metric.combine == "max":
        return max(total.sum if total.max is None else total.max for total in totals)
    whole = sum(total.sum for total in totals)
    return whole / sum(total.locations for total in totals) if metric.combine == "mean" else whole


def by_path(metrics: dict[int, Metric], totals: Iterable[Total], path_of_context: dict[int, Names]) -> pd.DataFrame:
    found: dict[int, dict[Names, list[Total]]] = {}
    for total in totals:
        if path := path_of_context[total.context]:
            found.setdefault(total.metric, {}).setdefault(path, []).append(total)
    known: set[Names] = set()
    for path in set().union(*found.values()):
        while path and path not in known:
            known.add(path)
            path = path[:-1]
    paths = sorted(known)  # each after its parent
    row_of = {path: row for row, path in enumerate(paths)}
    parents = [row_of.get(path[:-1]) for path in paths]

    columns = {"path": pd.Series(paths, dtype=object), "name": pd.Series([path[-1] for path in paths], dtype=object)}
    for number, at_path in sorted(found.items()):
        metric = metrics[number]
        values = [0.0 if metric.adds_up else math.nan] * len(paths)  # the file leaves out amounts of 0
        for path, its_totals in at_path.items():
            values[row_of[path]] = _combine(metric, its_totals)
        columns[metric.name] = pd.Series(values, dtype=float)
        if metric.adds_up:
            for row in reversed(range(len(paths))):
                if (parent := parents[row]) is not None:
                    values[parent] += values[row]
            columns[metric.name + INCLUSIVE] = pd.Series(values, dtype=float)
    return pd.DataFrame(columns)
