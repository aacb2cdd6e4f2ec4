# SPDX-License-Identifier: MIT
"""The SQLite file: recognising it, and reading rows whose references can be trusted."""

from __future__ import annotations

import contextlib
import itertools
import sqlite3
import stat
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._errors import DamagedProfileError, Error, NewerProfileError, NotAProfileError

FORMAT_VERSION = 1
MAGIC = b"SQLite format 3\0"
APPLICATION_ID = b"ipro"
# Of SQLite's header: the page size, the page count, user_version and application_id.
HEADER = struct.Struct(">16xH10xI28xI4x4s28x")
TYPES: dict[str, tuple[type, ...]] = {"text": (str,), "number": (int, float), "blob": (bytes,)}

Row = tuple[Any, ...]


class Store:
    """Holds no descriptor between reads, so there may be thousands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._absolute = path.resolve()
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise NotAProfileError(f"{path} is no plain file; read_all takes a folder")
        self._signature = self._sign()
        with path.open("rb") as file:
            self._check_header(file.read(HEADER.size), status.st_size)

    def _sign(self) -> tuple[int, ...]:
        status = self._absolute.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _check_header(self, header: bytes, size: int) -> None:
        if header.startswith(MAGIC) and len(header) < HEADER.size:
            raise self.damaged(f"it has only {size} bytes")
        page_size, pages, version, application = HEADER.unpack(header.ljust(HEADER.size))
        if not header.startswith(MAGIC) or application != APPLICATION_ID:
            raise NotAProfileError(f"{self.path} is no .ipro file; `ipro import` converts other tools' files")
        if version > FORMAT_VERSION:
            raise NewerProfileError(
                f"{self.path} has format version {version}, and this package reads up to {FORMAT_VERSION}; upgrade it"
            )
        whole = (65536 if page_size == 1 else page_size) * pages
        if size < whole:
            raise self.damaged(f"it has {size} of its {whole} bytes")

    def damaged(self, problem: str) -> DamagedProfileError:
        return DamagedProfileError(f"{self.path} is damaged: {problem}; copy it again, or repeat the run")

    @contextlib.contextmanager
    def open(self) -> Iterator[Database]:
        if self._sign() != self._signature:
            raise Error(f"{self.path} has changed since it was read; read it again")
        try:
            # As immutable, SQLite takes no lock and writes nothing beside the file.
            address = f"{self._absolute.as_uri()}?mode=ro&immutable=1"
            with contextlib.closing(sqlite3.connect(address, uri=True)) as connection:
                connection.text_factory = lambda text: text.decode(errors="replace")
                connection.executescript("PRAGMA trusted_schema=OFF; PRAGMA cell_size_check=ON")
                yield Database(self, connection)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # the latter from a message that quotes the damage
            raise self.damaged(str(error)) from error


class Database:
    def __init__(self, store: Store, connection: sqlite3.Connection) -> None:
        self._store, self._connection = store, connection
        # No views, since one under a table's name could run for ever.
        self.tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        self._counts: dict[str, int] = {}

    def select(self, table: str, columns: str = "*", order: str = "") -> sqlite3.Cursor:
        if table not in self.tables:
            raise self._store.damaged(f"it has no table {table}")
        quoted = table.replace('"', '""')
        return self._connection.execute(f'SELECT {columns} FROM "{quoted}" {order}')

    def _fits(self, value: object, kind: str) -> bool:
        if value is None:
            return kind.endswith("?")
        kind = kind.rstrip("?")
        if kind in TYPES:
            return isinstance(value, TYPES[kind])
        return isinstance(value, int) and 1 <= value <= self._counts[kind]

    def rows(self, table: str, **kinds: str) -> list[Row]:
        """A kind is text, number, blob or a table that was read before, and ends in ? if it may be NULL."""
        rows = self.select(table, ", ".join(kinds)).fetchall()
        for kind, column in zip(kinds.values(), zip(*rows)):
            if not all(self._fits(value, kind) for value in set(column)):
                raise self._store.damaged(f"a row of {table} is impossible")
        return rows

    def entities(self, table: str, **kinds: str) -> dict[int, Row]:
        """By id. A row can refer only to earlier ones, so parents form no cycle."""
        entities: dict[int, Row] = {}
        self._counts[table] = 0
        for number, *row in self.select(table, ", ".join(["id", *kinds]), "ORDER BY id"):
            if number != len(entities) + 1 or not all(map(self._fits, row, kinds.values())):
                raise self._store.damaged(f"a row of {table} is missing or impossible")
            entities[number] = tuple(row)
            self._counts[table] = number
        return entities


def unpack_values(store: Store, count: int, data: bytes, contexts: int) -> tuple[list[int], tuple[float, ...]]:
    """The contexts and values of one row of location_values."""
    try:
        if not isinstance(count, int) or not 0 < count <= contexts:
            raise ValueError("its count is impossible")
        layout = struct.Struct(f"<{count}I{count}d")
        stream = zlib.decompressobj()
        numbers = layout.unpack(stream.decompress(data, layout.size + 1))
        ids = list(itertools.accumulate(numbers[:count]))
        if not stream.eof or 0 in numbers[:count] or ids[-1] > contexts:
            raise ValueError("its contexts are impossible")
    except (ValueError, TypeError, struct.error, zlib.error) as error:
        raise store.damaged(f"a row of location_values: {error}") from error
    return ids, numbers[count:]
