# SPDX-License-Identifier: MIT
"""Many runs: finding them, and their metadata side by side."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Union

import pandas as pd

from ._errors import Error, SkippedFileWarning
from ._profile import Profile

Source = Union[str, "os.PathLike[str]", Profile]
Sources = Union[Source, Iterable[Source]]

USER_PREFIX = "user."
WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def _skip(reason: object) -> None:
    warnings.warn(f"skipped: {reason}", SkippedFileWarning, stacklevel=2)


def _in_natural_order(path: Path) -> list[str | int]:
    """So n=20 comes before n=100."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", path.name))]


def _read_folder(folder: Path, visited: set[Path]) -> Iterator[Profile]:
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=_in_natural_order):
        try:
            if path.name.startswith("."):
                continue
            if not path.is_dir():
                yield Profile(path)
            elif path.resolve() not in visited:  # links may form a cycle
                yield from _read_folder(path, visited)
        except (Error, OSError) as error:
            _skip(error)


def _read_sources(sources: Sources) -> Iterator[Profile]:
    for source in [sources] if isinstance(sources, (str, os.PathLike, Profile)) else sources:
        if isinstance(source, Profile):
            yield source
        elif Path(source).is_dir():
            yield from _read_folder(Path(source), set())
        else:
            yield Profile(source)


def read_all(sources: Sources) -> list[Profile]:
    """Reads files, and folders with all below them but names that start with a dot.

    What is found in a folder and cannot be read is skipped with a SkippedFileWarning, as is a run that comes twice.
    A file that is named itself must be a profile.
    """
    profiles: list[Profile] = []
    by_metadata: dict[object, list[Profile]] = {}
    for profile in _read_sources(sources):
        alike = by_metadata.setdefault(tuple(profile.metadata.items()), [])
        first = next((other for other in alike if other.is_same_run(profile)), None)
        if first:
            _skip(f"{profile.path} is the same run as {first.path}")
        else:
            alike.append(profile)
            profiles.append(profile)
    if not profiles:
        raise Error("there is no .ipro file among what was given")
    return profiles


def _as_number(value: str | float) -> float | None:
    if not isinstance(value, str):
        return int(value) if float(value).is_integer() and abs(value) < 2**53 else value
    return int(value) if WHOLE_NUMBER.fullmatch(value) else float(value) if NUMBER.fullmatch(value) else None


def _typed(values: list[str | float | None], is_users: bool) -> list[str | float | None]:
    """--meta stores text. It stays so if numbers would lose a difference, as between the versions 1.1 and 1.10."""
    distinct = {value for value in values if value is not None}
    numbers = {value: _as_number(value) for value in distinct if is_users or not isinstance(value, str)}
    texts = [value for value in distinct if isinstance(value, str)]
    if None in numbers.values() or len({numbers[text] for text in texts if text in numbers}) < len(texts):
        return values
    return [None if value is None else numbers[value] for value in values]


def metadata_of(profiles: list[Profile]) -> pd.DataFrame:
    keys = dict.fromkeys(key for profile in profiles for key in profile.metadata)
    columns = {}
    for key in keys:
        name = f"ipro.{key}" if USER_PREFIX + key in keys else key.removeprefix(USER_PREFIX)
        columns[name] = _typed([profile.metadata.get(key) for profile in profiles], key.startswith(USER_PREFIX))
    return pd.DataFrame(columns, index=pd.Index([str(profile.path) for profile in profiles], name="file"))


def metadata(sources: Sources) -> pd.DataFrame:
    """A row for each run, by file. The user's keys lose `user.`, and one of ipro's by such a name gets `ipro.`."""
    return metadata_of(read_all(sources))
