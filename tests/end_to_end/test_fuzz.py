# SPDX-License-Identifier: MIT
"""Each parser under libFuzzer: briefly with a fixed seed, or for IPRO_FUZZ_SECONDS with a new one."""

import gzip
import os

import pytest
from foreign_files import FILES, FOLDED, as_bytes

FUZZERS = os.environ.get("IPRO_FUZZERS")
SECONDS = os.environ.get("IPRO_FUZZ_SECONDS")
pytestmark = pytest.mark.skipif(not FUZZERS, reason="scripts/test --strict builds the fuzzers")

MEMCHECK = """==7== Invalid read of size 1
==7==    at 0x10: f (/p.c:5)
==7==  Address 0x4 is 0 bytes after a block of size 4 alloc'd
==7==    at 0x30: g (in /p)
==7== \n==7== 16 bytes in 1 blocks are definitely lost in loss record 2 of 2
==7==    at 0x30: g (/p.c:2)
"""
LANGUAGES = {
    "query": """{MATCH (p)->("*")->(2, q) WHERE p."name" =~ "ma.*" AND NOT q."time" >= 5 OR q IS LEAF}
        XOR {MATCH (".", p) WHERE p."module" STARTS WITH "a" AND p."depth" IS NOT NAN}""",
    "pattern": r"(?:solve|set)[a-z_]{1,3}::\w+?\((int)*\)$",
    "expression": 'rate [B/s] = max("Bytes/Rep" * meta(size), -1e3) / sqrt(time + 2) ^ 2',
    "configuration": 'runtime-report(output="a b",calc.inclusive=false) # why\nspot,metadata(size=3),event-trace',
    "suppressions": "# known\r\nleak:libfoo.so\n^std::*[abi:cxx11]$\n",
}


def seed_of(ipro, program, name):
    if name == "gmon":
        ipro.bare(program, "1000000", check=True)
        return (ipro.folder / "gmon.out").read_bytes()
    if name == "ipro":
        ipro("import", "-", "-o", "out.ipro", input=FILES["callgrind"][0], check=True)
        return (ipro.folder / "out.ipro").read_bytes()
    if name in LANGUAGES:
        return LANGUAGES[name].encode()
    return as_bytes(MEMCHECK if name == "memcheck" else FILES[name][0])


@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", [*FILES, "gmon", "ipro", "memcheck", *LANGUAGES])
def test_no_input_crashes_the_parser(ipro, build, name):
    program = build("graph.c", "-pg", "-fno-omit-frame-pointer")
    (ipro.folder / "corpus").mkdir()
    (ipro.folder / "corpus/seed").write_bytes(seed_of(ipro, program, name))
    if name == "folded":
        (ipro.folder / "corpus/packed").write_bytes(gzip.compress(FOLDED.encode("utf-16"), mtime=0))
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=2000"]
    settings = [f"IPRO_FUZZ_FORMAT={name}", f"IPRO_FUZZ_EXECUTABLE={program}"]
    target = f"{FUZZERS}/fuzz_{'languages' if name in LANGUAGES else 'readers'}"
    with open(ipro.folder / "log", "w") as log:
        fuzzer = ipro.spawn(*settings, "setarch", "-R", target, *length, "-timeout=60", "corpus", stderr=log)
        fuzzer.wait()
    said = (ipro.folder / "log").read_text(errors="replace")
    assert fuzzer.returncode == 0, said[-6000:]
    assert "\nDone " in said, said[-6000:]
