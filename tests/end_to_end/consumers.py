# SPDX-License-Identifier: MIT
"""What other tools make of ipro's exports."""

import collections
import json
import re

from pycubexr import CubexParser


def shown(name):
    """A name of ipro's JSON, as an export spells it."""
    name = name.replace("\uffff", "\ufffd")
    return re.sub(r"[\x00-\x1f]", lambda match: f"\\x{ord(match[0]):02x}", name) if name.strip(" ") else "[unnamed]"


def output_of(ipro, *command):
    process = ipro.bare(*command, errors="strict")
    complaints = [line for line in process.stderr.splitlines() if "as range, not regexp" not in line]
    assert (process.returncode, complaints) == (0, []), process.stderr
    return process.stdout


def hatchet_rows(frame):
    """By path, for a frame that is indexed by node alone."""
    return {tuple(step.frame["name"] for step in node.path()): row for node, row in frame.iterrows()}


def cube_values(file, metric, **options):
    """By path below the root, a value for each location."""
    with CubexParser(file) as cube:
        values = cube.get_metric_values(cube.get_metric_by_name(metric))
        found = {}
        pending = [((), root) for root in cube.get_root_cnodes()]
        for path, node in pending:
            row = values.cnode_values(node, **options)
            found[path] = found[path] + row if path in found else row
            pending += [((*path, child.region.name), child) for child in node.get_children()]
        return found


def callgrind_costs(ipro, file, event, *options):
    """The total, and by function."""
    text = output_of(ipro, "callgrind_annotate", "--auto=no", "--threshold=100", f"--show={event}", *options, file)
    costs = collections.Counter()
    for cost, name in re.findall(r"^ *([\d,]+) \([ \d.]+%\) +.*?:(.*) \[.*\]$", text, re.M):
        costs[name] += int(cost.replace(",", ""))
    return int(re.search(r"([\d,]+) .*PROGRAM TOTALS", text)[1].replace(",", "")), costs


def pprof_costs(ipro, file, *options):
    """Flat and cumulative, by function, in the file's own unit."""
    text = output_of(ipro, "go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", *options, file)
    rows = re.findall(r"^ *(-?[\d.]+)\S* +\S+% +\S+% +(-?[\d.]+)\S* +\S+%  (.*?)(?: \(.*inline\))?$", text, re.M)
    return [{row[2]: float(row[column]) for row in rows if float(row[column])} for column in (0, 1)]


def speedscope_weights(file):
    """By profile and path, after checking the structure of speedscope's file-format-spec.ts."""
    document = json.loads(file.read_text(encoding="utf-8"))
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    frames, profiles = document["shared"]["frames"], {}
    assert all(frame["name"] and set(frame) <= {"name", "file", "line"} for frame in frames)
    assert 0 <= document["activeProfileIndex"] < len(document["profiles"])
    for profile in document["profiles"]:
        assert (profile["type"], profile["startValue"]) == ("sampled", 0)
        assert profile["unit"] in {"none", "seconds", "bytes"}
        assert len(profile["samples"]) == len(profile["weights"])
        assert abs(sum(profile["weights"]) - profile["endValue"]) <= 1e-9 * profile["endValue"]
        weights = profiles[profile["name"]] = collections.Counter()
        for stack, weight in zip(profile["samples"], profile["weights"]):
            assert weight > 0
            assert min(stack) >= 0
            weights[tuple(frames[index]["name"] for index in stack)] += weight
    return profiles


Otf2Event = collections.namedtuple("Otf2Event", "kind location ns text")


def otf2_events(ipro, anchor):
    output_of(ipro, "otf2-print", "--silent", "--warnings-as-errors", anchor)
    text = re.sub(r"\n +(ADDITIONAL ATTRIBUTES)", r" \1", output_of(ipro, "otf2-print", anchor))
    lines = re.findall(r"^([A-Z_]+) +(\d+) +(\d+) *(.*)$", text, re.M)
    return [Otf2Event(kind, int(location), int(ns), rest) for kind, location, ns, rest in lines]


def otf2_visits(events):
    """Each one's path, nanoseconds and attributes."""
    open_on, visits = collections.defaultdict(list), []
    for event in events:
        stack = open_on[event.location]
        name = re.match(r'Region: "(.*)" <\d+>($| ADDITIONAL)', event.text)
        if event.kind == "ENTER":
            stack.append((name[1], event))
        elif event.kind == "LEAVE":
            path, (entered_name, entry) = tuple(outer for outer, _ in stack), stack.pop()
            assert entered_name == name[1]
            attributes = {key: int(value) for key, value in re.findall(r'\("(\w+)" <\d+>; UINT64; (\d+)', entry.text)}
            visits.append((path, event.ns - entry.ns, attributes))
    assert not any(open_on.values())
    return visits
