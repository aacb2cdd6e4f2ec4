# SPDX-License-Identifier: MIT
"""Pretended machines: small trees of /sys and /proc for IPRO_SYSROOT, in the kernel's own formats."""

from dataclasses import dataclass

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
CPU = "sys/devices/system/cpu"
NODE = "sys/devices/system/node"


@dataclass
class Cache:
    level: int
    kind: str
    size: int  # 0: firmware need not give it
    ways: int
    cores: int  # that share one


SMALL_CACHES = (Cache(1, "Data", 32 * KIB, 8, 1), Cache(2, "Unified", 256 * KIB, 8, 1))


def mask(cpus):
    digits = f"{sum(1 << cpu for cpu in cpus):x}"
    digits = digits.zfill(-(-len(digits) // 8) * 8)
    return ",".join(digits[start : start + 8] for start in range(0, len(digits), 8))


def x86(vendor="GenuineIntel", family=6, model=0x55, stepping=7, name="Pretended Xeon", flags="fpu sse2 avx2 avx512f"):
    """An entry of /proc/cpuinfo, without its first line."""
    return (
        f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\nmodel name\t: {name}\n"
        f"stepping\t: {stepping}\nflags\t\t: {flags}\n"
    )


def aarch64(implementer=0x41, part=0xD0C, variant=3, revision=1, features="fp asimd atomics"):
    return (
        f"BogoMIPS\t: 50.00\nFeatures\t: {features}\nCPU implementer\t: {implementer:#04x}\nCPU architecture: 8\n"
        f"CPU variant\t: {variant:#x}\nCPU part\t: {part:#05x}\nCPU revision\t: {revision}\n"
    )


class Machine:
    """Each socket is a memory node. As on x86, the second threads of all cores are numbered after the first ones."""

    def __init__(self, root, sockets=1, cores=2, threads=1, caches=SMALL_CACHES, node_bytes=4 * GIB, processor=None):
        self.root, self.env = root, {"IPRO_SYSROOT": str(root)}
        self.count = sockets * cores * threads

        def cpus_of(first_core, count):
            return [core + thread * sockets * cores for core in range(first_core, first_core + count)
                    for thread in range(threads)]  # fmt: skip

        for core in range(sockets * cores):
            for cpu in cpus_of(core, 1):
                self.write(
                    f"{CPU}/cpu{cpu}/topology",
                    core_id=core % cores,
                    core_cpus=mask(cpus_of(core, 1)),
                    physical_package_id=core // cores,
                    package_cpus=mask(cpus_of(core - core % cores, cores)),
                )
                for index, cache in enumerate(caches):
                    self._add_cache(f"{CPU}/cpu{cpu}/cache/index{index}", cache)
                    sharers = cpus_of(core - core % cache.cores, cache.cores)
                    self.write(f"{CPU}/cpu{cpu}/cache/index{index}", shared_cpu_map=mask(sharers))
        for socket in range(sockets):
            self.node(socket, cpus_of(socket * cores, cores), node_bytes)
        self.write(CPU, online=f"0-{self.count - 1}")
        self.write("proc/sys/kernel", ostype="Linux", osrelease="6.1.0-pretended")
        self.processors(*[processor or x86()] * self.count)
        self.memory(sockets * node_bytes, sockets * node_bytes // 2)

    def write(self, folder, files=None, **more):
        for name, content in ((files or {}) | more).items():
            path = self.root / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{content}\n")
        return self

    def _add_cache(self, folder, cache):
        self.write(folder, level=cache.level, type=cache.kind)
        if cache.size:
            sets = cache.size // 64 // cache.ways
            self.write(folder, size=f"{cache.size // KIB}K", coherency_line_size=64, number_of_sets=sets)

    def processors(self, *entries):
        return self.write("proc", cpuinfo="\n".join(f"processor\t: {i}\n{entry}" for i, entry in enumerate(entries)))

    def node(self, number, cpus, size):
        meminfo = f"Node {number} MemTotal:       {size // KIB} kB"
        return self.write(f"{NODE}/node{number}", cpumap=mask(cpus), meminfo=meminfo)

    def memory(self, total, available):
        sizes = {"MemTotal": total, "MemFree": available // 4, "MemAvailable": available, "Hugepagesize": 2 * MIB}
        return self.write("proc", meminfo="\n".join(f"{name}: {size // KIB:>12} kB" for name, size in sizes.items()))

    def allow(self, cpus, nodes="0-63"):
        return self.write("proc/self", status=f"Name:\tipro\nCpus_allowed_list:\t{cpus}\nMems_allowed_list:\t{nodes}")

    def pci_device(self, address, class_code, vendor, device, **more):
        numbers = {"class": f"{class_code:#08x}", "vendor": f"{vendor:#06x}", "device": f"{device:#06x}"}
        return self.write(f"sys/bus/pci/devices/{address}", numbers, **more)

    def contents(self):
        return {str(path.relative_to(self.root)): path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def cgroup_v2(self, own, groups, mount_root="/"):
        """`groups` has the files of each folder below the mount."""
        mountinfo = f"30 24 0:26 {mount_root} /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"
        self.write("proc/self", cgroup=f"0::{own}", mountinfo=mountinfo)
        for folder, files in groups.items():
            self.write(f"sys/fs/cgroup/{folder}", files)
        return self

    def cgroup_v1(self, own, groups, mount_root="/"):
        """With an empty version 2 beside it, as systemd has. A file goes to the hierarchy that its name starts with."""
        hierarchies = {"cpuset": "cpuset", "cpu": "cpu,cpuacct", "memory": "memory", "pids": "pids"}
        lines = [f"{i}:{name}:{own}" for i, name in enumerate(hierarchies.values(), 1)] + ["0::/"]
        mounts = [f"3 2 0:9 {mount_root} /sys/fs/cgroup/{n} rw - cgroup cgroup rw,{n}" for n in hierarchies.values()]
        mounts.append("4 2 0:8 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw")
        self.write("proc/self", cgroup="\n".join(lines), mountinfo="\n".join(mounts))
        self.write("sys/fs/cgroup/unified", {"cgroup.controllers": ""})
        for folder, files in groups.items():
            for controller, hierarchy in hierarchies.items():
                own_files = {name: text for name, text in files.items() if name.startswith(f"{controller}.")}
                self.write(f"sys/fs/cgroup/{hierarchy}/{folder}", own_files, tasks="")
        return self


def intel_server(root):
    """Two sockets of four cores with two threads."""
    caches = (
        Cache(1, "Data", 32 * KIB, 8, 1),
        Cache(1, "Instruction", 32 * KIB, 8, 1),
        Cache(2, "Unified", MIB, 16, 1),
        Cache(3, "Unified", 11 * MIB, 11, 4),
    )
    return Machine(root, sockets=2, cores=4, threads=2, caches=caches, node_bytes=48 * GIB)


def arm_server(root):
    """Four Neoverse N1 cores, whose last cache has no size."""
    caches = (Cache(1, "Data", 64 * KIB, 4, 1), Cache(2, "Unified", MIB, 8, 1), Cache(3, "Unified", 0, 0, 4))
    return Machine(root, cores=4, caches=caches, processor=aarch64())
