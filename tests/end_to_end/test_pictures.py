# SPDX-License-Identifier: MIT
"""Flame graphs and call graphs, and hostile text in them and in every other format, as real readers take them."""

import contextlib
import csv
import io
import json
import re
import sqlite3
import struct
import zlib
from xml.etree import ElementTree

import pytest
from harness import Ipro, Profile

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def profile(installation, build, tmp_path_factory):
    return Ipro(installation / "bin/ipro", tmp_path_factory.mktemp("pictures")).run(build("shares.c"), "calls")


def export(profile, to, *options):
    return profile.ipro.output("export", profile.file, "--to", to, *options, errors="strict")


def through(profile, command, text):
    process = profile.ipro.bare(*command.split(), input=text, errors="strict")
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def flames_of(profile, *options):
    """Each box's share by its path, which is read from where the boxes lie."""
    boxes = []
    for group in ElementTree.fromstring(export(profile, "svg", *options)).iter(f"{SVG}g"):
        left, top, width = (float(group.find(f"{SVG}rect").get(key)) for key in ["x", "y", "width"])
        boxes.append((top, left, width, group.find(f"{SVG}title").text.splitlines()[0]))
    boxes.sort(reverse=True)
    whole = sum(width for top, _, width, _ in boxes if top == boxes[0][0])
    return {
        tuple(name for y, x, w, name in boxes if y >= top and x < left + width / 2 < x + w): width / whole
        for top, left, width, _ in boxes
    }


def graph_of(profile, *options):
    graph = json.loads(through(profile, "dot -Tjson0", export(profile, "dot", *options)))
    labels = [node["label"].split("\\n") for node in graph.get("objects", [])]
    arrows = {(labels[e["tail"]][0], labels[e["head"]][0]): e for e in graph.get("edges", [])}
    return graph["label"], {label[0]: label[-1] for label in labels}, arrows


def test_the_flame_graph_is_the_tree(profile):
    tree = {tuple(row["path"]): row["total_share"] for row in profile.rows("tree")}
    flames = flames_of(profile)
    assert flames == pytest.approx({path: tree[path] for path in flames}, abs=1e-4)
    assert {path for path, share in tree.items() if share > 0.001} <= set(flames)
    assert {path[-1] for path in flames_of(profile, "--function", "second_")} & {"large", "small"} == {"large"}
    assert f"{profile.meta()['samples']} of samples" in export(profile, "svg", "--metric", "samples")


def test_the_call_graph_counts_recursion_once(profile):
    _, nodes, arrows = graph_of(profile, "--metric", "samples")
    flat = {row["name"]: row for row in profile.rows("flat", "--metric", "samples")}
    for name in ["main", "recurse", "small", "large"]:
        shown = [float(number) / 100 for number in re.findall(r"[\d.]+", nodes[name])]
        assert shown == pytest.approx([flat[name]["total_share"], flat[name]["self_share"]], abs=0.001)
    callers = {(row["caller"], row["name"]): row["total"] for row in profile.rows("callers", "--metric", "samples")}
    for arc in [("recurse", "recurse"), ("recurse", "small"), ("first_caller", "small"), ("second_caller", "large")]:
        assert float(arrows[arc]["label"]) == callers[arc]


def test_what_is_left_out_is_said(ipro, build):
    deep = ipro.run(build("stacks.c"), "deep")
    assert re.search(r"Deeper than 256: 4,7\d\d calls", export(deep, "svg"))
    with contextlib.closing(sqlite3.connect(ipro.folder / deep.file)) as database, database:
        database.executescript("""
            INSERT INTO functions(name) SELECT 'level' || id FROM stacks WHERE id BETWEEN 101 AND 300;
            INSERT INTO frames(function) SELECT id FROM functions WHERE name LIKE 'level%';
            UPDATE stacks SET frame = (SELECT max(id) FROM frames) - 300 + id WHERE id BETWEEN 101 AND 300;""")
    label, nodes, arrows = graph_of(deep)
    assert (len(nodes), "leaf" in nodes) == (80, True)
    assert re.search(r"Left out as cheap: 1\d\d functions", label)
    assert "dashed" in [arrow.get("style") for arrow in arrows.values()]


def changed_copy(profile, ipro, *statements):
    (ipro.folder / "changed.ipro").write_bytes((profile.ipro.folder / profile.file).read_bytes())
    with contextlib.closing(sqlite3.connect(ipro.folder / "changed.ipro")) as database, database:
        for statement in statements:
            database.execute(*statement)
    return Profile(ipro, "changed.ipro")


@pytest.mark.parametrize(("share", "words"), [(3e-4, "<0.1%"), (1e-5, "Too narrow to draw: 1 call.")])
def test_a_sliver_of_a_flame(profile, ipro, share, words):
    """Only two roots cost anything here."""
    values = zlib.compress(struct.pack("<2I2d", 1, 1, 1 - share, share))
    sliver = changed_copy(
        profile,
        ipro,
        ("DELETE FROM location_values",),
        ("DELETE FROM totals",),
        ("DELETE FROM contexts",),
        ("INSERT INTO contexts(stack) SELECT min(id) FROM stacks WHERE parent IS NULL GROUP BY frame LIMIT 2",),
        ("INSERT INTO totals(metric, context, locations, sum) VALUES(1, 1, 1, ?), (1, 2, 1, ?)", [1 - share, share]),
        ("INSERT INTO location_values(metric, location, count, data) VALUES(1, 3, 2, ?)", [values]),
    )
    assert words in "".join(ElementTree.fromstring(export(sliver, "svg")).itertext())


def views_of(ipro):
    choices = ipro.output("report", "--help").partition("--view")[2].partition("  --format")[0]
    views = re.findall(r"(?m)^ {10}([\w-]+)", choices)
    assert "verdict" in views
    return views


def test_an_empty_profile(profile, ipro):
    tables = ["location_values", "totals", "contexts", "stacks", "frames", "functions", "modules", "files", "metadata"]
    empty = changed_copy(profile, ipro, *[(f"DELETE FROM {table}",) for table in tables])
    assert "no stack has any CPU time" in "".join(ElementTree.fromstring(export(empty, "svg")).itertext())
    assert graph_of(empty) == ("no stack has any CPU time", {}, {})
    assert export(empty, "folded") == ""
    assert [(row["rule"], row["gain"]) for row in empty.rows("verdict")] == [("few-samples", None)]
    for view in views_of(ipro):
        assert empty.report(view)["view"] == view
        for output_format in ["text", "csv", "markdown"]:
            assert not re.search(
                r"\b(nan|inf)\b", ipro.output("report", empty.file, "--view", view, "--format", output_format)
            )


TEMPLATE = "std::map<" + "std::pair<int, 文字列>, " * 400 + "int>::at(int const&) const"
HOSTILE = [
    (b"</script><img src=x onerror=alert(1)>", "</script><img src=x onerror=alert(1)>"),
    (b"\"]; a -> b; 'q' \\N &lt; {x|y} \\", "\"]; a -> b; 'q' \\N &lt; {x|y} \\"),
    (b"[x](y) `c` *e* | ]]> <!-- # _u_", "[x](y) `c` *e* | ]]> <!-- # _u_"),
    (b"a\xff\xc0\xaf\xef\xbf\xbf\x1b]0;t\x07\xc2\x9b\r\nb", "a" + "\ufffd" * 4 + r"\x1b]0;t\x07\x9b\x0d\x0ab"),
    (b"=1+1", "=1+1"),
    (b" @SUM(A1)", "@SUM(A1)"),
    (b"\t-1+1", r"\x09-1+1"),
    (TEMPLATE.encode(), "std::map<..>::at(..) const"),
]


@pytest.fixture(params=HOSTILE, ids=["tags", "quotes", "markup", "bytes", "formula", "at", "tab", "template"])
def hostile(request, profile, ipro):
    """A profile with that text wherever a program can put one, and how it should read."""
    raw, shown = request.param
    statements = [
        "UPDATE functions SET name = CAST(? AS TEXT) WHERE name = 'large'",
        "UPDATE modules SET name = CAST(?1 AS TEXT), compiler = CAST(?1 AS TEXT) WHERE name = 'shares'",
        "UPDATE files SET name = CAST(? AS TEXT) WHERE name LIKE '%/shares.c'",
        "UPDATE locations SET name = CAST(? AS TEXT)",
        "UPDATE metadata SET text = CAST(? AS TEXT) WHERE key IN ('command', 'host')",
        "INSERT INTO metadata(key, text) VALUES('user.' || CAST(?1 AS TEXT), CAST(?1 AS TEXT))",
        "INSERT INTO notes(topic, text) VALUES('lost', 'Of ' || CAST(? AS TEXT))",
    ]
    return changed_copy(profile, ipro, *[(statement, [raw]) for statement in statements]), shown


def test_hostile_text_stays_text_in_pictures(hostile, profile):
    odd, shown = hostile
    flames = ElementTree.fromstring(export(odd, "svg"))
    assert {element.tag.removeprefix(SVG) for element in flames.iter()} == {
        "svg",
        "style",
        "g",
        "title",
        "rect",
        "text",
    }
    assert shown in [text.text.strip() for text in flames.iter(f"{SVG}text")]

    drawn = ElementTree.fromstring(through(odd, "dot -Tsvg", export(odd, "dot")))
    assert shown in [text.text.strip() for text in drawn.iter(f"{SVG}text")]
    assert shown in [link.get("{http://www.w3.org/1999/xlink}title").strip() for link in drawn.iter(f"{SVG}a")]
    assert [len(part) for part in graph_of(odd)[1:]] == [len(part) for part in graph_of(profile)[1:]]


@pytest.mark.parametrize("view", ["summary", "verdict", "tree", "lines", "modules", "processes", "metadata"])
def test_hostile_text_stays_text_in_reports(hostile, view):
    odd, shown = hostile

    def report(output_format):
        text = odd.ipro.output(
            "report", odd.file, "--view", view, "--format", output_format, errors="strict", env={"COLUMNS": "100"}
        )
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
        return text

    assert max(map(len, report("text").splitlines())) <= 100
    assert json.loads(report("json"))["rows"]
    cells = [cell.strip() for row in csv.reader(io.StringIO(report("csv"))) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    page = ElementTree.fromstring(
        f"<div>{through(odd, 'cmark-gfm --unsafe -e table -e strikethrough', report('markdown'))}</div>"
    )
    assert {element.tag for element in page.iter()} <= {"div", "p", "br", "table", "thead", "tbody", "tr", "th", "td"}
    assert (TEMPLATE if "std::" in shown else shown) in "".join(page.itertext())


def test_a_run_passes_no_escape_on_to_the_terminal(ipro, build):
    name = "a\x1b[2J\udcffb"
    (ipro.folder / name).write_bytes(build("ailments.c", "-O0").read_bytes())
    (ipro.folder / name).chmod(0o755)
    process = ipro("run", "--meta", f"{name}={name}", f"./{name}", "hot_spot", "cured", errors="strict")
    assert process.returncode == 0
    assert "\x1b" not in process.stderr
    assert "Build a\\x1b[2J\ufffdb with -O2" in process.stderr
