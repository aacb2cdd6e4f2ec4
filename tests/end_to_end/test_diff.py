# SPDX-License-Identifier: MIT
"""ipro diff against SciPy, and its gate in seeded simulations."""

import json
import math
import random
import shutil
import statistics

import pytest
import scipy.stats
from runs import MEAN_TIME, OWN_TIME, answer, by_path, refusal, write_cali

USUAL = {"main": 1, "main/solve": 60, "main/solve/dot": 20, "main/output": 18, "main/output/dot": 1}
GATE = ["--fail-above", "5%"]


def write_side(ipro, side, costs, generator, repeats=5, noise=0.02, shared_noise=0.0, metric=OWN_TIME):
    shutil.rmtree(ipro.folder / side, ignore_errors=True)
    runs = []
    for number in range(repeats):
        pace = generator.gauss(1, shared_noise)
        runs.append({path: cost * pace * generator.gauss(1, noise) for path, cost in costs.items()})
        write_cali(ipro.folder / side / f"{number}.cali", runs[-1], (metric,), number=number)
    return runs


def compare(ipro, before, after, *options, status=0, **how):
    generator = random.Random(1)
    write_side(ipro, "a", before, generator, **how)
    write_side(ipro, "b", after, generator, **how)
    return answer(ipro, "diff", "a", "b", *options, status=status)


@pytest.mark.parametrize(("before", "after"), [(5, 5), (2, 2), (3, 9), (40, 40)])
def test_the_interval_of_the_whole_is_students_or_welchs(ipro, before, after):
    generator = random.Random(before)
    first = [sum(run.values()) for run in write_side(ipro, "a", USUAL, generator, before)]
    second = [sum(run.values()) for run in write_side(ipro, "b", USUAL, generator, after, noise=0.05)]
    meta = answer(ipro, "diff", "a", "b")["meta"]
    truth = scipy.stats.ttest_ind(second, first, equal_var=before == after).confidence_interval(0.99)
    assert (meta["low"], meta["high"]) == pytest.approx(truth, rel=1e-6)
    assert (meta["before"], meta["after"]) == pytest.approx([statistics.mean(first), statistics.mean(second)])


SHAPES = {"few paths": USUAL, "many paths": {f"main/f{i}": 1 / (i + 1) for i in range(60)}}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("noise", [{"noise": 0.02}, {"noise": 0.002, "shared_noise": 0.02}], ids=["own", "shared"])
def test_few_false_alarms_and_few_misses(ipro, shape, noise):
    generator, usual, trials = random.Random(7), SHAPES[shape], 60
    hottest = max(usual, key=usual.get)
    false_alarms = caught = caught_in_one = 0
    for _ in range(trials):
        sides = {"a": usual, "same": usual, "slow": {path: cost * 1.1 for path, cost in usual.items()}}
        for side, costs in (sides | {"one": usual | {hottest: usual[hottest] * 1.1}}).items():
            write_side(ipro, side, costs, generator, **noise)
        same = json.loads(ipro("diff", "a", "same", "--format=json").stdout)
        false_alarms += (
            any(row["significant"] for row in same["rows"]) or same["meta"]["low"] * same["meta"]["high"] > 0
        )
        caught += ipro("diff", "a", "slow", *GATE).returncode == 3
        caught_in_one += ipro("diff", "a", "one", *GATE).returncode == 3
    assert false_alarms <= trials / 20
    assert min(caught, caught_in_one) >= trials * 0.9


def test_changes_by_function_and_by_path(ipro):
    after = {path: cost for path, cost in USUAL.items() if "output" not in path} | {
        "main/write": 9,
        "main/solve/dot": 30,
    }
    functions = by_path(compare(ipro, USUAL, after, noise=0.001))
    assert list(functions)[0] == "output"
    assert {name: row["status"] for name, row in functions.items()} == {
        "main": "same",
        "solve": "same",
        "dot": "worse",
        "output": "vanished",
        "write": "new",
    }
    assert (functions["dot"]["change"], functions["write"]["relative_change"]) == (pytest.approx(9, abs=0.1), None)
    assert by_path(answer(ipro, "diff", "a", "b", "--total"))["solve"]["change"] == pytest.approx(10, abs=0.3)
    for by in ["path", "region"]:
        paths = by_path(answer(ipro, "diff", "a", "b", "--by", by))
        assert [paths[it]["status"] for it in ["main", "main/solve", "main/output/dot"]] == [
            "same",
            "worse",
            "vanished",
        ]


@pytest.mark.parametrize(
    ("changes", "options", "status"),
    [
        ({"main/solve": 70}, GATE, 3),
        ({"main/solve": 70}, [], 0),
        ({"main/solve": 70}, ["--fail-above", "20"], 0),
        ({"main/solve": 40}, GATE, 0),
        ({"main/solve": 62}, GATE, 0),
        ({"main/output": 21}, GATE, 3),
        ({"main/output": 21}, [*GATE, "--gate", "whole"], 0),
        ({"main/output": 21}, [*GATE, "--by", "path"], 3),
        ({"main/output": 28, "main/solve": 50}, GATE, 0),
        ({"main/output": 28, "main/solve": 50}, [*GATE, "--by", "path"], 0),
        ({"main": 1.3}, GATE, 0),
        ({"main/new": 10}, GATE, 3),
        ({"main/output": 0, "main/renamed": 18}, GATE, 0),
    ],
)
def test_what_fails_the_gate(ipro, changes, options, status):
    table = compare(ipro, USUAL, USUAL | changes, *options, status=status, noise=0.002)
    assert status == 0 or table["meta"]["outcome"] == "regression"


def test_too_much_noise_is_said_and_the_repeats_that_it_names_do(ipro):
    slower = {path: cost * 1.05 for path, cost in USUAL.items()}
    meta = compare(ipro, USUAL, slower, *GATE, shared_noise=0.1, noise=0)["meta"]
    assert meta["outcome"] == "undecided"
    assert f"about {meta['repeats_needed']} repeats a side would do" in " ".join(ipro.output("diff", "a", "b").split())
    deviation = (meta["high"] - meta["change"]) / scipy.stats.t.ppf(0.995, 8) / math.sqrt(2 / 5)
    repeats = meta["repeats_needed"]
    shift = 0.05 * meta["before"] / deviation / math.sqrt(2 / repeats)
    assert 0.89 < scipy.stats.nct.sf(scipy.stats.t.ppf(0.995, 2 * repeats - 2), 2 * repeats - 2, shift) < 0.93


def test_few_samples_prove_little_and_copies_add_nothing(ipro):
    def status(before, after, *options):
        for side, count in [("a", before), ("b", after)]:
            (ipro.folder / side).mkdir(exist_ok=True)
            for copy in range(5):
                (ipro.folder / side / str(copy)).write_text(f"main;rest 100000\nmain;rare {count}\n")
        return by_path(answer(ipro, "diff", "a", "b", *options))["rare"]["status"]

    assert [status(10, 16), status(10_000, 16_000), status(10_000, 11_000)] == ["same", "worse", "same"]
    assert status(10_000, 11_000, "--noise", "0.5%") == "worse"
    assert "taken as 5%" in " ".join(answer(ipro, "diff", "a", "b")["meta"]["notes"])
    assert "it is a copy of a/0, and counts once" in ipro("diff", "a", "b").stderr


def test_figures_that_do_not_add_up_are_gated_one_by_one(ipro):
    before = {"long": 100, "short": 0.001, "gone": 1}
    table = compare(ipro, before, {"long": 100, "short": 0.002}, *GATE, status=3, metric=MEAN_TIME, noise=0.002)
    rows = by_path(table)
    assert (rows["short"]["regression"], rows["gone"]["after"], table["meta"]["before"]) == (1, None, None)
    write_side(ipro, "b", {"other": 1}, random.Random(1), metric=MEAN_TIME)
    assert "nothing has a value" in refusal(ipro, "diff", "a", "b", *GATE)


def test_less_of_a_rate_is_worse(ipro):
    how = {"metric": "avg#inclusive#items_per_second", "noise": 0.002}
    assert compare(ipro, {"copy": 100}, {"copy": 80}, *GATE, status=3, **how)["rows"][0]["status"] == "worse"
    assert compare(ipro, {"copy": 100}, {"copy": 120}, *GATE, **how)["rows"][0]["status"] == "better"


def test_markdown_for_a_pull_request(ipro):
    name = "a|b <script> *c*"
    compare(ipro, {name: 1}, {name: 2})
    process = ipro("diff", "a", "b", *GATE, "--format", "markdown", "-o", "comment.md")
    assert (process.returncode, "Regression above 5%: the whole run" in process.stderr) == (3, True)
    page = ipro.bare("cmark-gfm", "--extension", "table", "comment.md").stdout
    assert page.startswith("<p>Regression above 5%")
    assert "<td>FAILS</td>\n<td>a|b &lt;script&gt; *c*</td>" in page


@pytest.mark.parametrize("text", ["0.05", "-5%", "five", "5%%"])
def test_a_threshold_is_a_percentage(ipro, text):
    assert "a percentage such as 5%" in refusal(ipro, "diff", "a", "b", "--fail-above", text, status=2)


def test_a_program_that_waits_longer_fails_by_its_wall_time(ipro):
    for side, seconds in [("a", "0"), ("b", "1.5")]:
        ipro.run("sleep", seconds)
        (ipro.folder / "out.ipro").rename(ipro.folder / side)
    meta = answer(ipro, "diff", "a", "b", *GATE, status=3)["meta"]
    assert meta["wall_after"] >= 1.5
    assert answer(ipro, "diff", "a", "a", *GATE)["meta"]["wall_change"] == 0
    assert answer(ipro, "diff", "a", "b", "--metric", "cpu_time")["meta"]["wall_change"] is None
