# SPDX-License-Identifier: MIT
"""Other tools' files that could pass for something else, for more than they hold, or for the whole of a run."""

import pytest
from foreign_files import CALLGRIND, FILES, MASSIF, OPREPORT, OPREPORT_XML, RAJAPERF, STREAM
from test_import import by_path, refusal, saved, tree

LEAF = "     7fd5abfc462a leaf+0xa (/bin/app)"


def said(ipro, data, *options):
    return " ".join(ipro.output("report", saved(ipro, data).file, *options).split())


def warned(ipro, data):
    return " ".join(ipro("report", saved(ipro, data).file, "--format", "json").stderr.split())


@pytest.mark.parametrize(
    "text",
    [
        "Debian GNU/Linux 12\n",
        "proc /proc proc rw 0 0\nsysfs /sys sysfs rw 0 0\n",
        "name: build\nevents: push pull\n",
        "Look for 'samples|' in the output.\n",
        "app 12 3.5: error: no such file\n",
    ],
)
def test_other_text_is_no_profile(ipro, text):
    assert "not an ipro profile" in refusal(ipro, text)


def test_folded_names_without_stacks_and_differences(ipro):
    assert tree(saved(ipro, "main 2\nf(int, int) 3\n")) == {"main": 2, "f(int, int)": 3}
    assert "two counts" in warned(ipro, "main;a 1 2\nmain;b 3 4\n")


@pytest.mark.parametrize(
    "heading",
    [
        " 4850  4896.721171:     250000 cpu-clock:u:",
        "   my app  4896.721171:     250000 cpu-clock:u:",
        "   my app     250000 cpu-clock:u:",
        "   my app  4850 [001] U      4896.721171:     250000 cpu-clock:u:",
        "   my app  4850  4896.721171:     250000 cpu-clock:u:     7f4e24b87e06 data+0xde6 (/lib/ld.so)",
    ],
)
def test_perf_scripts_other_fields(ipro, heading):
    record = "   my app  4850  4896.720181: PERF_RECORD_COMM: my app:4850/4850\n"
    profile = saved(ipro, f"{record}{heading} {LEAF}\n")
    assert profile.rows("metrics") == [{"path": ["leaf"], "cpu-clock:u": 250e-6, "samples": 1}]


def test_perfs_tracepoints_and_several_events(ipro):
    switch = "app 7 [001] 5.000000: sched:sched_switch: prev_pid=7 ==> next_pid=8"
    assert tree(saved(ipro, f"{switch}\n")) == {"[unknown]": 1}
    profile = saved(ipro, f"{switch} {LEAF}\n" * 2 + f"app 7 5.100000: 1000 cycles: {LEAF}\n")
    assert profile.rows("metrics") == [{"path": ["leaf"], "cycles": 1000, "samples": 1, "sched:sched_switch": 2}]
    assert profile.meta("flat")["metric"] == "cycles"


def test_a_part_of_a_run_says_so(ipro):
    def dump(part, trigger):
        return CALLGRIND.replace("positions:", f"part: {part}\ndesc: Trigger: {trigger}\npositions:")

    first, second, last = dump(1, "--dump-every-bb=9"), dump(2, "--dump-every-bb=9"), dump(3, "Program termination")
    assert all("a file for each dump" in said(ipro, part) for part in (first, last))
    assert "lacks the dump of the program's end" in warned(ipro, first + second)
    assert "dump" not in said(ipro, first + second + last)
    assert "before its line 'summary:'" in refusal(ipro, "cmd: ./app\nevents: Ir\nfl=a.c\nfn=main\n1 5\n")
    assert "before its row 'Copy:'" in refusal(ipro, STREAM + STREAM[:80])
    later = "snapshot=2\ntime=30\nmem_heap_B=9000\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n"
    assert "reached 9000 bytes" in warned(ipro, MASSIF + later)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("desc: Files compared: a; b\ncmd: a; b\nevents: Ir\nfl=a.c\nfn=f\n0 9\n0 -5\nsummary: 4\n", "cg_diff"),
        (RAJAPERF + RAJAPERF.replace("Mean Runtime", "Speedup"), "line 6: a second report"),
        (RAJAPERF.replace("0.500000", "0,500000"), "line 5: the row has more figures"),
        (FILES["json-split"][0].replace('"column": "path"', '"column": "other"', 1), "node 1 lacks"),
        (FILES["google-benchmark"][0].replace('"real_time": 2', '"real_time": "2"'), "number for real_time"),
    ],
    ids=["difference", "two reports", "bare decimal comma", "parent", "text"],
)
def test_what_would_be_misread_is_refused(ipro, text, message):
    assert message in refusal(ipro, text)


def test_no_break_spaces_in_a_table(ipro):
    assert tree(saved(ipro, RAJAPERF.replace(" , ", "\xa0,\xa0"))) == FILES["rajaperf"][1]


def test_opreports_libraries_and_unit_masks(ipro):
    heading = ["CPU_CLK_UNHALT...|", "  samples|      %|", "-" * 18]
    libraries = [" " * 8 + line for line in [*heading, "       60 100.000 libc.so"]]
    text = "\n".join([*heading, "       60 60.0000 app", *libraries, "       40 40.0000 bash"])
    assert (tree(saved(ipro, text)), warned(ipro, text)) == ({"app": 60, "bash": 40}, "")
    assert "several reports" in warned(ipro, OPREPORT * 2)

    text = OPREPORT.replace("L2_MISS", "CPU_CLK_UNHALTED").replace("0x00 (All)", "0x01 (All)")
    row = saved(ipro, text).rows("metrics")[0]
    assert (row["samples"], row["CPU_CLK_UNHALTED"], row["CPU_CLK_UNHALTED:0x01"]) == (700, 700000, 50)
    second = '<eventsetup id="1" eventname="CPU_CLK_UNHALTED" unitmask="1" setupcount="10"/></setup>'
    text = OPREPORT_XML.replace("</setup>", second + '<classes><class name="c1" event="1"/></classes>')
    rows = saved(ipro, text.replace("200</count></s", '200</count><count class="c1">5</count></s')).rows("metrics")
    assert [by_path(rows, f"CPU_CLK_UNHALTED{mask}")["memcpy"] for mask in ("", ":1")] == [200000, 50]


@pytest.mark.parametrize("name", ["callgrind", "cubex", "stream", "google-benchmark", "massif"])
def test_no_view_makes_up_cpu_time_or_advice(ipro, name):
    profile = saved(ipro, FILES[name][0])
    for view in ("processes", "threads"):
        assert {(row["cpu_time"], row["samples"]) for row in profile.rows(view)} == {(None, None)}
    assert profile.rows("verdict") == profile.rows("score") == []
    for view in ("verdict", "pop", "imbalance", "calls", "memory", "memory-timeline"):
        text = " ".join(ipro.output("report", "input", "--view", view).split())
        assert "imported file" in text or "the file has no times" in text


def test_what_the_views_do_show(ipro):
    assert [(row["rank"], row["total"]) for row in saved(ipro, FILES["cubex"][0]).rows("processes")] == [
        (1, 40),
        (0, 20),
    ]
    (row,) = saved(ipro, STREAM).rows("processes")
    assert (row["total"], row["top_function"]) == (None, None)
    profile = saved(ipro, MASSIF)
    assert {row["mapped_bytes"] for view in ("memory", "memory-timeline") for row in profile.rows(view)} == {None}
    profile = saved(ipro, f"app 7 5.100000:    1000000 cpu-clock: {LEAF}\n" * 500)
    assert [(row["rule"], row["function"]) for row in profile.rows("verdict")] == [("hot-spot", "leaf")]
    assert profile.rows("processes")[0]["cpu_time"] == pytest.approx(0.5)


@pytest.mark.parametrize("other", ["folded", "talp"])
def test_files_of_different_kinds_are_not_merged(ipro, other):
    saved(ipro, FILES[other][0], "other")
    for first in (CALLGRIND, STREAM):
        process = ipro("import", saved(ipro, first).file, "other", "-o", "out.ipro")
        assert process.returncode == 1
        assert "another kind of measurement" in " ".join(process.stderr.split())
