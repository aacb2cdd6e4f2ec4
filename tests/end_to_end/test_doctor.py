# SPDX-License-Identifier: MIT
"""ipro doctor. The commands that it prints are run only on pretended machines."""

import json
import re
import shutil

import pytest
from machines import CPU, Machine, aarch64, x86

THP = "sys/kernel/mm/transparent_hugepage"
CLOCKS = "sys/devices/system/clocksource/clocksource0"
KERNEL = "proc/sys/kernel"
SETTINGS = ["clock", "governor", "turbo", "smt", "randomisation", "huge-pages", "numa-balancing"]
READ_FROM_FILES = [*SETTINGS, "isolation", "quota", "load", "virtualisation"]


def examine(ipro, *checks, **options):
    words = [f"--check={check}" for check in checks]
    return {row["check"]: row for row in json.loads(ipro.output("doctor", "--format=json", *words, **options))["rows"]}


def examine_one(ipro, check, machine=None, **options):
    if machine:
        options["env"] = machine.env | options.get("env", {})
    (row,) = examine(ipro, check, **options).values()
    return row


def states(rows):
    return {check: row["state"] for check, row in rows.items()}


def obey(ipro, machine, commands):
    """With the paths made relative, and shell functions in place of sudo and sysctl."""
    script = "\n".join(commands).replace(" /sys/", " sys/")
    assert " /" not in script
    stand_ins = 'sudo() { "$@"; }; sysctl() { echo "${2#*=}" > "proc/sys/$(echo "${2%=*}" | tr . /)"; }'
    process = ipro.bare("sh", "-ec", f"{stand_ins}\n{script}", cwd=machine.root)
    assert (process.returncode, process.stderr) == (0, "")


@pytest.fixture
def machine(ipro):
    return Machine(ipro.folder / "root", caches=())


@pytest.fixture
def untuned(ipro):
    machine = Machine(ipro.folder / "root", sockets=2, cores=1, threads=2, caches=())
    for policy, governor in {0: "powersave", 1: "performance", 2: "schedutil", 10: "powersave"}.items():
        machine.write(f"{CPU}/cpufreq/policy{policy}", scaling_governor=governor)
    machine.write(CPU, {"intel_pstate/no_turbo": 0, "smt/control": "on"}).write(THP, enabled="always")
    machine.write(CLOCKS, current_clocksource="hpet", available_clocksource="tsc hpet acpi_pm ")
    return machine.write(KERNEL, randomize_va_space=1, numa_balancing=2)


def test_every_check_runs_here_and_jitter_is_measured(ipro):
    report = json.loads(ipro.output("doctor", "--format", "json"))
    rows, meta = report["rows"], report["meta"]
    listed = re.findall(r"^ {10}([\w-]+)", ipro.output("doctor", "--help").partition("--format")[0], re.MULTILINE)
    assert [row["check"] for row in rows] == listed
    assert all(row["finding"] and (row["command"] is None) == (row["undo"] is None) for row in rows)
    assert meta["noisy"] == sum(row["state"] == "noisy" for row in rows)
    assert 0 < meta["jitter_median"] <= meta["jitter_p99"] <= meta["jitter_max"]
    assert (rows[-1]["state"] == "noisy") == (meta["jitter_p99"] > 1.05 * meta["jitter_median"])
    assert [path.name for path in ipro.folder.rglob("*")] == ["spools"]


def test_the_fixes_cure_and_the_undos_restore(ipro, untuned):
    before = untuned.contents()
    rows = examine(ipro, *SETTINGS, env=untuned.env)
    assert untuned.contents() == before
    assert states(rows) == dict.fromkeys(SETTINGS, "noisy") | {"clock": "lacking"}

    obey(ipro, untuned, [row["command"] for row in rows.values()])
    cured = examine(ipro, *SETTINGS, env=untuned.env)
    assert states(cured) == dict.fromkeys(SETTINGS, "ok") | {"smt": "noisy"}  # no kernel takes the siblings away
    assert untuned.contents()[f"{CPU}/smt/control"] == b"off\n"
    assert not any(row["command"] for row in cured.values())

    obey(ipro, untuned, [row["undo"] for row in reversed(rows.values())])
    assert untuned.contents() == before


def test_commands_fit_80_columns_and_can_still_be_pasted(ipro, untuned):
    text = ipro.output("doctor", *(f"--check={check}" for check in SETTINGS), env=untuned.env | {"COLUMNS": "80"})
    assert max(map(len, text.splitlines())) <= 80
    assert " \\\n" in text
    before = untuned.contents()
    fixes, undos = (re.findall(rf"{title}: ((?:.*\\\n)*.*)", text) for title in ["Fix", "Undo"])
    assert len(fixes) == len(undos) == len(SETTINGS)
    obey(ipro, untuned, fixes)
    assert untuned.contents()[f"{CPU}/cpufreq/policy10/scaling_governor"] == b"performance\n"
    obey(ipro, untuned, undos)
    assert untuned.contents() == before


@pytest.mark.parametrize(
    ("check", "files", "state", "words"),
    [
        ("governor", {f"{CPU}/cpufreq/policy0/scaling_governor": "ondemand"}, "noisy", "echo ondemand | sudo tee"),
        ("turbo", {f"{CPU}/cpufreq/boost": 1}, "noisy", f"echo 0 | sudo tee /{CPU}/cpufreq/boost"),
        ("turbo", {f"{CPU}/cpufreq/boost": 0, f"{CPU}/cpufreq/policy0/boost": 1}, "ok", "off"),
        ("turbo", {f"{CPU}/cpufreq/policy0/boost": 1}, "noisy", "policy*/boost"),
        ("smt", {}, "ok", "one thread"),
        ("huge-pages", {f"{THP}/enabled": "always [madvise] never"}, "ok", "programs that ask"),
        ("huge-pages", {f"{THP}/enabled": "always madvise [never]"}, "note", "echo never"),
        ("isolation", {f"{CPU}/isolated": ""}, "note", "isolcpus"),
        ("isolation", {f"{CPU}/isolated": "2-3,6"}, "ok", "taskset -c 2 "),
        ("numa-balancing", {f"{KERNEL}/numa_balancing": 1}, "ok", "one node"),
        ("load", {"proc/loadavg": "0.20 5.00 5.00 1/99 7"}, "ok", "0.20"),
        ("load", {"proc/loadavg": "1.75 0.10 0.10 3/99 7"}, "noisy", "1.75"),
        ("virtualisation", {}, "ok", "no sign"),
        ("virtualisation", {".dockerenv": ""}, "note", "container"),
        ("virtualisation", {"proc/cpuinfo": x86(flags="sse2 hypervisor")}, "noisy", "virtual machine"),
        ("virtualisation", {"proc/stat": "cpu  60 0 15 900 50 0 0 25 0 0"}, "noisy", "25.0%"),
        ("virtualisation", {"proc/cpuinfo": aarch64(), "sys/class/dmi/id/product_name": "KVM"}, "noisy", "virtual"),
        ("accounting", {"proc/self/io": ""}, "lacking", "CONFIG_SCHED_INFO."),
        ("accounting", {"proc/self/io": "", "proc/self/schedstat": ""}, "ok", "counted"),
        ("power", {}, "note", "modprobe"),
        ("power", {"sys/class/hwmon/hwmon3/power1_input": 95000000}, "ok", "1 can be read"),
    ],
)
def test_a_finding_follows_the_machine(ipro, machine, check, files, state, words):
    row = examine_one(ipro, check, machine.write("", files))
    assert row["state"] == state
    assert words in " ".join(filter(None, row.values()))


@pytest.mark.parametrize(("quota", "state"), [("max", "ok"), (200000, "ok"), (150000, "noisy")])
def test_a_quota_is_noise_if_the_allowed_cpus_can_use_it_up(ipro, machine, quota, state):
    machine.cgroup_v2("/", {"": {"cpu.max": f"{quota} 100000"}})
    assert examine_one(ipro, "quota", machine)["state"] == state


@pytest.mark.parametrize("rubbish", [None, b"", b"on; touch x\n", b"\xff[\x1b]\n"])
def test_what_cannot_be_read_is_unknown_and_gets_no_command(ipro, untuned, rubbish):
    for name in untuned.contents():
        (untuned.root / name).unlink() if rubbish is None else (untuned.root / name).write_bytes(rubbish)
    rows = examine(ipro, *READ_FROM_FILES, env=untuned.env)
    assert states(rows) == dict.fromkeys(READ_FROM_FILES, "unknown")
    assert not any(row["command"] for row in rows.values())


def test_setarch_is_noticed(ipro):
    if ipro.bare("setarch", "-R", "true").returncode != 0:
        pytest.skip("this machine does not let a process turn randomisation off")
    assert examine_one(ipro, "randomisation", prefix=["setarch", "-R"])["state"] == "ok"


def test_energy_that_only_root_may_read(ipro, machine):
    machine.write("sys/class/powercap/intel-rapl:0", energy_uj=12345)
    (machine.root / "sys/class/powercap/intel-rapl:0/energy_uj").chmod(0)
    row = examine_one(ipro, "power", machine, **ipro.as_ordinary_user())
    assert row["command"] == "sudo chmod o+r /sys/class/powercap/*/energy_uj"


def test_perf_events_are_allowed_exactly_if_a_run_can_use_them(ipro):
    user = ipro.as_ordinary_user()
    works = ipro("run", "--clock", "perf", "--", "true", **user).returncode == 0
    assert examine_one(ipro, "perf-events", **user)["state"] == ("ok" if works else "lacking")


def test_counters_are_there_exactly_if_perf_can_count(ipro):
    counted = ipro.bare("perf", "stat", "-x,", "-e", "cycles:u", "true").stderr
    if "cpu_atom" in counted:
        pytest.skip("on cores of two kinds it depends on where the check runs")
    assert (examine_one(ipro, "counters")["state"] == "ok") == bool(re.search(r"^[1-9]\d*,", counted, re.MULTILINE))


@pytest.mark.parametrize(
    ("refusal", "files", "words"),
    [
        (
            "EACCES",
            {f"{KERNEL}/perf_event_paranoid": 4},
            "perf_event_paranoid=2 sudo sysctl -w kernel.perf_event_paranoid=4",
        ),
        ("EACCES", {f"{KERNEL}/perf_event_paranoid": 2}, "SELinux"),
        ("EPERM", {f"{KERNEL}/perf_event_paranoid": 4, "proc/self/status": "Seccomp:\t2"}, "seccomp"),
        ("ENOSYS", {}, "CONFIG_PERF_EVENTS"),
    ],
)
def test_a_refusal_of_perf_events_is_traced_to_its_cause(ipro, build, machine, refusal, files, words):
    deny = [build("deny_perf.c", f"-DREFUSAL={refusal}")]
    rows = examine(ipro, "perf-events", "counters", env=machine.write("", files).env, prefix=deny)
    assert states(rows) == {"perf-events": "lacking", "counters": "unknown"}
    assert words in " ".join(filter(None, rows["perf-events"].values()))


def test_sampling_is_tried_as_a_run_would(ipro, build, machine):
    assert examine_one(ipro, "sampling", machine)["state"] == "ok"
    assert "IPRO_SPOOL_DIR" in examine_one(ipro, "sampling", env={"IPRO_SPOOL_DIR": "nowhere"})["advice"]
    machine.write(KERNEL, osrelease="4.18.0")
    assert (
        "EINTR" in examine_one(ipro, "sampling", machine, prefix=[build("deny_perf.c", "-DREFUSAL=EPERM")])["finding"]
    )
    ipro.program = shutil.copy(ipro.program, ipro.folder)
    assert "cannot find the runtime" in examine_one(ipro, "sampling")["finding"]


def test_debug_info_is_looked_for_by_the_build_id(ipro):
    (library,) = re.findall(r"=> (\S*/libc\.so\S*)", ipro.bare("ldd", ipro.program).stdout)
    headers = ipro.bare("readelf", "--notes", "--sections", library).stdout
    first, rest = re.search(r"Build ID: (..)(\w+)", headers).groups()
    is_installed = ipro.bare("test", "-e", f"/usr/lib/debug/.build-id/{first}/{rest}.debug").returncode == 0
    assert examine_one(ipro, "debug-info")["state"] == ("ok" if is_installed or ".debug_info" in headers else "lacking")


def test_tools_are_looked_for_on_the_path(ipro, machine):
    tools, env = ["mpi", "valgrind", "perf-tool"], machine.env | {"PATH": str(machine.root / "bin")}
    rows = examine(ipro, *tools, env=env)
    assert states(rows) == {"mpi": "note", "valgrind": "lacking", "perf-tool": "lacking"}
    assert (rows["valgrind"]["advice"], rows["valgrind"]["command"]) == ("Install Valgrind.", None)
    machine.write("etc", debian_version=12)
    assert examine(ipro, *tools, env=env)["valgrind"]["command"] == "sudo apt-get install valgrind"
    for name in ["srun", "valgrind", "perf"]:
        (machine.write("bin", {name: ""}).root / "bin" / name).chmod(0o755)
    assert states(examine(ipro, *tools, env=env)) == dict.fromkeys(tools, "ok")


def test_optional_libraries_are_those_that_ipro_can_use(ipro):
    rows = examine(ipro, "expat", "otf2")
    assert (rows["expat"]["state"] == "ok") == ("libexpat" in ipro.bare("readelf", "-d", ipro.program).stdout)
    export = ipro("export", ipro.run("true", flags=["--trace"]).file, "--to", "otf2", "-o", "trace")
    assert (rows["otf2"]["state"] == "ok") == ("libotf2" not in export.stderr)


def test_an_unknown_check_draws_a_suggestion(ipro):
    process = ipro("doctor", "--check", "governer")
    assert (process.returncode, "did you mean 'governor'" in process.stderr) == (2, True)
