# SPDX-License-Identifier: MIT
"""What recording the heap costs, beside heaptrack and Massif."""

from __future__ import annotations

import re
from collections.abc import Iterator

from profilers import BARE, IPRO, OUTPUT, Profiler, built, is_usable, output_of, remove_profiles, run

EXACT = Profiler("`--heap`", (IPRO, "run", "--heap", "-o", str(OUTPUT), "--"))
SAMPLED = Profiler("`--heap=sampled`", (IPRO, "run", "--heap=sampled", "-o", str(OUTPUT), "--"))
HEAPTRACK = Profiler("heaptrack", ("heaptrack", "-o", str(OUTPUT)))
MASSIF = Profiler("Massif", ("valgrind", "--tool=massif", "--depth=200", f"--massif-out-file={OUTPUT}"))
COMPARED = [EXACT, SAMPLED, HEAPTRACK, MASSIF]
MISSING = "not installed"


def nanoseconds(profiler: Profiler, command: list[str]) -> float:
    remove_profiles()
    return float(re.findall(r"ns: (\S+)", output_of(*profiler.launcher, *command))[0])


def allocations() -> Iterator[list[str]]:
    """The least of several runs in turn. Massif, which takes seconds, runs once."""
    yield ["Added to a `free` and `malloc`", *(it.name for it in COMPARED), "`--heap` over heaptrack"]
    cases = [(depth, threads, "same") for threads in (1, 2) for depth in (8, 16, 64)] + [(16, 1, "varied")]
    for depth, threads, stacks in cases:
        command = [built("allocations"), str(depth), str(threads), stacks]
        least: dict[Profiler, float] = {}
        for turn in range(7):
            for it in filter(is_usable, [BARE, *(COMPARED[:-1] if turn else COMPARED)]):
                least[it] = min(least.get(it, float("inf")), nanoseconds(it, command))
        added = {it: least[it] - least[BARE] for it in least}
        yield [
            f"{depth} frames, {threads} thread{'s' * (threads > 1)}{', 16 stacks in turn' * (stacks == 'varied')}",
            *(f"{added[it]:,.{0 if added[it] > 20 else 1}f} ns" if it in added else MISSING for it in COMPARED),
            f"{added[EXACT] / added[HEAPTRACK]:.2f}" if HEAPTRACK in added else MISSING,
        ]


def blocks() -> Iterator[list[str]]:
    yield ["Live blocks", "Added to peak resident memory, for each", "File"]
    for count in (2_000_000, 20_000_000):
        command = [built("allocations"), str(count)]
        bare, ours = run(BARE, command), run(EXACT, command)
        yield [
            f"{count:,}",
            f"{(ours.peak_bytes - bare.peak_bytes) / count:.1f} B",
            f"{remove_profiles() / 1000:.0f} kB",
        ]
