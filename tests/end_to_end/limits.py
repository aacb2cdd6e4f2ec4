# SPDX-License-Identifier: MIT
"""What the tests of stream, kernels and roofline share."""

import contextlib
import os
import platform
import shutil
import sqlite3

import pytest
from harness import ROOT, Ipro
from machines import KIB, MIB, Cache, Machine
from runs import answer

CPUS = sorted(os.sched_getaffinity(0))
first_two_cpus = pytest.mark.skipif(CPUS[:2] != [0, 1], reason="the pretended machine's CPUs must be real ones")
NARROWEST = "sse2" if platform.machine() == "x86_64" else "neon"
# The tests share their cores, and a thread that spins would wait for a whole time slice.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
ROOFS = {"compute": 40e9, "L1": 200e9, "L2": 100e9, "L3": 50e9, "memory": 20e9}


def small_machine(ipro, **shape):
    """Its caches are so small that STREAM's rule asks for no more than a million elements."""
    caches = (Cache(1, "Data", 32 * KIB, 8, 1), Cache(2, "Unified", 256 * KIB, 8, 1), Cache(3, "Unified", MIB, 16, 2))
    return Machine(ipro.folder / "machine", **({"caches": caches} | shape))


def set_roofs(path, roofs=ROOFS, threads=4096):
    """Round limits of one thread in place of the measured ones. All threads together have four times as much."""
    numbers = {"roof.threads": threads, "roof.cpus": threads}
    for name, rate in roofs.items():
        key = f"roof.{name}.{'flops' if name == 'compute' else 'bytes'}_per_s"
        numbers |= {f"{key}.one_thread": rate, key: 4 * rate}
    for name, size in {"L1": 32 * KIB, "L2": MIB, "L3": 16 * MIB}.items():
        numbers |= {f"roof.{name}.bytes.one_thread": size, f"roof.{name}.bytes": size * (1 if name == "L3" else 64)}
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        rows = database.execute("SELECT key, text, number FROM metadata WHERE key NOT LIKE 'roof.%'").fetchall()
        rows += [(key, None, number) for key, number in numbers.items()]
        database.execute("DELETE FROM metadata")
        database.executemany("INSERT INTO metadata VALUES (?, ?, ?, ?)", [(i, *row) for i, row in enumerate(rows, 1)])


@pytest.fixture(scope="module")
def measured(installation, tmp_path_factory):
    """An ipro whose home has this machine's limits, so that no test waits for them again."""
    ipro = Ipro(installation / "bin/ipro", tmp_path_factory.mktemp("limits"))
    ipro.environment |= PASSIVE
    ipro.roofs = answer(ipro, "roofline", "--roofs")
    return ipro


@pytest.fixture
def knowing(ipro, measured):
    shutil.copytree(measured.folder / ".cache", ipro.folder / ".cache")
    ipro.environment |= PASSIVE
    return ipro


@pytest.fixture
def wrong(ipro, installation, build):
    """Makes the `ipro` of a test one whose narrowest Triads stop one element short."""
    (real,) = installation.glob(f"lib*/**/libipro-loops-{NARROWEST}.so")
    module = ipro.folder / "copy" / real.relative_to(installation)
    shutil.copytree(real.parent, module.parent)
    shutil.copytree(installation / "bin", ipro.folder / "copy/bin")
    shutil.copy(build("wrong_loops.c", "-shared", "-fPIC", f"-I{ROOT}/src", f'-DREAL_MODULE="{real}"'), module)
    ipro.program = ipro.folder / "copy/bin/ipro"
    return ipro
