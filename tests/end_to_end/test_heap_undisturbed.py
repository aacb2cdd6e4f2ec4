# SPDX-License-Identifier: MIT
"""Under --heap a program does what it does without, and one that loses nothing is not said to."""

import pytest
from test_heap import taken, with_heap


@pytest.mark.parametrize(
    "use", ["exit_while_locked", "exit_while_a_thread_ends", "cancel_threads", "coroutines", "vast_mapping"]
)
def test_an_unruly_program_is_scanned_and_passes_the_gate(ipro, build, use):
    profile = ipro.run(build("heap_unruly.c"), use, flags=["--fail-on-leak"])
    assert "would not stop" not in profile.summary
    assert "No leaks" in profile.summary


def test_many_mappings(ipro, build):
    profile = with_heap(ipro, build("heap_unruly.c"), "many_mappings")
    assert [(row["mappings"], row["peak_bytes"]) for row in profile.rows("mappings")] == [(100000, 100000 << 16)]
    assert profile.meta("leaks")["reachable_bytes"] == 1


@pytest.mark.parametrize("mode", ["exact", "sampled"])
def test_a_plugin_keeps_its_operators_and_can_be_unloaded(ipro, build, mode):
    plugin = {"PLUGIN": str(build("heap_plugin.cpp", "-shared", "-fPIC", "-fno-inline"))}
    profile = with_heap(ipro, "timeout", "20", build("heap_unruly.c"), "load_plugin", mode=mode, env=plugin)
    assert profile.process.stdout == "2 calls\nclosed\n"
    assert mode == "sampled" or 777 in [row["max_size"] for row in profile.rows("heap")]


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_an_allocator_in_the_executable_is_left_alone_and_not_taken_for_none(ipro, build, style):
    program = build("heap_unruly.c", "-DOWN_ALLOCATOR", "-fno-builtin", f"-Wl,--hash-style={style}")
    profile = ipro.run(program, "grow_array", flags=["--fail-on-leak"], status=1)
    meta = profile.meta("heap")
    assert (meta["peak_bytes"], meta["allocations"], meta["leaked_bytes"]) == (None, None, None)
    assert "malloc of its own" in meta["not_measured"]["peak_bytes"]
    assert [row["heap_bytes"] for row in profile.rows("memory")] == [None]


def test_a_jump_out_of_the_allocator_is_reported(ipro, build):
    profile = with_heap(ipro, build("heap_unruly.c"), "jump_out_of_free")
    assert "A signal handler left a call of the allocator" in profile.summary
    assert profile.meta("heap")["leaked_bytes"] is None


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_built_with_a_sanitizer(ipro, build, sanitizer):
    command = ["setarch", "-R", build("heap.c", f"-fsanitize={sanitizer}"), "peak"]
    if ipro.bare(*command).returncode != 0:
        pytest.skip(f"the {sanitizer} sanitizer does not run on this machine")
    assert taken(with_heap(ipro, *command), "take_at_peak") == 1000010
