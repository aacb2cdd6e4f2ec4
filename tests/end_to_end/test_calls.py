# SPDX-License-Identifier: MIT
"""--calls, against known counts and against gprof."""

import re

import pytest
from harness import only_x86_64, seconds

INSTRUMENTED = "-finstrument-functions"
FRAME_POINTERS = "-fno-omit-frame-pointer"
BUILDS = [
    pytest.param([INSTRUMENTED], "gcc", id="instrumented"),
    pytest.param([INSTRUMENTED], "clang", id="instrumented-clang"),
    pytest.param(["-pg", FRAME_POINTERS], "gcc", id="pg"),
    pytest.param(["-pg", FRAME_POINTERS], "clang", id="pg-clang"),
    pytest.param(["-pg", FRAME_POINTERS, "-mfentry"], "gcc", id="fentry", marks=only_x86_64),
    pytest.param(["-pg", FRAME_POINTERS, INSTRUMENTED], "gcc", id="both"),
]
MIXED = {
    ("main", "mixed"): 1,
    ("mixed", "repeat"): 1,
    ("repeat", "leaf"): 1000,
    ("mixed", "fibonacci"): 1,
    ("fibonacci", "fibonacci"): 242784,
    ("mixed", "ping"): 1,
    ("ping", "leaf"): 51,
    ("ping", "pong"): 50,
    ("pong", "ping"): 50,
    ("mixed", "weigh"): 2,
}


@pytest.fixture
def count(ipro, build):
    def run(mode, flags=(INSTRUMENTED,), compiler=None, source="calls.c", **options):
        return ipro.run(build(source, *flags, compiler=compiler), mode, flags=["--calls"], **options)

    return run


def arcs_of(profile):
    return {(row["caller"], row["callee"]): row["count"] for row in profile.rows("arcs") if row["callee"] != "main"}


def functions_of(profile):
    return {row["name"]: row for row in profile.rows("calls")}


@pytest.mark.parametrize(("flags", "compiler"), BUILDS)
def test_counts_and_arcs_are_exact(ipro, count, flags, compiler):
    profile = count("mixed", flags, compiler)
    assert arcs_of(profile) == MIXED
    assert [functions_of(profile)[name]["count"] for name in ["main", "leaf", "fibonacci"]] == [1, 1051, 242785]
    assert not (ipro.folder / "gmon.out").exists()


def test_counts_equal_gprofs(ipro, build, count):
    program = build("calls.c", "-pg", FRAME_POINTERS)
    ipro.run(program, "mixed")  # without --calls, gprof's own file is written
    graph = ipro.bare("gprof", "--brief", "--graph", program, "gmon.out").stdout
    theirs = {}
    for entry in graph.split("Index by function name")[0].split("-----\n"):
        callee = re.search(r"^\[\d+\].*?\s([a-z_]+)(?: <cycle \d+>)? \[\d+\]$", entry, re.MULTILINE)
        callers = entry[: callee.start()] if callee else ""
        for calls, caller in re.findall(r"(\d+)(?:/\d+)? +([a-z_]+)(?: <cycle \d+>)? \[\d+\]$", callers, re.MULTILINE):
            theirs[caller, callee[1]] = int(calls)
    assert len(theirs) == len(MIXED)
    assert arcs_of(count("mixed", ["-pg", FRAME_POINTERS])) == arcs_of(count("mixed")) == theirs


def test_times_are_exact_and_recursion_counts_once(count):
    profile = count("timed")
    own, inner = map(float, profile.process.stdout.split())
    functions = functions_of(profile)
    assert {row["timing"] for row in functions.values()} == {"exact"}
    for name, key, truth in [("descend", "self", inner), ("descend", "total", inner), ("timed", "self", own)]:
        assert truth * 0.9999 <= functions[name][key] <= truth + 0.03
    assert functions["main"]["total"] == pytest.approx(sum(row["self"] for row in functions.values()))


def test_calls_that_never_return_end_with_their_process(count):
    functions = functions_of(count("unfinished", status=-9))
    assert {row["timing"] for row in functions.values()} == {"exact"}
    assert (functions["unfinished"]["self"] >= 0.05, functions["descend"]["total"] >= 0.04) == (True, True)
    assert functions["main"]["total"] == pytest.approx(sum(row["self"] for row in functions.values()))


@pytest.mark.parametrize("flags", [[INSTRUMENTED], ["-pg", FRAME_POINTERS]])
def test_a_resolver_runs_before_the_hooks_are_ready(count, flags):
    assert arcs_of(count("resolved", [*flags, "-Wl,-z,now"]))["resolved", "leaf"] == 1


def test_with_pg_times_come_from_samples(count):
    functions = functions_of(count("tiny_and_heavy", ["-pg", FRAME_POINTERS]))
    assert (functions["heavy"]["total"], functions["heavy"]["timing"]) == (seconds(0.3), "sampled")
    assert functions_of(count("timed", ["-pg", FRAME_POINTERS]))["descend"]["count"] == 3


def test_a_tiny_function_is_throttled_and_still_counted(count):
    profile = count("tiny_and_heavy")
    timings = {name: (row["count"], row["timing"]) for name, row in functions_of(profile).items()}
    assert (timings["leaf"], timings["repeat"], timings["heavy"]) == (
        (3000000, "throttled"),
        (1, "exact"),
        (1, "exact"),
    )
    assert "still counted, but no longer timed" in profile.summary


@pytest.mark.parametrize(("flags", "compiler"), BUILDS[::2])
def test_threads_and_forked_children(count, flags, compiler):
    profile = count("family", flags, compiler)
    calls = {name: row["count"] for name, row in functions_of(profile).items()}
    assert calls == {"main": 1, "family": 1, "on_thread": 4, "repeat": 7, "leaf": 800435}
    assert arcs_of(profile)["family", "repeat"] == 3


@pytest.mark.parametrize("flags", [[INSTRUMENTED], ["-pg", FRAME_POINTERS]])
def test_libraries_that_replace_each_other(build, count, flags):
    libraries = {
        name: build("calls.c", *flags, f"-DLIBRARY={name.lower()}", "-shared", "-fPIC") for name in ["FIRST", "SECOND"]
    }
    arcs = arcs_of(count("plugins", flags, env={name: str(path) for name, path in libraries.items()}))
    assert (arcs["in_library", "first"], arcs["in_library", "second"]) == (1 + 3, 2 + 4)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("fortified", ["-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"])
def test_across_longjmp(count, compiler, fortified):
    profile = count("jumps", [INSTRUMENTED, fortified], compiler)
    assert arcs_of(profile) == {
        ("main", "jumps"): 1,
        ("jumps", "inlined_start"): 1000,
        ("inlined_start", "dive"): 1000,
        ("dive", "dive"): 3000,
        ("dive", "jump"): 1000,
        ("jumps", "landed"): 1000,
    }
    functions = functions_of(profile)
    assert {row["timing"] for row in functions.values()} == {"exact"}
    assert functions["jumps"]["self"] >= 0.05


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_across_exceptions(count, compiler):
    profile = count("exceptions", compiler=compiler, source="calls.cpp")
    assert arcs_of(profile) == {
        ("main", "exceptions()"): 1,
        ("exceptions()", "middle()"): 100,
        ("middle()", "thrower(int)"): 100,
        ("thrower(int)", "thrower(int)"): 300,
        ("middle()", "Cleaner::~Cleaner()"): 100,
        ("exceptions()", "handled()"): 100,
    }
    assert {row["timing"] for row in profile.rows("calls")} == {"exact"}


def test_the_proposed_filter_removes_what_score_says(ipro, count):
    profile = count("tiny", source="calls.cpp")
    score = profile.report("score")
    advice = {row["name"]: row["advice"] for row in score["rows"]}
    filtered = {name for name in advice if advice[name] == "filter"}
    assert len(filtered) == 3
    assert (advice["grid::step(int)"], advice["grid::step_all(int)"]) == ("mark", "keep")
    assert 0 < score["meta"]["saved_by_filter"] < score["meta"]["overhead"] < profile.meta()["wall_time"]
    ipro.output("export", profile.file, "--to", "filter", "-o", "calls.filter")
    again = count("tiny", [INSTRUMENTED, f"@{ipro.folder}/calls.filter"], source="calls.cpp")
    assert set(functions_of(again)) == set(advice) - filtered


def test_a_plain_binary_is_told_which_flag_to_add(ipro, count):
    profile = count("mixed", [])
    assert "-finstrument-functions for exact counts and times, or with -pg" in profile.summary
    assert (profile.rows("calls"), profile.meta("calls")["calls"]) == ([], None)
    assert ipro("export", profile.file, "--to", "filter").returncode == 1
