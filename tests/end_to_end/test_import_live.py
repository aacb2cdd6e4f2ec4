# SPDX-License-Identifier: MIT
"""Files that the real tools make here, against those tools' own reports."""

import collections
import json
import re
import shutil

import pytest
from harness import Profile

FUNCTIONS = ["leaf", "odd", "even", "plain", "main"]
LONG = "15000000"


def flat(profile, key, *options):
    sums = collections.Counter()
    for row in profile.rows("flat", *options):
        sums[row["name"]] += row[key]
    return sums


def annotated(ipro, *command):
    """The first event's cost for each function, and the total."""
    text = ipro.bare(*command, check=True).stdout.replace(",", "")
    sums = collections.Counter()
    for cost, name in re.findall(r"(?m)^ *(\d+) .*?  [^ :]+:(.*?)(?: \[.*\])?$", text):
        sums[name] += int(cost)
    return sums, int(re.search(r"(\d+) .*PROGRAM TOTALS", text)[1])


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes"],
        ["--compress-strings=no", "--compress-pos=no"],
    ],
)
def test_callgrind(ipro, build, flags):
    ipro.bare(
        "valgrind", "--tool=callgrind", "--callgrind-out-file=out", "--vgdb=no", *flags, build("graph.c"), check=True
    )
    profile, annotate = Profile(ipro, "out"), ["callgrind_annotate", "--threshold=100", "--auto=no"]
    costs, total = annotated(ipro, *annotate, "out")
    assert profile.meta("flat")["total"] == pytest.approx(total, abs=10)  # its summary has a few more
    assert +flat(profile, "self") == +costs
    inclusive, _ = annotated(ipro, *annotate, "--inclusive=yes", "out")
    assert [flat(profile, "total")[name] for name in FUNCTIONS] == [inclusive[name] for name in FUNCTIONS]
    assert sum(row["self"] for row in profile.rows("tree")) == profile.meta("flat")["total"]
    assert {row["name"]: row["count"] for row in profile.rows("calls")}["plain"] == 10


def test_cachegrind(ipro, build):
    ipro.bare("valgrind", "--tool=cachegrind", "--cachegrind-out-file=out", "--vgdb=no", build("graph.c"), check=True)
    lines = (ipro.folder / "out").read_text().splitlines()
    events, summary = (
        next(line.split()[1:] for line in lines if line.startswith(key)) for key in ("events:", "summary:")
    )
    profile = Profile(ipro, "out")
    assert [profile.report("flat", "--metric", event)["meta"]["total"] for event in events] == list(map(int, summary))
    report = ipro.bare("cg_annotate", "--auto=no", "--show=Ir", "out", check=True).stdout.replace(",", "")
    assert flat(profile, "self")["leaf"] == int(re.search(r"(\d+) \([^\n]*\bleaf\n", report)[1])


def test_massif(ipro, build):
    massif = [
        "valgrind",
        "--tool=massif",
        "--massif-out-file=out",
        "--time-unit=ms",
        "--peak-inaccuracy=0",
        "--vgdb=no",
    ]
    ipro.bare(*massif, build("heap.c"), "peak", check=True)
    profile = Profile(ipro, "out")
    assert "(1,005,010B) (heap allocation functions)" in ipro.bare("ms_print", "out").stdout
    assert profile.meta("heap")["peak_bytes"] == 1005010
    assert (profile.rows("heap")[0]["path"][-1], profile.rows("heap")[0]["peak_bytes"]) == ("take_at_peak", 1000010)
    assert max(row["heap_bytes"] for row in profile.rows("memory-timeline")) == 1005010


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie", "-O0"]], ids=" ".join)
def test_gprof(ipro, build, flags):
    program = build("graph.c", "-pg", "-fno-omit-frame-pointer", *flags)
    ipro.bare(program, LONG, check=True)
    assert "--executable" in ipro("report", "gmon.out").stderr
    assert "is not the executable of" in ipro("report", "gmon.out", "--executable", "/bin/true").stderr
    assert ipro("import", "gmon.out", program, "-o", "out.ipro").returncode == 0
    shutil.copy(program, ipro.folder)
    profile = Profile(ipro, "gmon.out")
    assert profile.rows("flat") == [row | {"module": "graph"} for row in Profile(ipro, "out.ipro").rows("flat")]

    report = ipro.bare("gprof", "-b", "-q", program, check=True).stdout
    entries = re.findall(r"(?m)^\[\d+\] +[\d.]+ +([\d.]+) +([\d.]+) +(\d*) +(\w+) ", report)
    own, totals = flat(profile, "self"), flat(profile, "total")
    assert {name for *_, name in entries} >= set(FUNCTIONS)
    assert own["leaf"] > 0
    for self_time, children, _, name in entries:
        assert (own[name], totals[name] - own[name]) == pytest.approx((float(self_time), float(children)), abs=0.011)
    assert {row["name"]: row["count"] for row in profile.rows("calls")} == {
        "leaf": 50,
        "even": 30,
        "odd": 20,
        "plain": 10,
    }


def test_gperftools(ipro, build):
    program = build("graph.c")
    settings = {"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE": "out", "CPUPROFILE_FREQUENCY": "250"}
    ipro.bare(program, LONG, env=settings, check=True)
    report = ipro.bare("google-pprof", "--text", program, "out", check=True).stdout
    rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +(\d+) +\S+% (\w+)$", report)
    own, totals = (flat(Profile(ipro, "out"), key, "--metric", "samples") for key in ("self", "total"))
    theirs = {name: (int(self_count), int(total)) for self_count, total, name in rows if name in FUNCTIONS}
    assert "leaf" in theirs
    assert theirs == {name: (own[name], totals[name]) for name in theirs}


@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_perf(ipro, build, stacks):
    program = build("graph.c", "-fno-omit-frame-pointer")
    record = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-F", "999", "-o", "perf.data", *stacks]
    if not shutil.which("perf") or ipro.bare(*record, program, "5000000").returncode != 0:
        pytest.skip("perf is missing, or may not record here")
    report = ipro.bare(
        "perf", "report", "--stdio", "--no-children", "-i", "perf.data", "-g", "none", "-F", "sample,sym", check=True
    ).stdout
    theirs = {
        name: int(count) for count, name in re.findall(r"(?m)^ *(\d+) +\[\.\] (\w+)", report) if name in FUNCTIONS
    }
    (ipro.folder / "text").write_text(ipro.bare("perf", "script", "-i", "perf.data", check=True).stdout)
    for file in ("perf.data", "text"):
        own = flat(Profile(ipro, file), "self", "--metric", "samples")
        assert "leaf" in theirs
        assert theirs == {name: own[name] for name in theirs}
    assert "install it" in ipro("report", "perf.data", env={"PATH": "/nowhere"}).stderr
    (ipro.folder / "cut").write_bytes((ipro.folder / "perf.data").read_bytes()[:1000])
    assert "ends within its samples" in ipro("report", "cut").stderr


def test_a_tracepoint_keeps_its_stacks(ipro):
    record = ["perf", "record", "--no-buildid-cache", "-e", "sched:sched_switch", "-g", "-o", "perf.data"]
    if not shutil.which("perf") or ipro.bare(*record, "sleep", "0.01").returncode != 0:
        pytest.skip("perf is missing, or may not record tracepoints here")
    assert max(len(row["path"]) for row in Profile(ipro, "perf.data").rows("tree")) > 1


def test_google_benchmark(ipro, build):
    ipro.bare(build("google_benchmark.cpp", "-lbenchmark"), "--benchmark_out=out", check=True)
    entries = json.loads((ipro.folder / "out").read_text())["benchmarks"]
    means = {it["run_name"]: it["real_time"] / 1e6 for it in entries if it.get("aggregate_name") == "mean"}
    assert {row["path"][0]: row["real_time"] for row in Profile(ipro, "out").rows("metrics")} == pytest.approx(means)
