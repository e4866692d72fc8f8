"""Programs as they stand: python3 bench/watch.py [cost] [memory] [catch] [grids]"""

import json
import os
import statistics
import sys

from harness import BIN, ROOT, Run, heading, heddle, row, run

WATCH = [BIN / "heddle", "watch", "--json"]


def use_mpi() -> None:
    os.environ.update(
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_rmaps_base_oversubscribe="1",
        OMPI_MCA_osc="sm,pt2pt",
        OMPI_MCA_pml="ob1",
        OMPI_MCA_odls_base_sigkill_timeout="0",
    )


def loop(calls: int, size: int, *before: object) -> Run:
    return run(*before, "mpirun", "-n", 2, BIN / "bench-collectives", calls, size)


def cost() -> None:
    pairs = [(loop(100_000, 65_536), loop(100_000, 65_536, *WATCH, "--")) for _ in range(15)]

    def inside(one: Run) -> float:
        return float(one.output.split()[0])

    heading("bare call, µs", "loop, watched / bare", "whole command, watched / bare")
    row(
        f"{statistics.median(10 * inside(bare) for bare, _ in pairs):.1f}",
        f"{statistics.median(inside(watched) / inside(bare) for bare, watched in pairs):.2f}",
        f"{statistics.median(watched.seconds / bare.seconds for bare, watched in pairs):.2f}",
    )


def memory() -> None:
    heading("calls of each rank", "peak MB, bare", "peak MB, watched")
    for calls in (10_000, 100_000, 1_000_000):
        bare, watched = loop(calls, 64), loop(calls, 64, *WATCH, "--")
        row(f"{calls:,}", f"{bare.peak_mb:.0f}", f"{watched.peak_mb:.0f}")


def catch() -> None:
    heading("list", "delays", "caught at the stray access", "holds")
    for variant, delays in (("two-word", "off"), ("two-word", "on"), ("locked", "on")):
        command = ["--", "mpirun", "-n", 3, BIN / "program-two_word_list", variant]
        runs = [run(*WATCH, "--delays", delays, "--seed", seed, *command) for seed in range(20)]
        results = [json.loads(one.output.splitlines()[-1]) for one in runs]
        row(
            variant,
            delays,
            sum(one.get("argument") == "target_disp" for one in results),
            sum(one["verdict"] == "holds" for one in results),
        )


def grids() -> None:
    heading("scatterv/two-level", "verdict", "operations", "s")
    # A scenario runs 8 times, so these are 160 scenarios of 64 grids.
    for name, flags in (
        (
            "10,240 generated grids on 6 ranks",
            ["--actors", 6, "--ops", 64, "--rounds", 1280, "--delays", "off"],
        ),
        (
            "88 x 77 on 9 ranks",
            ["--scenario", ROOT / "examples/scenarios/grid.json", "--rounds", 100],
        ),
    ):
        one = heddle("stress", "scatterv/two-level", *flags)
        row(name, one["verdict"], f"{one['operations']:,}", f"{one.seconds:.0f}")


if __name__ == "__main__":
    use_mpi()
    parts = {part.__name__: part for part in (cost, memory, catch, grids)}
    for name in sys.argv[1:] or parts:
        parts[name]()
