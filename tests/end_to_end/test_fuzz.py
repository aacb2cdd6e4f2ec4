# SPDX-License-Identifier: MIT
"""Each parser under libFuzzer: briefly with a fixed seed, or for IPRO_FUZZ_SECONDS with a new one."""

import gzip
import os

import pytest
from foreign_files import FILES, FOLDED, as_bytes

FUZZER = os.environ.get("IPRO_FUZZER")
SECONDS = os.environ.get("IPRO_FUZZ_SECONDS")
pytestmark = pytest.mark.skipif(not FUZZER, reason="scripts/test --strict builds the fuzzer")

MEMCHECK = """==7== Invalid read of size 1
==7==    at 0x10: f (/p.c:5)
==7==  Address 0x4 is 0 bytes after a block of size 4 alloc'd
==7==    at 0x30: g (in /p)
==7== \n==7== 16 bytes in 1 blocks are definitely lost in loss record 2 of 2
==7==    at 0x30: g (/p.c:2)
"""


def seed_of(ipro, program, name):
    if name == "gmon":
        ipro.bare(program, "1000000", check=True)
        return (ipro.folder / "gmon.out").read_bytes()
    if name == "ipro":
        ipro("import", "-", "-o", "out.ipro", input=FILES["callgrind"][0], check=True)
        return (ipro.folder / "out.ipro").read_bytes()
    return as_bytes(MEMCHECK if name == "memcheck" else FILES[name][0])


@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", [*FILES, "gmon", "ipro", "memcheck"])
def test_no_input_crashes_the_parser(ipro, build, name):
    program = build("graph.c", "-pg", "-fno-omit-frame-pointer")
    (ipro.folder / "corpus").mkdir()
    (ipro.folder / "corpus/seed").write_bytes(seed_of(ipro, program, name))
    if name == "folded":
        (ipro.folder / "corpus/packed").write_bytes(gzip.compress(FOLDED.encode("utf-16"), mtime=0))
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=2000"]
    settings = [f"IPRO_FUZZ_FORMAT={name}", f"IPRO_FUZZ_EXECUTABLE={program}"]
    with open(ipro.folder / "log", "w") as log:
        fuzzer = ipro.spawn(*settings, "setarch", "-R", FUZZER, *length, "-timeout=60", "corpus", stderr=log)
        fuzzer.wait()
    said = (ipro.folder / "log").read_text(errors="replace")
    assert fuzzer.returncode == 0, said[-6000:]
    assert "\nDone " in said, said[-6000:]
