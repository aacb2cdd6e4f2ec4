# SPDX-License-Identifier: MIT
"""One run."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Optional

import pandas as pd

from ._errors import Error
from ._paths import Metric, Names, Total, by_path
from ._store import Database, Store, unpack_values

# Paths are tuples, so their memory grows with the square of a stack's depth.
MAX_NAMES_IN_PATHS = 50_000_000

Tree = dict[int, tuple[Optional[int], str]]  # each node's parent and name, by id


def _read_trees(database: Database) -> tuple[Tree, Tree]:
    """The regions and the stacks."""
    functions = database.entities("functions", name="text")
    frames = database.entities("frames", function="functions")
    stacks = database.entities("stacks", parent="stacks?", frame="frames")
    regions = database.entities("regions", parent="regions?", name="text")
    return regions, {number: (parent, functions[frames[frame][0]][0]) for number, (parent, frame) in stacks.items()}


class Profile:
    """A .ipro file. `metadata` has the keys and values as stored, and `notes` what a reader must know of the run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._store = Store(self.path)
        with self._store.open() as database:
            facts = database.entities("metadata", key="text", text="text?", number="number?").values()
            self.metadata: dict[str, str | float | None] = {
                key: number if text is None else text for key, text, number in facts
            }
            self.notes: list[str] = [text for (text,) in database.entities("notes", text="text").values()]
            metrics = database.entities("metrics", name="text", unit="text", combine="text", inclusive="number?")
            self._metrics = {
                number: Metric(name, unit, combine, bool(inclusive))
                for number, (name, unit, combine, inclusive) in metrics.items()
            }
            self._regions, self._stacks = _read_trees(database)
            self._contexts = database.entities("contexts", region="regions?", stack="stacks?")
            self._totals = self._read_totals(database)

    def _read_totals(self, database: Database) -> list[Total]:
        kinds = {"metric": "metrics", "context": "contexts", "locations": "number", "sum": "number"}
        totals = [Total(*row) for row in database.rows("totals", **kinds, min="number?", max="number?")]
        # Lost rows would otherwise pass for a faster run.
        values = sum(count for (count,) in database.rows("location_values", count="number"))
        if sum(total.locations for total in totals) != values or any(total.locations < 1 for total in totals):
            raise self._store.damaged("its totals and its values do not match")
        return totals

    def _paths_in(self, tree: Tree) -> dict[int | None, Names]:
        depths: dict[int | None, int] = {None: 0}
        for number, (parent, _) in tree.items():
            depths[number] = depths[parent] + 1
        if sum(depths.values()) > MAX_NAMES_IN_PATHS:
            raise Error(
                f"the paths of {self.path}, up to {max(depths.values()):,} deep, would hold more than "
                f"{MAX_NAMES_IN_PATHS:,} names; use table('stacks'), or ipro report --view flat"
            )
        paths: dict[int | None, Names] = {None: ()}
        for number, (parent, name) in tree.items():
            paths[number] = (*paths[parent], name)
        return paths

    def _region_of_context(self) -> dict[int, Names]:
        paths = self._paths_in(self._regions)
        return {number: paths[region] for number, (region, _) in self._contexts.items()}

    def _stack_of_context(self) -> dict[int, Names]:
        paths = self._paths_in(self._stacks)
        return {number: paths[stack] for number, (_, stack) in self._contexts.items()}

    def __repr__(self) -> str:
        return f"Profile({str(self.path)!r})"

    def is_same_run(self, other: Profile) -> bool:
        """Whether one is a copy of the other, under whatever name."""
        return (self.metadata, self._totals, self._stacks) == (other.metadata, other._totals, other._stacks)

    @property
    def metrics(self) -> pd.DataFrame:
        """`unit`, `combine`, `inclusive` and `adds_up`, by name. The first is the main metric."""
        rows = [(*metric, metric.adds_up) for metric in self._metrics.values()]
        return pd.DataFrame(rows, columns=[*Metric._fields, "adds_up"]).set_index("name")

    def tree(self, *, by_region: bool = False) -> pd.DataFrame:
        """A row for each call path, over all locations: `path`, `name`, and a column for each metric found there.

        A metric that adds up is the path's own, and has its sum with all below in `METRIC (inc)`.
        `by_region` puts the regions that were open above each stack.
        """
        paths = self._stack_of_context()
        if by_region:
            paths = {context: region + paths[context] for context, region in self._region_of_context().items()}
        return by_path(self._metrics, self._totals, paths)

    def regions(self) -> pd.DataFrame:
        """The same for each path of regions. Its wall time is `region_time`."""
        return by_path(self._metrics, self._totals, self._region_of_context())

    def values(self, metric: str) -> pd.DataFrame:
        """A metric before any sum: `location`, `rank`, `region`, `path` and `value`.

        `location` is an id of `table("locations")`. Several rows have one path where they differ in the instruction.
        """
        numbers = {known.name: number for number, known in self._metrics.items()}
        if metric not in numbers:
            raise Error(f"{self.path} has no metric {metric!r}; it has: {', '.join(numbers)}")
        rows: list[tuple[object, ...]] = []
        regions, stacks = self._region_of_context(), self._stack_of_context()
        with self._store.open() as database:
            ranks: dict[int | None, int | None] = {None: None}
            for location, (parent, rank) in database.entities("locations", parent="locations?", rank="number?").items():
                ranks[location] = ranks[parent] if rank is None else rank
            columns = database.rows(
                "location_values", metric="number", location="locations", count="number", data="blob"
            )
        for number, location, count, data in columns:
            if number == numbers[metric]:
                rows += (
                    (location, ranks[location], regions[context], stacks[context], value)
                    for context, value in zip(*unpack_values(self._store, count, data, len(self._contexts)))
                )
        frame = pd.DataFrame(rows, columns=["location", "rank", "region", "path", "value"])
        return frame.astype({"location": int, "rank": "Int64", "value": float})

    def table(self, name: str) -> pd.DataFrame:
        """A table of the file as it is stored, by `id` if it has one. Whole numbers stay exact beside NULLs."""
        with self._store.open() as database:
            if name not in database.tables:
                raise Error(f"{self.path} has no table {name!r}; it has: {', '.join(database.tables)}")
            cursor = database.select(name)
            frame = pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)
        for column in frame:
            kind = pd.api.types.infer_dtype(frame[column])
            if kind in ("integer", "floating"):
                frame[column] = frame[column].astype("Int64" if kind == "integer" else "float64")
        return frame.set_index("id") if "id" in frame else frame


def read(path: str | os.PathLike[str]) -> Profile:
    """Reads one .ipro file, or raises NotAProfileError, DamagedProfileError or NewerProfileError."""
    return Profile(path)
