# SPDX-License-Identifier: MIT
"""What can go wrong. A file that cannot be opened raises OSError, as anywhere."""


class Error(Exception):
    """The base of this package's errors."""


class NotAProfileError(Error):
    """The file is no .ipro file."""


class DamagedProfileError(Error):
    """The file is cut short, or contradicts itself."""


class NewerProfileError(Error):
    """The file has a format version that this package does not know."""


class CommandError(Error):
    """The ipro program is missing, or failed."""


class SkippedFileWarning(UserWarning):
    """A file was left out of many runs."""
