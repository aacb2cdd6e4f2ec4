# SPDX-License-Identifier: MIT
"""Other tools' files: each format, as people keep them, and cut or damaged."""

import collections
import csv
import gzip
import io
import json
import re

import pytest
from foreign_files import CALLGRIND, FILES, FOLDED, RAJAPERF, STREAM, as_bytes
from harness import Profile

TEXTS = [name for name, (data, _) in FILES.items() if isinstance(data, str)]


def saved(ipro, data, name="input"):
    (ipro.folder / name).write_bytes(as_bytes(data))
    return Profile(ipro, name)


def by_path(rows, key="total"):
    return {"/".join(row["path"]): row[key] for row in rows}


def tree(profile, *options):
    return by_path(profile.rows("tree", *options))


def refusal(ipro, data):
    process = ipro("report", saved(ipro, data).file)
    assert (process.returncode, process.stdout) == (1, "")
    return " ".join(process.stderr.split())


def test_every_reader_has_a_file_here_or_a_live_test(ipro):
    listed = re.findall(r"(?m)^ {10}([\w-]+)", ipro.output("import", "--help"))
    assert set(listed) == set(FILES) | {"gmon", "perf-data"}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_plain_packed_piped_and_imported(ipro, name):
    data, totals = FILES[name]
    profile = saved(ipro, data)
    assert tree(profile) == pytest.approx(totals)
    assert profile.meta("metrics")["imported_from"] == name
    data = as_bytes(data)
    assert tree(saved(ipro, gzip.compress(data[:50]) + gzip.compress(data[50:]), "packed")) == tree(profile)
    with open(ipro.folder / "packed") as packed:
        piped = ipro.output("report", "-", "--view", "tree", "--format", "json", stdin=packed)
    assert by_path(json.loads(piped)["rows"]) == tree(profile)
    assert ipro("import", "input", "--from", name, "-o", "out.ipro").returncode == 0
    assert Profile(ipro, "out.ipro").rows("metrics") == profile.rows("metrics")
    assert ipro.output("report", "input")
    assert ipro.output("report", "input", "--format", "html")


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_keep_it(ipro, name):
    text, totals = FILES[name]
    for data in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        "\n\n" + text.replace("\n", " \n\n").rstrip(),
        text.encode("utf-16"),
        text.replace("\n", "\r"),
    ):
        assert tree(saved(ipro, data)) == pytest.approx(totals)


@pytest.mark.parametrize("name", sorted(set(FILES) - {"folded", "perf-script"}))
def test_a_cut_file_never_passes_for_whole(ipro, name):
    """Cuts fall within lines, since a table or a series of readings that ends at a line's end is a whole one."""
    data, totals = FILES[name]
    data = as_bytes(data)
    for length in range(5, len(data) - 1, len(data) // 13):
        process = ipro("report", saved(ipro, data[:length]).file, "--view", "tree", "--format", "json")
        assert process.returncode in (0, 1)
        if process.returncode == 0 and not process.stderr and b"\n" not in data[length - 1 : length + 1]:
            found = by_path(json.loads(process.stdout)["rows"])
            assert collections.Counter(found.values()) == collections.Counter(totals.values()), length
        else:
            assert "input" in process.stderr or process.returncode == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("cali", "ref=21", "ref=99", "input, line 10: no node '99'"),
        ("cali", "data=2=8", "data=2", "line 7: the record has 2 attributes but 1 values"),
        ("cali", "data=2=8", "data=2=8x", "line 7: '8x' is no number"),
        ("callgrind", "0x40 1 60 6\n", "", "add up to 140, but the file gives 200"),
        ("callgrind", "totals: 200 20", "", "ends before its line 'totals:'"),
        ("callgrind", "fn=(3)\n", "fn=(9)\n", "line 23: no name was given the number (9)"),
        ("massif", "  n0: 400 0x1091E0: worker (app.cpp:9)\n", "", "tree lacks a line"),
        ("talp", '"usefulTime"', "usefulTime", "input, line 9:"),
        ("opreport-xml", "</module>", "", "input, line 7: mismatched tag"),
        ("opreport-xml", "<profile", '<!DOCTYPE p [<!ENTITY a "b">]><profile', "declares entities"),
        ("rajaperf", "0.400000", "0.4x", "line 5: '0.4x' is no number"),
        ("stream", "Add: ", "", "before its row 'Add:'"),
        ("folded", "solve 5", "sol\0ve 5", "offset 26: the text holds a zero byte"),
    ],
)
def test_damage_is_named_with_its_place(ipro, name, old, new, message):
    assert message in refusal(ipro, FILES[name][0].replace(old, new))


@pytest.mark.parametrize("name", ["folded", "perf-script", "cali", "callgrind", "opreport", "rajaperf"])
def test_stray_lines_are_counted(ipro, name):
    text, totals = FILES[name]
    profile = saved(ipro, text + "Job 7 has ended.\nBye!\n")
    warning = f"Skipped 2 lines of input that did not fit its format; the first is line {text.count(chr(10)) + 1}."
    process = ipro("report", "input", "--view", "tree", "--format", "json")
    assert warning in process.stderr
    assert warning in " ".join(ipro.output("report", profile.file).split())
    assert by_path(json.loads(process.stdout)["rows"]) == pytest.approx(totals)


def test_limits(ipro):
    assert "limit of 65536 frames" in refusal(ipro, "a;" * 70000 + "a 1")
    assert "unpacks to more than the limit" in refusal(ipro, gzip.compress(bytes(1 << 24)) * 24)
    assert "compressed data is cut short" in refusal(ipro, gzip.compress(FOLDED.encode())[:-9])
    with open(ipro.folder / "huge", "wb") as huge:
        huge.truncate(5 << 30)
    assert "limit of 4 GiB" in ipro("report", "huge").stderr


@pytest.mark.parametrize(("separator", "point"), [(";", ","), (",", ","), ("\t", ".")])
def test_a_table_that_a_spreadsheet_saved(ipro, separator, point):
    def resaved(text):
        rows = [
            [re.sub(r"(?<=\d)\.(?=\d)", point, cell.strip()) for cell in line.split(",")] for line in text.splitlines()
        ]
        stream = io.StringIO()
        csv.writer(stream, delimiter=separator).writerows([*rows, [""] * 4])
        return stream.getvalue()

    assert tree(saved(ipro, resaved(RAJAPERF.replace("000 ", " ")))) == FILES["rajaperf"][1]
    grouped = resaved("Kernels run without MPI\nKernels,Problem size,Reps\nBasic_DAXPY,1.000.000,2.000")
    assert saved(ipro, grouped).rows("metrics") == [{"path": ["Basic_DAXPY"], "Problem size": 1000000, "Reps": 2000}]


def test_stream_in_a_jobs_log(ipro):
    labelled = "".join(f"0: {line}\nsrun: step 3 is busy\n" for line in STREAM.splitlines())
    assert tree(saved(ipro, "Loading modules 2\n" * 9000 + labelled + "Copy: done\n")) == FILES["stream"][1]
    both = tree(saved(ipro, STREAM + STREAM.replace("counted = 4", "counted = 8").replace("24000", "31000")))
    assert (both["run 1, threads=4/Triad"], both["run 2, threads=8/Triad"]) == (24000, 31000)


def test_arcs_stay_exact_and_the_tree_is_labelled(ipro):
    profile = saved(ipro, CALLGRIND)
    flat = {row["name"]: (row["self"], row["total"]) for row in profile.rows("flat")}
    assert flat == {"main": (10, 200), "even": (40, 190), "odd": (50, 190), "leaf": (100, 100)}
    arcs = {(row["caller"], row["name"]): row["total"] for row in profile.rows("callers", "--metric", "Dr")}
    assert arcs == {
        ("main", "even"): 19,
        ("even", "odd"): 24,
        ("odd", "even"): 9,
        ("even", "leaf"): 3,
        ("odd", "leaf"): 7,
    }
    assert {row["name"]: row["count"] for row in profile.rows("calls")} == {"even": 2, "odd": 2, "leaf": 4}
    assert {row["line"]: row["self"] for row in profile.rows("lines") if row["name"] == "leaf"} == {1: 60, 2: 40}
    assert profile.meta("tree")["stacks"] == "estimated"
    assert "any tree is estimated" in " ".join(ipro.output("report", "input", "--view", "tree").split())


def test_means_and_extremes_are_never_added(ipro):
    mean = ["--metric", "avg#inclusive#sum#time.duration"]
    profile = saved(ipro, FILES["cali"][0])
    assert tree(profile, *mean) == {"main": 2, "main/step": None, "main/step/f(a,b=1)": 1.5}
    assert profile.report("flat", *mean)["meta"]["total"] is None
    assert profile.rows("modules", *mean) == []
    assert "cannot be added up" in ipro("export", "input", "--to", "folded", *mean).stderr
    assert (profile.meta()["jobsize"], profile.regions()["main"]["self"], profile.counts()["main"]) == (4, 2, None)

    profile = saved(ipro, FILES["cubex"][0])
    largest = tree(profile, "--metric", "max_time")
    assert (largest["R"], largest["R/B"], largest["R/A"]) == (40, 3, None)
    assert tree(profile, "--rank", "1")["R/B/D"] == 10


def test_talps_efficiencies_are_worked_out_anew(ipro):
    (row,) = saved(ipro, FILES["talp"][0].replace("0.7", "0.1")).rows("pop")
    keys = ["parallel_efficiency", "mpi_communication_efficiency", "mpi_load_balance", "ipc"]
    assert [row[key] for key in keys] == pytest.approx([0.7, 0.9, 7 / 9, None])
    assert "gives a parallel efficiency of 0.10" in ipro.output("report", "input")


def test_the_other_metrics_of_each_file(ipro):
    def figures(name, metric):
        return by_path(saved(ipro, FILES[name][0]).rows("metrics"), metric)

    assert figures("variorum", "energy_cpu_joules")["alpha/socket_0"] == 70
    assert figures("variorum", "power_gpu_watts")["alpha/socket_0/GPU_0"] == 30
    assert figures("opreport", "L2_MISS")["solve(int, double)"] == 50
    assert figures("opreport-xml", "CPU_CLK_UNHALTED")["memcpy"] == 200000
    assert figures("pprof", "samples")["main"] == 4
    heap = saved(ipro, FILES["massif"][0]).meta("heap")
    assert (heap["peak_bytes"], heap["allocations"], heap["leaked_bytes"]) == (1003, None, None)
    threads = saved(ipro, FILES["perf-script"][0]).rows("threads")
    assert [(row["name"], row["pid"], row["tid"]) for row in threads] == [("Web Content 2", 10, 11), ("dd", 12, 12)]


def test_import_joins_files_and_folders_and_destroys_none(ipro):
    (ipro.folder / "scorep-run").mkdir()
    saved(ipro, FILES["cubex"][0], "scorep-run/profile.cubex")
    saved(ipro, FILES["cubex"][0], "other")
    for command in ("import", "merge"):
        assert ipro(command, "scorep-run", "other", "-o", "out.ipro").returncode == 0
        assert tree(Profile(ipro, "out.ipro"))["R"] == 120
        assert tree(Profile(ipro, "out.ipro"), "--metric", "max_time")["R"] == 40
    assert tree(saved(ipro, gzip.compress((ipro.folder / "out.ipro").read_bytes())))["R"] == 120
    assert "would destroy" in ipro("import", "other", "-o", "other").stderr
    assert "of the kind cubex, and not cali" in ipro("import", "other", "--from", "cali", "-o", "x").stderr
    assert ipro("import", "other").returncode == 2


def test_an_empty_file_among_others_is_named_and_left_out(ipro):
    saved(ipro, "", "empty")
    process = ipro("import", "empty", saved(ipro, CALLGRIND).file, "-o", "out.ipro")
    assert "empty is empty, and left out" in process.stderr
    assert tree(Profile(ipro, "out.ipro"))["main"] == 200
    assert ipro("import", "empty", "empty", "-o", "out.ipro").returncode == 1


def test_time_outside_every_region_is_named(ipro):
    text = FILES["cali"][0].replace("__rec=globals", "__rec=ctx,attr=16,data=24\n__rec=globals")
    meta = saved(ipro, text).meta("flat")
    assert (meta["total"], meta["notes"]) == (
        32,
        ["75.0% of the main metric lies outside every region, and is in no row."],
    )
