# SPDX-License-Identifier: MIT
"""The tables of the ipro program, which is where the analyses are."""

from __future__ import annotations

import json
import os
import subprocess
import warnings

import pandas as pd

from ._errors import CommandError

FAILED_GATE = 3  # which still prints its table


def table(command: str, *arguments: str | os.PathLike[str], program: str | os.PathLike[str] = "ipro") -> pd.DataFrame:
    """The rows of `ipro COMMAND --format json ARGUMENTS`, with paths as tuples.

    `attrs` has `view`, `meta` and `exit_status`. What ipro warns of becomes a warning.
    """
    words = [os.fspath(word) for word in (program, command, "--format", "json", *arguments)]
    try:
        process = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise CommandError(f"cannot run {words[0]}: {error.strerror}; put ipro on PATH, or give program=") from error
    if process.returncode not in (0, FAILED_GATE):
        raise CommandError(process.stderr.strip() or f"{words[0]} ended with status {process.returncode}")
    try:
        document = json.loads(process.stdout)
        rows, view, meta = document["rows"], document["view"], document["meta"]
    except (ValueError, KeyError, TypeError) as error:
        raise CommandError(f"ipro {command} printed no table as JSON; leave out --format and -o") from error
    for line in process.stderr.splitlines():
        if line.startswith("ipro: "):
            warnings.warn(line, stacklevel=2)
    frame = pd.DataFrame(
        [{key: tuple(value) if isinstance(value, list) else value for key, value in row.items()} for row in rows]
    )
    frame.attrs = {"view": view, "meta": meta, "exit_status": process.returncode}
    return frame
