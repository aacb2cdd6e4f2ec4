# SPDX-License-Identifier: MIT
"""The view model, on runs that follow known laws."""

import itertools
import random
from fractions import Fraction
from math import log2

import numpy
import pytest
from browser import Tab, chromium
from runs import MEAN_TIME, SAMPLES, answer, by_path, needs_samples, refusal, write_cali

POWERS = [2, 4, 8, 16, 32]
LAWS = {
    "constant": (lambda p: 5, 0, 0),
    "log": (lambda p: 2 + log2(p), 0, 1),
    "root": (lambda p: 2 + p**0.5, 0.5, 0),
    "linear": (lambda p: 10 + p, 1, 0),
    "sort": (lambda p: 2 + 0.5 * p * log2(p), 1, 1),
    "square": (lambda p: p**2, 2, 0),
    "cube": (lambda p: 1 + 0.01 * p**3, 3, 0),
    "shared": (lambda p: 100 / p, -1, 0),
    "amdahl": (lambda p: 5 + 100 / p, -1, 0),
    "rare": (lambda p: 1 + p**1.5, 1.5, 0),
    "turning": (lambda p: 100 / p + 0.5 * p, 1, 0),
}
PAIRS = {
    "n by p": (lambda p, n: 3 * n / p, "3 * n / p", [-1, 0, 1, 0]),
    "only n": (lambda p, n: 7 + 0.25 * n**2, "7 + 0.25 * n^2", [0, 0, 2, 0]),
    "sum": (lambda p, n: 30 * p + 2 * n, "2 * n + 30 * p", [1, 0, 1, 0]),
    "reduce": (lambda p, n: 2 * n / p + 10 * log2(p), "2 * n / p + 10 * log2(p)", [0, 1, 1, 0]),
    "halo": (lambda p, n: n**3 / p + 20 * n**2, "20 * n^2 + 1 * n^3 / p", [-1, 0, 3, 0]),
}
EXPONENTS = ["exponent", "log_exponent", "second_exponent", "second_log_exponent"]
GRID = list(itertools.product(POWERS, [100, 200, 400, 800, 1600]))


def write_runs(ipro, laws, points=POWERS, repeats=1, noise=0, folder="runs", **facts):
    generator = random.Random(1)
    for number, point in enumerate(list(points) * repeats):
        at = point if isinstance(point, tuple) else (point,)
        costs = {
            name: float(law(*at) * generator.gauss(1, noise)) for name, law in laws.items() if law(*at) is not None
        }
        write_cali(ipro.folder / f"{folder}/{number}.cali", costs, **dict(zip("pn", at)), **facts)


def model(ipro, *options, keys="p"):
    return answer(ipro, "ensemble", "runs", "--param", keys, *options)


def notes_of(table):
    return " ".join(table["meta"]["notes"])


def value_of(formula, **at):
    return eval(formula.replace("^", "**"), {"log2": log2}, at)


def test_exact_runs_give_their_law(ipro):
    write_runs(ipro, {name: law for name, (law, _, _) in LAWS.items()} | {"nothing": lambda p: 0})
    table = model(ipro, "--predict", "p=64")
    rows = by_path(table)
    assert (table["view"], notes_of(table), set(rows)) == ("model", "", {*LAWS, "nothing"})
    formulas = [rows[name]["formula"] for name in ["sort", "amdahl", "constant", "root", "nothing"]]
    assert formulas == ["2 + 0.5 * p * log2(p)", "5 + 100 / p", "5", "2 + 1 * p^(1/2)", "0"]
    assert (rows["sort"]["constant"], rows["sort"]["coefficient"]) == (2, 0.5)
    for name, (law, *exponents) in LAWS.items():
        row = rows[name]
        assert [row["exponent"], row["log_exponent"], row["error"], row["rival"]] == [*exponents, 0, None]
        assert [row["prediction_low"], row["prediction_high"]] == pytest.approx([law(64)] * 2)


def test_every_exponent_of_extra_p_and_its_negative(ipro):
    listed = {
        0: "1/4 1/3 1/2 2/3 3/4 4/5 1 5/4 4/3 3/2 5/3 7/4 2 9/4 7/3 5/2 8/3 11/4 3",
        1: "0 1/4 1/3 1/2 2/3 3/4 1 5/4 4/3 3/2 2 5/2 3",
        2: "0 1/4 1/3 1/2 2/3 3/4 1 3/2 2 5/2",
    }
    pairs = [(sign * float(Fraction(i)), sign * j) for j in listed for i in listed[j].split() for sign in (1, -1)]
    laws = {str(pair): lambda p, pair=pair: 3 + 2 * p ** pair[0] * log2(p) ** pair[1] for pair in pairs}
    write_runs(ipro, laws)
    rows = by_path(model(ipro))
    for pair in pairs:
        row = rows[str(pair)]
        assert (row["exponent"], row["log_exponent"]) == pytest.approx(pair)
        assert value_of(row["formula"], p=100) == pytest.approx(laws[str(pair)](100))


@pytest.mark.parametrize(
    ("points", "repeats", "least", "mean"), [(5, 1, 0.7, 0.9), (6, 1, 0.85, 0.95), (5, 5, 0.9, 0.98)]
)
def test_laws_are_recovered_from_noise(ipro, points, repeats, least, mean):
    trials, generator = range(100), random.Random(2)
    laws = {f"{name} {trial}": LAWS[name][0] for name in LAWS for trial in trials}
    write_runs(ipro, laws, [2**i for i in range(1, points + 1)], repeats, noise=0.02)
    rows = by_path(model(ipro, "--predict", "256"))
    rates = {
        name: numpy.mean([[rows[f"{name} {trial}"][key] for key in EXPONENTS[:2]] == truth for trial in trials])
        for name, (_, *truth) in LAWS.items()
    }
    assert min(rates.values()) >= least, rates
    assert numpy.mean(list(rates.values())) >= mean, rates
    new_runs = {name: law(256) * generator.gauss(1, 0.02) for name, law in laws.items()}
    held = [row["prediction_low"] <= new_runs[name] <= row["prediction_high"] for name, row in rows.items()]
    assert 0.92 < numpy.mean(held) < 0.995


def test_growth_is_not_taken_for_noise(ipro):
    write_runs(ipro, {str(trial): float for trial in range(100)}, noise=0.25)
    assert [row["path"] for row in model(ipro)["rows"] if row["coefficient"] == 0] == []


def test_the_error_is_that_of_points_left_out(ipro):
    values = numpy.array([12.2, 13.8, 18.3, 25.7, 42.5])
    write_runs(ipro, {"f": dict(zip(POWERS, values)).get})
    (row,) = model(ipro)["rows"]
    assert [row["coefficient"], row["constant"]] == pytest.approx(numpy.polyfit(POWERS, values, 1, w=1 / values))
    errors = []
    for i, value in enumerate(values):
        x, y = numpy.delete(POWERS, i), numpy.delete(values, i)
        forecast = numpy.polyval(numpy.polyfit(x, y, 1, w=1 / y), POWERS[i])
        errors.append(2 * abs(forecast - value) / (forecast + value))
    assert row["error"] == pytest.approx(numpy.mean(errors))


@pytest.mark.parametrize("noise", [0, 0.02])
def test_two_parameters(ipro, noise):
    write_runs(ipro, {name: law for name, (law, _, _) in PAIRS.items()}, GRID, noise=noise)
    table = model(ipro, "--predict", "n=1e4,p=64", keys="p,n")
    assert table == model(ipro, "--param", "n", "--predict", "p=64", "--predict", "n=10000")
    for name, row in by_path(table).items():
        law, formula, exponents = PAIRS[name]
        assert [row[key] for key in EXPONENTS] == exponents
        assert row["prediction"] == pytest.approx(law(64, 1e4), rel=0.03 if noise else 1e-9)
        assert noise or row["formula"] == formula
    assert "n=10000 lies far outside" in notes_of(table)
    assert "p=64" not in notes_of(table)


def test_more_points_than_are_searched(ipro):
    laws = {"rare": lambda p, n: 40 + p**1.25, "both": PAIRS["reduce"][0]}
    write_runs(ipro, laws, itertools.product(range(1, 65, 4), range(100, 1700, 100)), noise=0.02)
    rows = by_path(model(ipro, keys="p,n"))
    assert [[rows[name][key] for key in EXPONENTS] for name in laws] == [[1.25, 0, 0, 0], [0, 1, 1, 0]]


def test_zero_and_negative_numbers(ipro):
    write_runs(ipro, {"up": lambda p: 3 * p, "down": lambda p: 100 - 2 * p * p}, [-2, 0, 1, 2, 3, 4])
    rows = by_path(model(ipro, "--predict", "-10"))
    assert [rows[name]["formula"] for name in rows] == ["100 - 2 * p^2", "3 * p"]
    assert [rows[name]["prediction"] for name in rows] == [None, -30]


def test_groups_conditions_and_what_varies_unnoticed(ipro):
    for compiler, law in {"gcc": "square", "clang": "sort"}.items():
        write_runs(ipro, {"f": LAWS[law][0]}, repeats=2, noise=1e-4, folder=f"runs/{compiler}", compiler=compiler)
    assert "also differ in compiler" in notes_of(model(ipro))
    table = model(ipro, "--group-by", "compiler")
    found = [(row["group"], row["exponent"], row["points"], row["runs"]) for row in table["rows"]]
    assert (found, notes_of(table)) == ([("clang", 1, 5, 10), ("gcc", 2, 5, 10)], "")
    assert table["meta"]["whole_run_exponent.gcc"] == 2
    table = model(ipro, "--where", "compiler=gcc", "--where", "p<10")
    assert table["rows"][0]["exponent"] == 2
    assert "too few points. p has 3 values" in notes_of(table)


def test_parameters_that_change_together(ipro):
    write_runs(ipro, {"f": lambda p, n: n}, [(p, 100 * p) for p in POWERS])
    assert "p and n only change together" in notes_of(model(ipro, keys="p,n"))


def test_what_a_run_lacks_is_not_zero(ipro):
    write_runs(ipro, {"late": lambda p: p if p > 4 else None, "once": lambda p: 1 if p == 2 else None, "f": float})
    table = model(ipro)
    rows = by_path(table)
    assert [(rows[name]["formula"], rows[name]["points"]) for name in ["late", "once"]] == [("1 * p", 3), (None, 1)]
    assert "only one point" in table["meta"]["not_measured"]["exponent"]
    assert "2 rows rest on fewer points" in notes_of(table)


def test_the_whole_run_and_the_wall_time(ipro):
    for p in POWERS:
        write_cali(ipro.folder / f"runs/{p}.cali", {"main": 1.0, "main/f": 2.0 * p}, p=p, wall_time=1 + 64 / p)
    table = model(ipro, "--predict", "128")
    assert list(by_path(table)) == ["main", "main/f"]
    assert (table["meta"]["whole_run_formula"], table["meta"]["wall_time_prediction"]) == ("1 + 2 * p", 1.5)
    assert by_path(model(ipro, "--self"))["main"]["formula"] == "1"
    text = " ".join(ipro.output("ensemble", "runs", "--param", "p").split())
    assert "[wall time] 1 + 64 / p 0.0% [whole run] 1 + 2 * p 0.0% main" in text


def test_bad_input(ipro):
    write_runs(ipro, {"f": float}, size=8)
    for words, status, said in [
        ("--view model", 2, "needs --param"),
        ("--param p,size,q", 2, "one or two keys"),
        ("--param p,p", 2, "twice"),
        ("--param p --view stats", 2, "is for the views"),
        ("--param p --predict q=1", 2, "not 'q=1'"),
        ("--param p --predict p=many", 2, "'many' is no number"),
        ("--param p --predict p=1,p=2", 2, "one value"),
        ("--param p,size --predict p=1", 2, "a value for 'size'"),
        ("--param sise", 1, "did you mean 'size'"),
        ("--param size", 1, "only one value"),
        ("--param p --group-by p", 1, "in each group"),
    ]:
        assert said in refusal(ipro, "ensemble", "runs", *words.split(), status=status)
    for facts, said in [({}, "runs/odd.cali has no metadata 'p'"), ({"p": "big"}, "in runs/odd.cali, 'p' is 'big'")]:
        write_cali(ipro.folder / "runs/odd.cali", {"f": 1.0}, **facts)
        assert said in refusal(ipro, "ensemble", "runs", "--param", "p")


@needs_samples
def test_the_kernels_of_a_weak_study_are_constant(ipro):
    table = answer(ipro, "ensemble", SAMPLES / "cali/mpi_scaling", "--param", "jobsize", "--metric", MEAN_TIME)
    (kernel,) = [row for row in table["rows"] if row["path"][-1] == "CalcFBHourglassForceForElems"]
    assert (kernel["exponent"], kernel["constant"]) == (0, pytest.approx(3.95, abs=0.03))


def test_the_page_has_the_points_and_the_law(ipro):
    write_runs(ipro, {"<b>f": LAWS["sort"][0]})
    ipro.output("ensemble", "runs", "--view=model", "--param=p", "--predict=64", "--format=html", "-o", "laws.html")
    with chromium() as browser:
        tab = Tab(browser, ipro.folder / "laws.html", has_script=False)
        figure = tab.page.locator("figure").last
        assert (tab.complaints, figure.locator(":scope > svg .marker").count()) == ([], 6)
        assert all(text in figure.text_content() for text in ["<b>f", "2 + 0.5 * p * log2(p)", "64: 194 s, predicted"])
