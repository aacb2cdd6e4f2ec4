# SPDX-License-Identifier: MIT
"""The roofs, where they are kept, and what is placed under them."""

import contextlib
import re
import shutil
import sqlite3

import pytest
from harness import Ipro, Profile
from limits import CPUS, NARROWEST, ROOFS, set_roofs
from runs import OWN_TIME, answer, write_cali


def kept_file(ipro):
    (path,) = (ipro.folder / ".cache/ipro").iterdir()
    return path


def test_the_roofs_are_measured_and_kept(measured):
    rows = measured.roofs["rows"]
    one = {row["roof"]: row for row in rows if row["threads"] == 1}
    assert {"compute", "L1", "memory"} <= set(one)
    assert one["L1"]["gb_per_s"] > one["memory"]["gb_per_s"] > 0
    assert 0.1 < one["compute"]["gflop_per_s"] < 32 * 7  # two AVX-512 FMAs a cycle, at 7 GHz
    assert one["memory"]["ridge"] == pytest.approx(one["compute"]["gflop_per_s"] / one["memory"]["gb_per_s"])
    assert Profile(measured, kept_file(measured)).rows("roofs") == rows


@pytest.mark.parametrize("options", [["--vectors", NARROWEST], ["--threads", "1"]])
def test_lesser_roofs_replace_none(knowing, options):
    set_roofs(
        kept_file(knowing),
    )
    before = kept_file(knowing).read_bytes()
    assert "are not kept" in knowing.output("roofline", "--roofs", *options)
    assert kept_file(knowing).read_bytes() == before


def test_a_damaged_cache_is_measured_again_and_a_closed_one_is_only_a_warning(knowing):
    quick = ["kernels", "TRIAD", "--size", "100", "--repeat-factor", "0.001", "--threads", "1"]
    kept_file(knowing).write_text("damaged")
    assert answer(knowing, *quick)["rows"][0]["share_of_limit"] > 0
    assert Profile(knowing, kept_file(knowing)).rows("roofs")
    process = knowing(*quick, env={"XDG_CACHE_HOME": "/dev/null/cache"})
    assert (process.returncode, "the limits are not kept" in process.stderr) == (0, True)


def test_the_suite_under_the_roofs(knowing):
    text = knowing("roofline", "-o", "roofline.ipro", env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    rows = {row["name"]: row for row in Profile(knowing, "roofline.ipro").rows("roofline")}
    assert len(rows) == 67
    assert (rows["Stream_TRIAD"]["intensity"], rows["Stream_COPY"]["intensity"]) == (pytest.approx(1 / 12), 0)
    assert {rows[name]["limit"] for name in ["Polybench_GEMM", "Basic_PI_REDUCE"]} == {"compute"}
    assert rows["Basic_COPY8"]["limit"] != "compute"
    picture = text.partition("FLOPs a byte")[0]
    assert all(word in picture for word in ["compute", "memory", "L1"])
    page = knowing.output("roofline", "roofline.ipro", "--format", "html")
    placed = {name for name, row in rows.items() if row["intensity"]}
    assert set(re.findall(r"<title>[^<]*, (\w+)</title>", page)) == placed


def truth_of(profile):
    """Bytes, FLOPs and seconds by region."""
    return {name: list(map(float, rest)) for name, *rest in map(str.split, profile.process.stdout.splitlines())}


@pytest.fixture(scope="module")
def declared(installation, marked, tmp_path_factory):
    """A run from before any roofs were measured, and what the program found of its own regions."""
    ipro = Ipro(installation / "bin/ipro", tmp_path_factory.mktemp("declared"))
    profile = ipro.run(marked("declared.c"), "3")
    return ipro.folder / profile.file, truth_of(profile)


@pytest.fixture
def app(ipro, declared):
    shutil.copy(declared[0], ipro.folder / "app.ipro")
    return Profile(ipro, "app.ipro")


def placed(profile):
    return {row["path"][-1]: row for row in profile.rows("roofline")}


def finding_of(profile):
    return next(row for row in profile.rows("verdict") if row["rule"] == "machine-limit")


def test_regions_are_placed_by_their_declared_work(app, declared):
    (moved, _, moving), (_, flops, computing) = declared[1].values()
    set_roofs(app.ipro.folder / app.file, ROOFS | {"memory": 2 * moved / moving})
    rows = placed(app)
    assert (rows["triad"]["limit"], rows["triad"]["share_of_limit"]) == ("memory", pytest.approx(0.5, rel=0.2))
    assert rows["triad"]["intensity"] == pytest.approx(1 / 12)
    assert (rows["chain"]["limit"], rows["chain"]["gb_per_s"]) == ("compute", None)
    assert rows["chain"]["share_of_limit"] == pytest.approx(flops / rows["chain"]["time"] / ROOFS["compute"])
    assert computing / 2 < rows["chain"]["time"] <= computing * 1.01
    assert rows["solve"]["flops"] == rows["triad"]["flops"] + flops
    assert re.search(r"(?m)^b  solve / triad ", app.ipro.output("roofline", app.file))


@pytest.mark.parametrize(("share", "advice"), [(0.4, "in order"), (0.9, "move fewer bytes")])
def test_the_verdict_names_the_share_of_the_memory_limit(app, share, advice):
    triad = placed(app)["triad"]
    set_roofs(app.ipro.folder / app.file, {"compute": 1e13, "memory": triad["gb_per_s"] * 1e9 / share})
    finding = finding_of(app)
    assert f"The region triad runs at {share:.1%} of the memory limit" in finding["finding"]
    assert (finding["region"], advice in finding["advice"]) == ("triad", True)
    assert finding["gain"] == pytest.approx(triad["time"] / app.meta()["wall_time"] * (1 - share))


def test_beyond_the_limit_there_is_no_bound(app):
    set_roofs(app.ipro.folder / app.file, {"compute": 1e13, "memory": placed(app)["triad"]["gb_per_s"] * 1e9 / 1.1})
    assert (finding_of(app)["gain"], "declares too much work" in finding_of(app)["advice"]) == (None, True)


def test_the_verdict_names_the_share_of_the_compute_limit(app):
    set_roofs(app.ipro.folder / app.file, {"compute": placed(app)["triad"]["gflop_per_s"] * 4e9, "memory": 1e14})
    assert "triad runs at 25.0% of the compute limit" in finding_of(app)["finding"]


def test_data_that_comes_faster_than_memory_can_give_is_from_a_cache(app):
    rate = placed(app)["triad"]["gb_per_s"] * 1e9
    set_roofs(app.ipro.folder / app.file, {"compute": 1e13, "L2": 4 * rate, "L3": 2 * rate, "memory": rate / 2})
    assert (placed(app)["triad"]["limit"], placed(app)["triad"]["share_of_limit"]) == ("L3", pytest.approx(0.5))


def test_without_roofs_the_share_is_null_with_the_remedy(app):
    assert placed(app)["triad"]["share_of_limit"] is None
    assert "run ipro roofline" in app.meta("roofline")["not_measured"]["share_of_limit"]
    assert "until ipro roofline has run on it: machine-limit" in " ".join(app.meta("verdict")["notes"])


def test_kept_roofs_serve_an_earlier_run_and_go_into_a_later_one(knowing, app, marked):
    set_roofs(kept_file(knowing), {"compute": 1e13, "memory": 1e12})
    assert "of the memory limit" in finding_of(app)["finding"]
    later = knowing.run(marked("declared.c"))
    plain = knowing("run", "-o", "plain.ipro", "true")
    kept_file(knowing).unlink()
    assert (later.meta()["roof.memory.bytes_per_s"], placed(later)["triad"]["limit"]) == (4e12, "memory")
    assert (plain.returncode, "roof.threads" in Profile(knowing, "plain.ipro").meta()) == (0, False)


def test_a_file_from_another_machine_does_not_get_these_roofs(knowing, app):
    with contextlib.closing(sqlite3.connect(knowing.folder / app.file)) as database, database:
        database.execute("UPDATE metadata SET text = 'elsewhere' WHERE key = 'host'")
    assert placed(app)["triad"]["share_of_limit"] is None
    refusal = knowing("roofline", app.file)
    assert (refusal.returncode, "--this-machine" in refusal.stderr) == (1, True)
    assert all(row["share_of_limit"] > 0 for row in answer(knowing, "roofline", app.file, "--this-machine")["rows"])
    assert "would destroy" in knowing("roofline", app.file, "-o", app.file).stderr


def test_a_team_counts_by_its_cpu_time(knowing, marked):
    """Only the first thread enters the region. On a busy machine the two may well have had the time of one."""
    set_roofs(kept_file(knowing), {"compute": 1e13, "memory": 1e12})
    profile = knowing.run(marked("declared.c", "-fopenmp"), "3", env={"OMP_NUM_THREADS": "2"})
    region, row = profile.regions()["solve/triad"], placed(profile)["triad"]
    is_of_two = region["samples"] >= 20 and region["cpu_time"] > 1.25 * region["total"] and len(CPUS) > 1
    assert (region["threads"], row["threads"]) == (1, 2 if is_of_two else 1)
    assert row["share_of_limit"] == pytest.approx(row["gb_per_s"] / 1000 / row["threads"])


def test_threads_side_by_side_and_in_turn(knowing, marked):
    """Each of two threads sleeps for 0.15 s. A hundred other regions are shorter than the time between samples."""
    profile = knowing.run(marked("declared.c"), "others")
    rows, (_, _, together) = placed(profile), truth_of(profile)["together"]
    assert rows["in_turn"]["time"] == pytest.approx(profile.regions()["in_turn"]["total"], rel=0.2)
    assert 0.14 < rows["together"]["time"] < 1.1 * together
    assert {row["threads"] for path, row in rows.items() if "moment" in path} == {1}
    assert "machine-limit" not in [row["rule"] for row in profile.rows("verdict")]


def test_regions_of_an_imported_file_are_placed_by_their_counters(knowing):
    """The second count of FLOPs is of the same ones. A miss of the last cache is a line of 64 bytes."""
    set_roofs(kept_file(knowing))
    metrics = [OWN_TIME, "sum#papi.PAPI_DP_OPS", "sum#papi.PAPI_FP_OPS", "sum#papi.PAPI_L3_TCM"]
    costs = {"main": (1, 0, 0, 0), "main/spmv": (2, 4e9, 4e9, 5e8), "main/gemm": (1, 3e10, 3e10, 1e6)}
    write_cali(knowing.folder / "papi.cali", costs, metrics, unit="sec")
    rows = {row["path"][-1]: row for row in answer(knowing, "roofline", "papi.cali", "--this-machine")["rows"]}
    assert {name: (row["limit"], row["share_of_limit"], row["work_from"]) for name, row in rows.items()} == {
        "main": ("memory", pytest.approx(0.4008), "counters"),
        "spmv": ("memory", pytest.approx(0.8), "counters"),
        "gemm": ("compute", pytest.approx(0.75), "counters"),
    }
