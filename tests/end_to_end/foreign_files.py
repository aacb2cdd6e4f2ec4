# SPDX-License-Identifier: MIT
"""A small file in each format that ipro reads, written from the format's description, with the totals that it holds."""

import io
import json
import struct
import tarfile
import zlib

CALI = r"""__rec=node,id=12,attr=10,data=276,parent=3
__rec=node,id=13,attr=8,data=region,parent=12
__rec=node,id=14,attr=10,data=2113,parent=5
__rec=node,id=15,attr=8,data=avg#inclusive#sum#time.duration,parent=14
__rec=node,id=16,attr=8,data=sum#inclusive#sum#time.duration,parent=14
__rec=node,id=30,attr=13,data=main
__rec=ctx,ref=30,attr=15=16,data=2=8
__rec=node,id=20,attr=13,data=step,parent=30
__rec=node,id=21,attr=13,data=f(a\,b\=1),parent=20
__rec=ctx,ref=21,attr=15=16,data=1.5=6e0
__rec=node,id=26,attr=10,data=588,parent=3
__rec=node,id=27,attr=8,data=jobsize,parent=26
__rec=node,id=28,attr=27,data=4
__rec=globals,ref=28
"""

JSON_SPLIT = {
    "data": [[0, 1.0, 0], [1, 2.0, 0], [0, 3.0, 1], [1, 4.0, 1]],
    "columns": ["mpi.rank", "time", "path"],
    "column_metadata": [{"is_value": True}, {"is_value": True, "attribute.unit": "msec"}, {"is_value": False}],
    "nodes": [{"label": "main", "column": "path"}, {"label": "solve", "column": "path", "parent": 0}],
    "cluster": "alpha",
}

# main calls even, even and odd call each other, and both call leaf.
CALLGRIND = """# callgrind format
creator: callgrind-3.19.0
cmd: ./app
positions: instr line
events: Ir Dr

ob=(1) /bin/app
fl=(1) app.c
fn=(1) main
0x10 3 10 1
cfn=(2) even
calls=1 0x20 8
+2 * 190 19
fn=(2)
0x20 8 40 4
cfn=(3) odd
calls=2 +16 12
* +1 240 24
cfi=(2) leaf.c
cfn=(4) leaf
calls=2 0x40 1
* * 30 3
fn=(3)
0x30 12 50 5
cfn=(2)
calls=1 -16 8
* * 90 9
cfi=(2)
cfn=(4)
calls=2 0x40 1
* * 70 7
fl=(2)
fn=(4)
0x40 1 60 6
+4 +1 40 4

totals: 200 20
"""

MASSIF = """desc: (none)
cmd: ./app
time_unit: ms
#-----------
snapshot=0
#-----------
time=0
mem_heap_B=0
mem_heap_extra_B=0
mem_stacks_B=0
heap_tree=empty
#-----------
snapshot=1
#-----------
time=20
mem_heap_B=1003
mem_heap_extra_B=29
mem_stacks_B=0
heap_tree=peak
n2: 1003 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n2: 1000 0x1091C0: ns::take(int (*)()) (app.cpp:5)
  n0: 600 0x1091D0: main (in /bin/app)
  n0: 400 0x1091E0: worker (app.cpp:9)
 n0: 3 in 1 place, below massif's threshold (1.00%)
"""

PERF_SCRIPT = """# hostname : alpha
Web Content 2  10/11 [001] 5.000100:    2000000 cpu-clock:
\t    6f1 _Z5gammav+0x10 (/my apps/app)
\t    789 main+0x5 (/my apps/app)

dd 12/12 [000] 5,000200:    1000000 cpu-clock:
\t    6f1 f(int) (inlined)
\t    789 main+0x9 (/my apps/app)

"""

FOLDED = "main;solve;dot 30\nmain;solve 5\nmain;read file 7\nmain;solve;dot 8\n"

OPREPORT = """CPU: Core 2, speed 2000 MHz (estimated)
Counted CPU_CLK_UNHALTED events (Clock cycles) with a unit mask of 0x00 (Unhalted) count 1000
Counted L2_MISS events (Misses) with a unit mask of 0x00 (All) count 10
samples  %        samples  %        linenr info                 image name               symbol name
700      70.0000  5        50.0000  app.c:5                     app                      solve(int, double)
200      20.0000  5        50.0000  (no location information)   anon (tgid:7 range:0x1-0x2) (no symbols)
100      10.0000  0              0  app.c:20                    app                      main
"""

OPREPORT_XML = """<?xml version="1.0" ?>
<profile schemaversion="3.1" processor="Core 2">
<setup><eventsetup id="0" eventname="CPU_CLK_UNHALTED" unitmask="0" setupcount="1000"/></setup>
<binary name="/bin/app"><count>900</count>
<symbol idref="0"><callers><symbol idref="1"><count>700</count></symbol></callers><count>700</count></symbol>
<module name="/lib/libc.so"><count>200</count><symbol idref="1"><count>200</count></symbol></module>
</binary>
<symboltable><symboldata id="0" name="solve&lt;int&gt;" file="app.c" line="5"/><symboldata id="1" name="memcpy"/>
</symboltable>
</profile>
"""

RAJAPERF = """Mean Runtime Report (sec.)  ,  ,  ,
Kernel        , Base_Seq , Base_Seq , RAJA_Seq
Kernel        , default  , library  , default
Stream_TRIAD  , 0.250000 ,  Not run , 1.125000
Basic_DAXPY   , 0.500000 , 0.400000 , 0.600000
"""

STREAM = """STREAM version $Revision: 5.10 $
Array size = 10000000 (elements), Offset = 0 (elements)
Number of Threads counted = 4
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           16000.0     0.010500     0.010000     0.011000
Scale:          15000.5     0.010900     0.010666     0.011000
Add:            20000.0     0.012500     0.012000     0.013000
Triad:          24000.0     0.010500     0.010000     0.011000
Solution Validates: avg error less than 1.000000e-13 on all three arrays
"""

# Two ranks for 10 s, of which one is in MPI for 1 s and the other for 5.
TALP = {
    "dlbVersion": "3.6.0",
    "Application": {
        "Global": {"numCpus": 2, "numMpiRanks": 2, "numNodes": 1, "elapsedTime": 10**10, "usefulTime": 14 * 10**9}
        | {"mpiTime": 6 * 10**9, "minMpiNormdProc": 10**9, "minMpiNormdNode": 3 * 10**9, "parallelEfficiency": 0.7}
        | {"cycles": 0, "instructions": 0}
    },
}

VARIORUM = "".join(
    json.dumps({"alpha": {"timestamp": 10**6 * i, "power_node_watts": watts, "socket_0": socket}}) + "\n"
    for i, watts in enumerate([100, 140])
    for socket in [{"power_mem_watts": -1.0, "energy_cpu_joules": 500 + 70 * i, "power_gpu_watts": {"GPU_0": 30}}]
)

GOOGLE_BENCHMARK = {
    "context": {"executable": "./bench", "mhz_per_cpu": 2000},
    "benchmarks": [
        {"name": "sort/8", "iterations": 10, "real_time": 2, "cpu_time": 1, "time_unit": "us", "misses": float("nan")},
        {"name": "sort/8", "iterations": 10, "real_time": 4, "cpu_time": 1, "time_unit": "us"},
        {"name": "sort/8_mean", "run_name": "sort/8", "aggregate_name": "mean", "real_time": 3, "time_unit": "us"},
        {"name": "sort/8_stddev", "run_name": "sort/8", "aggregate_name": "stddev", "real_time": 9, "time_unit": "us"},
        {"name": 'NaN " nan', "iterations": 1, "real_time": 5, "cpu_time": 5, "time_unit": "ms"},
        {"name": "broken", "error_occurred": True, "real_time": 0},
    ],
}


def cubex():
    """R(A(C(E)), B(D)) on two ranks: a big-endian, compressed, inclusive metric, and a plain largest value."""
    regions = "".join(
        f'<region id="{i}" mod="" begin="-1"><name>{name}</name></region>' for i, name in enumerate("RACEBD")
    )
    calls = "(0(1(2(3)))(4(5)))".replace(")", "</cnode>")
    for i in range(6):
        calls = calls.replace(f"({i}", f'<cnode id="{5 - i}" calleeId="{i}">')
    ranks = "".join(
        f'<locationgroup Id="{i}"><rank>{i}</rank><location Id="{i}"><rank>0</rank></location></locationgroup>'
        for i in range(2)
    )
    anchor = f"""<?xml version="1.0" encoding="UTF-8"?><cube version="4.4"><metrics>
    <metric id="0" type="EXCLUSIVE"><uniq_name>max_time</uniq_name><dtype>MAXDOUBLE</dtype><uom>sec</uom></metric>
    <metric id="1" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype><uom>sec</uom></metric>
    <metric id="2" type="POSTDERIVED"><uniq_name>d</uniq_name><cubeplaggr cubeplaggrtype=plus>1</cubeplaggr></metric>
    </metrics><program>{regions}{calls}</program>
    <system><systemtreenode Id="0"><name>node alpha</name>{ranks}</systemtreenode></system></cube>"""
    blocks = [zlib.compress(struct.pack(">2d", time, 2 * time)) for time in (20, 10, 7, 4, 1, 5)]
    table = [(16 * i, sum(map(len, blocks[:i])), len(block)) for i, block in enumerate(blocks)]
    members = {
        "0.index": b"CUBEX.INDEX" + struct.pack("<IHB3I", 1, 0, 1, 2, 0, 4),
        "0.data": b"CUBEX.DATA" + struct.pack("<4d", 20, 40, 3, 2),
        "1.index": b"CUBEX.INDEX" + struct.pack(">IHB", 1, 0, 3),
        "1.data": b"ZCUBEX.DATA" + struct.pack(">19Q", 6, *sum(table, ())) + b"".join(blocks),
        "anchor.xml": anchor.encode(),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return archive.getvalue().rstrip(b"\0")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(
        varint(key << 3) + varint(value)
        if isinstance(value, int)
        else varint(key << 3 | 2) + varint(len(value)) + value
        for key, value in fields
    )


PPROF = message(
    (1, message((1, 1), (2, 2))),
    (1, message((1, 3), (2, 4))),
    (2, message((1, bytes([9, 8])), (2, 3), (2, 3 * 10**7))),
    (2, message((1, 8), (2, varint(1) + varint(10**7)))),
    (4, message((1, 8), (4, message((1, 1), (2, 3))))),
    (4, message((1, 9), (4, message((1, 3), (2, 7))), (4, message((1, 2), (2, 5))))),
    *((5, message((1, i), (2, 4 + i))) for i in (1, 2, 3)),
    *((6, text.encode()) for text in ["", "samples", "count", "cpu", "nanoseconds", "main", "solve", "inlined"]),
)

GPERFTOOLS = (
    struct.pack(">15I", 0, 3, 0, 10000, 0, 3, 2, 0x1010, 0x1021, 0, 1, 0x1030, 0, 1, 0)
    + b"00001000-00002000 r-xp 00000000 08:01 1 /no such/app\n"
)

# For each: the file, and the totals of its tree in its main metric.
FILES = {
    "cali": (CALI, {"main": 8, "main/step": 6, "main/step/f(a,b=1)": 6}),
    "json-split": (json.dumps(JSON_SPLIT, indent=1), {"main": 0.01, "main/solve": 0.007}),
    "cubex": (cubex(), {"R": 60, "R/A": 30, "R/B": 21, "R/A/C": 12, "R/A/C/E": 3, "R/B/D": 15}),
    "talp": (json.dumps(TALP, indent=1), {"Global": 10}),
    "callgrind": (
        CALLGRIND,
        {"main": 200, "main/even": 190, "main/even/odd": 120, "main/even/leaf": 30, "main/even/odd/leaf": 70},
    ),
    "massif": (
        MASSIF,
        {"main": 600, "main/ns::take(int (*)())": 600, "worker": 400, "worker/ns::take(int (*)())": 400}
        | {"[below threshold]": 3},
    ),
    "gperftools": (GPERFTOOLS, {"app+0x20": 0.03, "app+0x20/app+0x10": 0.03}),
    "pprof": (PPROF, {"main": 0.04, "main/solve": 0.03, "main/solve/inlined": 0.03}),
    "opreport": (OPREPORT, {"solve(int, double)": 700, "(no symbols)": 200, "main": 100}),
    "opreport-xml": (OPREPORT_XML, {"solve<int>": 700, "memcpy": 200}),
    "perf-script": (PERF_SCRIPT, {"main": 0.003, "main/gamma()": 0.002, "main/f(int)": 0.001}),
    "folded": (FOLDED, {"main": 50, "main/solve": 43, "main/solve/dot": 38, "main/read file": 7}),
    "rajaperf": (
        RAJAPERF,
        {"Stream_TRIAD": None, "Stream_TRIAD/Base_Seq-default": 0.25, "Stream_TRIAD/RAJA_Seq-default": 1.125}
        | {"Basic_DAXPY": None, "Basic_DAXPY/Base_Seq-default": 0.5, "Basic_DAXPY/Base_Seq-library": 0.4}
        | {"Basic_DAXPY/RAJA_Seq-default": 0.6},
    ),
    "stream": (STREAM, {"Copy": 16000, "Scale": 15000.5, "Add": 20000, "Triad": 24000}),
    "variorum": (VARIORUM, {"alpha": 120, "alpha/socket_0": None, "alpha/socket_0/GPU_0": None}),
    "google-benchmark": (json.dumps(GOOGLE_BENCHMARK, indent=1), {"sort/8": 3e-6, 'NaN " nan': 0.005}),
}


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data
