"""The RDMA table: how long the machines take over each cell, and how soon the emulated NIC does.

Arguments: how many seeds (20), and for how many seconds each `holds` cell is stressed (10).
"""

import statistics
import sys

from harness import heading, heddle, row

MACHINES = ["rdma-word", "rdma-line", "rdma-ordered"]


def explored(protocol: str, machine: str, expected: str) -> str:
    words = ["explore", protocol, "--machine", machine]
    sizes = [["--actors", 2, "--ops", 2], ["--actors", 3, "--ops", 1]]
    runs = [heddle(*words, *size) for size in (sizes if expected == "holds" else [[]])]
    if any(run["verdict"] != expected for run in runs):
        return "WRONG"
    return f"{expected} in " + " and ".join(f"{run.cpu_seconds:.2f} s" for run in runs)


def stressed(protocol: str, machine: str, expected: str, seeds: int, seconds: int) -> str:
    words = ["stress", protocol, "--machine", machine, "--shrink-time", 0]
    if expected == "holds":
        run = heddle(*words, "--time", seconds)
        return f"{run['verdict']}, {run['rounds']:,} rounds"
    runs = [heddle(*words, "--time", 10, "--seed", seed) for seed in range(seeds)]
    caught = sum(run["verdict"] == "violated" for run in runs)
    times = [run.seconds for run in runs]
    return f"{caught}/{seeds}, median {statistics.median(times):.2f} s, most {max(times):.2f} s"


def main(seeds: int = 20, seconds: int = 10) -> None:
    table = {
        one["protocol"]: one["expected"]
        for one in heddle("list").results
        if one["protocol"].startswith(("rdma-read/", "rdma-counter/"))
    }
    heading("explore, CPU time (holds: 2x2 and 3x1)", *MACHINES)
    for name, expected in table.items():
        row(name, *(explored(name, machine, expected[machine]) for machine in MACHINES))
    heading("stress on threads", *MACHINES)
    for name, expected in table.items():
        row(name, *(stressed(name, on, expected[on], seeds, seconds) for on in MACHINES))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
