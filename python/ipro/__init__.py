# SPDX-License-Identifier: MIT
"""Reads ipro's profiles into pandas and Thicket. Only `table` needs the ipro program."""

from ._errors import CommandError, DamagedProfileError, Error, NewerProfileError, NotAProfileError, SkippedFileWarning
from ._profile import Profile, read
from ._program import table
from ._runs import metadata, read_all
from ._thicket import to_thicket

__all__ = [
    "CommandError",
    "DamagedProfileError",
    "Error",
    "NewerProfileError",
    "NotAProfileError",
    "Profile",
    "SkippedFileWarning",
    "metadata",
    "read",
    "read_all",
    "table",
    "to_thicket",
]
