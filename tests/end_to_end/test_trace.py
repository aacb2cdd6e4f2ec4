# SPDX-License-Identifier: MIT
"""--trace, and its export as Chrome trace JSON."""

import collections
import json
import signal

import pytest


def events_of(profile, *options):
    trace = json.loads(profile.ipro.output("export", profile.file, "--to", "trace", *options))
    return [event for event in trace["traceEvents"] if event["ph"] == "X"], trace


def paths_by_nesting(events):
    """As a viewer finds them: from the times alone, in whole nanoseconds."""
    paths, open_on = collections.Counter(), collections.defaultdict(list)
    for event in events:
        start, stack = round(event["ts"] * 1000), open_on[event["pid"], event["tid"]]
        end = start + round(event["dur"] * 1000)
        while stack and end > stack[-1][1]:
            assert stack.pop()[1] <= start
        stack.append((event["name"], end))
        paths["/".join(name for name, _ in stack)] += 1
    return paths


@pytest.mark.parametrize("mode", ["counted", "timed", "uneven_threads", "mistakes"])
def test_a_trace_holds_every_visit_with_its_time(ipro, marked, mode):
    profile = ipro.run(marked("regions.c"), mode, flags=["--trace"])
    events, trace = events_of(profile)
    assert paths_by_nesting(events) == profile.counts()
    whole = sum(row["total"] for row in profile.rows("regions"))
    assert sum(event["dur"] for event in events) / 1e6 == pytest.approx(whole, abs=1e-5)
    assert all(0 < event["ts"] <= event["ts"] + event["dur"] < profile.meta()["wall_time"] * 1e6 for event in events)
    named = {(event["pid"], event["tid"]) for event in trace["traceEvents"] if event["name"] == "thread_name"}
    assert named == {(event["pid"], event["tid"]) for event in events}


def test_processes_share_one_clock(ipro, marked):
    events, _ = events_of(ipro.run(marked("regions.c"), "forked", flags=["--trace"]))
    (outer,) = [event for event in events if event["name"] == "outer"]
    of_child = [event for event in events if event["pid"] != outer["pid"]]
    assert [event["name"] for event in of_child] == ["both", "after", "after"]
    assert all(outer["ts"] < event["ts"] < outer["ts"] + outer["dur"] for event in of_child)


def test_a_full_trace_says_so_and_the_counts_stay_exact(ipro, marked):
    profile = ipro.run(marked("regions.c"), "many_visits", flags=["--trace-limit", "1234"])
    events, trace = events_of(profile)
    assert paths_by_nesting(events) == {"all": 1, "all/visit": 1233}
    assert profile.counts() == {"all": 1, "all/visit": 100000}
    assert profile.meta()["untraced_visits"] == 100001 - 1234
    assert "98,767 later ones were dropped" in profile.summary
    assert "were dropped" in trace["otherData"]["notes"][0]


def test_a_trace_outlives_kill_9(ipro, marked):
    events, _ = events_of(ipro.run(marked("regions.c"), "killed", flags=["--trace"], status=-signal.SIGKILL))
    assert paths_by_nesting(events) == {"finished": 3, "open": 1}
    assert events[-1]["dur"] >= 50000


def test_a_trace_can_be_filtered(ipro, marked):
    events, _ = events_of(ipro.run(marked("regions.c"), "counted", flags=["--trace"]), "--region", "^b$")
    assert paths_by_nesting(events) == {"b": 1, "b/a": 1000}


def test_without_a_trace_it_says_how_to_get_one(ipro):
    process = ipro("export", ipro.run("true").file, "--to", "trace", "-o", "trace.json")
    assert (process.returncode, (ipro.folder / "trace.json").exists()) == (1, False)
    assert "ipro run --trace" in process.stderr
    assert "marked no region" in ipro.run("true", flags=["--trace"]).summary
