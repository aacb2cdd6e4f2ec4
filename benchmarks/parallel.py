# SPDX-License-Identifier: MIT
"""What ipro adds to an MPI call and to a parallel region."""

from __future__ import annotations

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from marks import ROUNDS, RUN
from profilers import built, output_of


def added(program: str, tool: list[str]) -> tuple[float, float, float]:
    """The medians of the floor, the bare time, and what the tool adds to the bare run beside it."""
    rounds = [
        [float(word) for launch in [[], tool] for word in output_of(*launch, program).split()] for _ in range(ROUNDS)
    ]
    floor, bare, more = (statistics.median(its) for its in zip(*((it[0], it[1], it[3] - it[1]) for it in rounds)))
    return floor, bare, more


def mpi() -> Iterator[list[str]]:
    """DLB_DIR may name an installation of DLB for Open MPI."""
    yield ["`MPI_Allreduce` on `MPI_COMM_SELF`", "Bare", "Added", "Times the floor"]
    cases = {"Open MPI, ipro": ("openmpi", RUN), "MPICH, ipro": ("mpich", RUN)}
    if prefix := os.environ.get("DLB_DIR"):
        library = next(Path(prefix).glob("lib*/libdlb_mpi.so"))
        cases["Open MPI, TALP"] = ("openmpi", ["env", f"LD_PRELOAD={library}", "DLB_ARGS=--talp"])
    for name, (kind, tool) in cases.items():
        floor, bare, more = added(built("mpi_call", compiler=f"mpicc.{kind}"), tool)
        yield [name, f"{bare:.0f} ns", f"{more:.0f} ns", f"{more / floor:.2f}"]


def teams() -> Iterator[list[str]]:
    yield ["An empty parallel region of two threads", "Bare", "Added", "For each thread"]
    for name, compiler in {"GCC and libgomp": "gcc", "Clang and libomp": "clang"}.items():
        _, bare, more = added(built("teams", "-fopenmp", compiler=compiler), RUN)
        yield [name, f"{bare:.0f} ns", f"{more:.0f} ns", f"{more / 2:.0f} ns"]
