# SPDX-License-Identifier: MIT
"""What libipro marks, under ipro run."""

import csv
import io
import json
import signal
import statistics

import pytest
from harness import Profile, seconds

COUNTED = {"main": 1, "main/a": 3, "main/b": 1, "main/b/a": 1000}


@pytest.fixture
def run(ipro, marked):
    return lambda mode, **options: ipro.run(marked("regions.c"), mode, **options)


def timed_by_itself(profile):
    """The least and the most that each visit can have taken."""
    rows = [line.split() for line in profile.process.stdout.splitlines()]
    return [float(row[1]) for row in rows], [float(row[2]) for row in rows]


def lies_between(value, least, most):
    return least * 0.9999 <= value <= most * 1.0001


def test_counts_are_exact_and_rows_come_in_visiting_order(run):
    profile = run("counted")
    assert list(profile.counts().items()) == list(COUNTED.items())
    assert profile.notes() == []
    assert "4 regions, 1,005 visits" in profile.summary


@pytest.mark.parametrize("clocks", [None, "hpet acpi_pm tsc-early"])
def test_times_agree_with_the_programs_own(ipro, run, clocks):
    folder = ipro.folder / "root/sys/devices/system/clocksource/clocksource0"
    folder.mkdir(parents=True)
    (folder / "current_clocksource").write_text("hpet\n")
    (folder / "available_clocksource").write_text(f"{clocks} \n")
    profile = run("timed", env={"IPRO_SYSROOT": str(ipro.folder / "root")} if clocks else {})
    least, most = timed_by_itself(profile)
    outer, sleep = profile.rows("regions")
    for key, combine in {"total": sum, "self": sum, "min": min, "max": max, "mean": statistics.mean}.items():
        assert lies_between(sleep[key], combine(least), combine(most))
    assert sleep["stddev"] == pytest.approx(statistics.stdev(least), abs=sum(most) - sum(least) + 1e-5)
    assert outer["self"] == pytest.approx(outer["total"] - sleep["total"])
    assert outer["self"] >= 0.03
    assert outer["stddev"] is None
    assert not clocks or profile.meta()["region_clock"] == "clock_gettime"


def test_samples_nest_under_the_open_region(run):
    profile = run("sampled")
    regions = profile.regions()
    assert (regions["solve"]["cpu_time"], regions["solve"]["top_function"]) == (seconds(0.5), "factorise")
    assert (regions["solve/first"]["cpu_time"], regions["solve/first"]["top_function"]) == (seconds(0.2), "assemble")
    assert profile.total("assemble") == seconds(0.4)
    assert profile.total("assemble", "--region", "solve") == seconds(0.2)
    assert not [row for row in profile.rows("tree") if "solve" in row["path"]]
    nested = {tuple(row["path"]): row["total"] for row in profile.rows("tree", "--by-region")}
    assert nested["solve", "first", "_start"] == seconds(0.2)
    assert nested["solve", "_start"] == seconds(0.3)
    assert nested["_start",] == seconds(0.2)


def test_metadata_counters_and_work(run):
    profile = run("values", flags=["--meta", "machine=from the user"])
    meta = profile.meta()
    assert (meta["solver"], meta["size"]) == ("a much longer text than the first one", 100000)
    assert meta["machine"] == "from the user"
    outer, copy = profile.rows("regions")
    assert (copy["bytes"], copy["flops"], copy["items"], outer["bytes"]) == (1e7, 5000, None, 1e7)
    assert copy["bytes_per_s"] == pytest.approx(1e7 / copy["total"])
    counters = {row["name"]: row for row in profile.rows("counters")}
    assert (counters["retries"]["value"], counters["retries"]["path"]) == (2.5, ["outer", "copy"])
    assert counters["retries"]["per_s"] == pytest.approx(2.5 / copy["total"])
    assert (counters["outside"]["value"], counters["outside"]["path"]) == (2, None)
    assert "1 value of a counter or metadata could not be kept" in profile.summary


def test_a_loop_shows_that_it_slowed_down(run):
    profile = run("slowing_loop")
    rows, loop = profile.rows("loops"), profile.regions()["steps"]
    assert sum(row["iterations"] for row in rows) == pytest.approx(3020) == loop["iterations"]
    assert [row["start"] for row in rows[1:]] == [row["end"] for row in rows[:-1]]
    assert rows[-1]["end"] - rows[0]["start"] == pytest.approx(loop["total"], abs=0.02)
    assert 10 <= len(rows) <= 20
    assert 500 < max(row["iterations_per_s"] for row in rows) <= 10001
    assert rows[-1]["iterations_per_s"] <= 50.01
    assert len(profile.rows("loops", "--limit", "3")) == 3


def test_time_outside_a_loop_does_not_slow_it_down(run):
    profile = run("resting_loop")
    seconds_inside = sum(row["iterations"] / row["iterations_per_s"] for row in profile.rows("loops"))
    assert 0 < seconds_inside <= profile.regions()["steps"]["total"] * 1.001 < 0.2


def test_a_pause_is_left_out_of_regions_counters_and_samples(run):
    profile = run("paused")
    assert profile.counts() == {"across": 1, "across/begun in the pause": 0, "across/begun in the pause/seen": 2}
    assert profile.regions()["across"]["total"] == pytest.approx(float(profile.process.stdout), abs=0.05)
    assert profile.regions()["across/begun in the pause"]["total"] >= 0.2
    assert (profile.rows("counters"), profile.total("warm_up")) == ([], 0)
    assert (profile.meta("flat")["total"], profile.meta()["paused_cpu_time"]) == (seconds(0.2), seconds(0.3))


def test_figures_read_while_running_are_those_of_the_report(run):
    profile = run("read_back")
    read = float(profile.process.stdout.split()[-1])
    assert profile.regions()["work/sleep"]["total"] == pytest.approx(read, rel=1e-3)


def test_spread_over_threads_and_processes(ipro, marked):
    profile = ipro.run("sh", "-c", "$0 uneven_threads; $0 uneven_threads", marked("regions.c"))
    least, most = timed_by_itself(profile)
    (row,) = profile.rows("regions")
    assert (row["count"], row["threads"], row["processes"]) == (6, 6, 2)
    for key, combine in {"min": min, "mean": statistics.mean, "max": max}.items():
        assert lies_between(row[f"thread_{key}"], combine(least), combine(most))
        assert lies_between(row[f"process_{key}"], *(combine([sum(it[:3]), sum(it[3:])]) for it in (least, most)))


def test_threads_past_those_listed_still_count(run):
    assert run("many_threads").counts() == {"work": 10000}


def test_filters_and_order(run):
    profile = run("counted")
    assert profile.counts("--include", "^a$") == {"main/a": 3, "main/b/a": 1000}
    assert profile.counts("--exclude", "^a$") == {"main": 1, "main/b": 1}
    assert profile.counts("--region", "b") == {"main/b": 1, "main/b/a": 1000}
    without = profile.regions("--exclude", "^a$")["main/b"]
    assert without["self"] == pytest.approx(without["total"])
    totals = [row["total"] for row in profile.rows("regions", "--sort", "total") if len(row["path"]) == 2]
    assert totals == sorted(totals, reverse=True)
    text = profile.ipro.output("report", profile.file, "--view", "regions", "--include", "^a$")
    assert [line.split()[-1] for line in text.splitlines()[3:7]] == ["main", "a", "b", "a"]


@pytest.mark.parametrize("mode", ["forked", "forked_raw"])
def test_a_forked_child_starts_its_own_counts(run, mode):
    profile = run(mode)
    assert profile.counts() == {"outer": 1, "outer/before": 3, "outer/both": 11, "after": 2}
    assert profile.notes() == []
    processes = profile.rows("processes")
    (child,) = [row for row in processes if row["parent"] in {other["pid"] for other in processes}]
    assert profile.counts("--process", str(child["pid"])) == {"outer": 0, "outer/both": 1, "after": 2}


def test_mistakes_are_reported_once_and_measuring_goes_on(run):
    profile = run("mistakes")
    assert profile.counts() == {
        "outer": 100,
        "outer/inner": 100,
        "early": 1,
        "early/guarded": 1,
        "early/next": 1,
        "early/still inside": 1,
        "abandoned": 1,
        "afterwards": 7,
        "unfinished": 1,
    }
    assert profile.notes() == [
        "An end of 'never begun' came with no region open, and was ignored (100 times).",
        "An end of 'misspelt' came inside 'inner' with no such region open, and was ignored (100 times).",
        "'inner' was still open at the end of 'outer', and was closed with it (100 times).",
        "An iteration was marked with no loop open, and was ignored (100 times).",
        "'abandoned' was still open when its thread ended, and was closed then.",
        "'unfinished' was still open when its process ended, and was closed then.",
    ]
    assert profile.summary.count("never begun") == 1
    assert 0.02 <= profile.regions()["unfinished"]["total"] <= profile.meta()["wall_time"]


def test_any_text_is_a_name(run):
    profile = run("names", flags=["--trace"])
    awkward = ["a,b", 'say "hi"', "größe 日本", "=cmd()", "new\nline\x1b[2J", "bad\ufffd", ""]
    alike = ["x" * place + "y" + "x" * (length - place - 1) for length in range(1, 27) for place in range(length)]
    expected = dict.fromkeys(awkward, 1) | {f"reused {i}": 10 for i in range(3)} | dict.fromkeys(alike, 3)
    assert profile.counts() == expected | {"z" * 4096: 2, "sized": 1}
    table = profile.ipro.output("report", profile.file, "--view", "regions", "--format", "csv")
    assert {"a,b", 'say "hi"', "'=cmd()"} <= {row["path"] for row in csv.DictReader(io.StringIO(table))}
    assert "\x1b" not in profile.ipro.output("report", profile.file, "--view", "regions", "--all") + profile.summary
    trace = json.loads(profile.ipro.output("export", profile.file, "--to", "trace"))
    assert set(awkward) <= {event["name"] for event in trace["traceEvents"]}


def test_names_are_told_apart_without_a_trace_too(run):
    assert sorted(set(run("names").counts().values())) == [1, 2, 3, 10]


def test_a_million_names_fold_into_one_visible_row(run):
    profile = run("million_names")
    counts = profile.counts()
    assert (counts["items/[too many regions]"], counts["afterwards"]) == (1000000 - 16384, 1)
    assert len(counts) == 16384 + 3
    assert "limited to 16,384 names" in profile.summary
    assert "[too many regions]" in profile.ipro.output("report", profile.file, "--view", "regions").split("\n\n")[1]


def test_recursion_past_the_depth_limit_folds(run):
    rows = run("deep").rows("regions")
    assert [row["path"][-1] for row in rows] == ["level"] * 1024 + ["[too many regions]", "afterwards"]
    assert rows[-1]["path"] == ["afterwards"]


def test_signal_handlers_may_mark_regions(run):
    profile = run("in_handlers")
    counts = profile.counts()
    assert counts["busy"] + counts.get("busy/busy", 0) == int(profile.process.stdout)
    assert profile.regions()["busy"]["max"] < profile.meta()["wall_time"]
    assert profile.notes() == []


def test_regions_outlive_kill_9(run):
    profile = run("killed", status=-signal.SIGKILL)
    assert profile.counts() == {"finished": 3, "open": 1}
    assert 0.05 <= profile.regions()["open"]["total"] <= profile.meta()["wall_time"]


TEAMS = {
    "main": 1,
    "main/plain": 1,
    "main/plain/member": 3,
    "main/loops": 1,
    "main/loops/dynamic": 30,
    "main/loops/guided": 30,
    "main/loops/runtime": 30,
    "main/loops/section": 2,
    "main/tasks": 1,
    "main/tasks/task": 30,
    "main/nested": 1,
    "main/nested/outer": 2,
    "main/nested/outer/inner": 4,
    "outside": 3,
}
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp_workers_nest_under_the_region_of_their_team(ipro, marked, compiler):
    profile = ipro.run(marked("teams.c", "-fopenmp", compiler=compiler), env=PASSIVE)
    assert (profile.counts(), profile.notes()) == (TEAMS, [])
    assert profile.regions()["main/loops"]["iterations"] == 30
    assert profile.total("in_worker", "--region", "plain") == seconds(0.3)


@pytest.mark.parametrize(("compiler", "linker"), [("gcc", "bfd"), ("gcc", "lld"), ("clang", "bfd")])
def test_openmp_workers_nest_without_the_launcher(ipro, marked, compiler, linker):
    program = marked("teams.c", "-fopenmp", f"-fuse-ld={linker}", "-Wl,--as-needed", compiler=compiler)
    assert ipro.bare(program, env=PASSIVE).returncode == 0
    assert ipro.bare(program, env=PASSIVE | {"IPRO_CONFIG": "out.ipro"}).returncode == 0
    assert Profile(ipro, "out.ipro").counts() == TEAMS


def test_openmp_that_only_a_plugin_can_see(ipro, build, marked):
    plugin = marked("teams.c", "-fopenmp", "-shared", "-fPIC", "-Wl,-z,nodelete")
    assert ipro.run(build("plugin_host.c"), plugin, env=PASSIVE).counts() == TEAMS
