# SPDX-License-Identifier: MIT
"""Leaks against Memcheck, suppressions, the gate, and ipro run --memcheck."""

import collections
import re

import pytest
from test_heap import ALLOCATORS, preloading, with_heap

CLASSES = {"definitely lost": "definitely_lost", "indirectly lost": "indirectly_lost"}


def memchecks_losses(ipro, *command):
    log = ipro.bare("valgrind", "--leak-check=full", "--vgdb=no", *command, check=True).stderr.replace(",", "")
    found = {name: re.search(rf"{words}: (\d+) bytes in (\d+) blocks", log) for words, name in CLASSES.items()}
    return {
        f"{name}_{unit}": int(match[i]) for name, match in found.items() for i, unit in [(1, "bytes"), (2, "blocks")]
    }


@pytest.mark.parametrize("command", [["heap.c", "leaks"], ["heap.cpp", "lose"]], ids=" ".join)
def test_losses_are_memchecks(ipro, build, command):
    command = [build(command[0], "-DNO_FAILURE"), command[1]]
    expected = memchecks_losses(ipro, *command)
    meta = with_heap(ipro, *command).meta("leaks")
    assert {key: meta[key] for key in expected} == expected
    assert meta["leaked_bytes"] == expected["definitely_lost_bytes"] + expected["indirectly_lost_bytes"] > 0


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_each_loss_has_its_path_and_every_root_is_scanned(ipro, build, allocator):
    profile = with_heap(ipro, build("heap.c"), "leaks", env=preloading(allocator))
    rows = {"/".join(row["path"][-2:]): row for row in profile.rows("leaks")}
    lost = {path: (row["definitely_lost_bytes"], row["indirectly_lost_bytes"]) for path, row in rows.items()}
    assert {path: pair for path, pair in lost.items() if any(pair)} == {
        "lose_list/make_list": (48, 432),
        "lose_ring/make_list": (48, 96),
        "lose_block/take_early": (1234, 0),
    }
    assert rows["hold_forever/take_in_thread"]["reachable_bytes"] == 2111
    assert rows["hold_in_every_way/take_late"]["reachable_bytes"] == 430000
    assert rows["hold_in_every_way/make_list"]["reachable_bytes"] == 240
    assert rows["hold_in_every_way/take_at_peak"]["possibly_lost_bytes"] == 777
    assert profile.meta("heap")["leaked_bytes"] == 1858
    assert "Leaks: 1.33 kB definitely lost, 528 B indirectly lost" in profile.summary


@pytest.mark.parametrize(
    ("source", "flags"), [("heap.cpp", []), ("names.cpp", []), ("names.f90", []), ("heap.c", ["-fopenmp"])]
)
def test_a_clean_program_passes_the_gate(ipro, build, source, flags):
    arguments = ["parallel"] if source == "heap.c" else []
    profile = ipro.run(build(source, *flags), *arguments, flags=["--fail-on-leak"])
    assert (profile.meta("leaks")["leaked_bytes"], profile.meta("leaks")["possibly_lost_bytes"]) == (0, 0)
    assert "No leaks" in profile.summary


def test_the_gate(ipro, build):
    profile = ipro.run(build("heap.c"), "leaks", flags=["--fail-on-leak"], status=3)
    assert "1.86 kB lost in 14 blocks" in profile.summary
    assert ipro("report", "out.ipro", "--view", "leaks", "--fail-on-leak").returncode == 3
    ipro.run("sh", "-c", f"{build('heap.c')} leaks; exit 7", flags=["--fail-on-leak"], status=7)

    ipro.run(build("heap.c"), "leaks")
    unknown = ipro("report", "out.ipro", "--fail-on-leak")
    assert (unknown.returncode, "cannot tell" in unknown.stderr) == (1, True)
    assert ipro("run", "--heap=sampled", "--fail-on-leak", "true").returncode == 2


def test_suppressions(ipro, build):
    ipro.run(build("heap.c"), "leaks", flags=["--fail-on-leak", "--suppress", "^lose_*"])
    profile = with_heap(ipro, build("heap.c"), "leaks")
    lefts = {"lose_block": 624, "^make_list$": 1234, "^make_lis$": 1858, "heap.c": 0, f"^{build('heap.c')}$": 0}
    for pattern, left in lefts.items():
        meta = profile.report("leaks", "--suppress", pattern)["meta"]
        assert (meta["leaked_bytes"], meta["suppressed_bytes"]) == (left, 1858 - left)

    text = "# known\n\nleak:lose_block\n  lose_ring  \n"
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.strip().encode("utf-16")):
        (ipro.folder / "known").write_bytes(data)
        assert profile.report("leaks", "--suppressions", "known")["meta"]["leaked_bytes"] == 480
    for data, cause in [(b"{\n x\n Memcheck:Leak\n}\n", "Valgrind's format"), (b"\x7fELF\0\0", "no text")]:
        (ipro.folder / "known").write_bytes(data)
        refused = ipro("run", "--suppressions", "known", "touch", "ran")
        assert (refused.returncode, cause in refused.stderr) == (1, True)
    assert not (ipro.folder / "ran").exists()


def test_memcheck_reports_invalid_accesses_of_children_too(ipro, build):
    profile = ipro.run(build("heap.c"), "invalid", flags=["--memcheck"])
    rows = profile.rows("errors")
    counts = collections.Counter()
    for row in rows:
        counts[(row["kind"], *row["path"][-2:])] += row["count"]
    assert counts == {
        ("Invalid write of size 1", "invalid", "write_past_end"): 30,
        ("Invalid read of size 8", "main", "read_after_free"): 1,
    }
    assert "0 bytes after a block of size 40 alloc'd by take_early (heap.c:" in rows[0]["detail"]
    assert profile.meta("leaks")["leaked_bytes"] == 1234
    assert "Memcheck: 31 errors at" in profile.summary


def test_memcheck_without_valgrind(ipro, build):
    process = ipro("run", "--memcheck", build("heap.c"), "peak", env={"PATH": "/nowhere"})
    assert (process.returncode, "apt install valgrind" in process.stderr) == (1, True)
    assert not list(ipro.spools.iterdir())
