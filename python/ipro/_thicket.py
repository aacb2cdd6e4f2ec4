# SPDX-License-Identifier: MIT
"""Hands runs to Thicket."""

from __future__ import annotations

import collections
import sys
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from ._errors import Error
from ._paths import INCLUSIVE, Names
from ._profile import Profile
from ._runs import Sources, metadata_of, read_all

if TYPE_CHECKING:
    from thicket import Thicket

Paths = Literal["tree", "regions", "tree-by-region"]


def _rows_of(profile: Profile, paths: Paths) -> pd.DataFrame:
    if paths not in ("tree", "regions", "tree-by-region"):
        raise ValueError(f"paths cannot be {paths!r}; it takes 'tree', 'regions' or 'tree-by-region'")
    return profile.regions() if paths == "regions" else profile.tree(by_region=paths == "tree-by-region")


def _common_metrics(profiles: list[Profile]) -> pd.DataFrame:
    metrics = pd.concat([profile.metrics.assign(file=str(profile.path)) for profile in profiles]).reset_index()
    kinds = metrics.drop_duplicates(["name", "unit", "adds_up"])
    for name, clash in kinds[kinds.duplicated("name", keep=False)].groupby("name"):
        uses = [
            f"{'a sum' if adds_up else 'no sum'} in {unit} in {file}"
            for adds_up, unit, file in zip(clash["adds_up"], clash["unit"], clash["file"])
        ]
        raise Error(f"the metric {name} is {' but '.join(uses[:2])}; give such runs a Thicket each")
    return kinds.set_index("name")


def _graph_of(paths: list[Names], kind: str) -> tuple[Any, dict[Names, Any]]:
    """`paths` has each after its parent."""
    from hatchet.frame import Frame
    from hatchet.graph import Graph
    from hatchet.node import Node

    nodes: dict[Names, Any] = {}
    for path in paths:
        parent = nodes.get(path[:-1])
        nodes[path] = Node(Frame(name=path[-1], type=kind), parent)
        if parent is not None:
            parent.add_child(nodes[path])
    graph = Graph([node for path, node in nodes.items() if len(path) == 1])
    try:
        graph.enumerate_traverse()
    except RecursionError:
        raise Error(
            f"a path is {max(map(len, paths))} deep, and Hatchet recurses along it; "
            f"raise Python's limit of {sys.getrecursionlimit()} with sys.setrecursionlimit"
        ) from None
    return graph, nodes


def to_thicket(sources: Sources, *, paths: Paths = "tree", intersection: bool = False) -> Thicket:
    """One Thicket of the runs that `read_all` finds, with the columns of `Profile.tree` and the table of `metadata`.

    A path or a metric that a run lacks is NaN there. `intersection` keeps only the paths that all runs have.
    """
    try:
        from thicket import Thicket
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("to_thicket needs Thicket: pip install llnl-thicket", name=error.name) from error

    profiles = read_all(sources)
    metrics = _common_metrics(profiles)
    frames = [_rows_of(profile, paths) for profile in profiles]
    runs_with = collections.Counter(path for frame in frames for path in frame["path"])
    kept = sorted(path for path, runs in runs_with.items() if runs == len(frames) or not intersection)
    if not kept:
        raise Error(
            "the runs have no path in common; leave out intersection"
            if runs_with
            else f"the runs have nothing under paths={paths!r}; the choices are 'tree', 'regions' and 'tree-by-region'"
        )

    # In one go, since concat_thickets copies every run and unites the graphs pair by pair.
    graph, nodes = _graph_of(kept, "region" if paths == "regions" else "function")
    in_order = sorted(kept, key=nodes.__getitem__)
    place_of = {path: place for place, path in enumerate(in_order)}
    ids = [Thicket.profile_hasher(ascii(str(profile.path.resolve()))) for profile in profiles]
    rows = pd.concat(
        frame.drop(columns=["path", "name"]).assign(
            node=[place_of.get(path, -1) for path in frame["path"]], profile=id_
        )
        for frame, id_ in zip(frames, ids)
        if not frame.empty
    ).set_index(["node", "profile"])
    rows = rows[rows.index.get_level_values("node") >= 0]
    rows = rows.reindex(pd.MultiIndex.from_product([range(len(kept)), sorted(ids)]))
    rows.index = pd.MultiIndex.from_product(
        [[nodes[path] for path in in_order], sorted(ids)], names=["node", "profile"]
    )
    rows.insert(0, "name", [path[-1] for path in in_order for _ in ids])

    present = metrics[metrics.index.isin(rows.columns)]
    exclusive = list(present.index[present["adds_up"]])
    inclusive = list(present.index[present["inclusive"] & (present["combine"] == "sum")])
    return Thicket(
        graph,
        rows,
        exc_metrics=exclusive,
        inc_metrics=[name + INCLUSIVE for name in exclusive] + inclusive,
        default_metric="region_time" if paths == "regions" and "region_time" in rows else present.index[0],
        metadata=metadata_of(profiles).set_axis(pd.Index(ids, name="profile")).sort_index(),
        profile=ids,
        profile_mapping=collections.OrderedDict(sorted(zip(ids, (str(profile.path) for profile in profiles)))),
    )
