"""Programs as they stand: python3 bench/watch.py [PART...]"""

import json
import os
import pathlib
import statistics
import sys

from harness import BIN, ROOT, SCRATCH, Run, heading, heddle, row, run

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
        f"{statistics.median(inside(seen) / inside(bare) for bare, seen in pairs):.2f}",
        f"{statistics.median(seen.seconds / bare.seconds for bare, seen in pairs):.2f}",
    )


def built_stencil(name: str, *compiler: object) -> pathlib.Path:
    run(*compiler, "-O2", "-g", ROOT / "bench/programs/stencil.c", "-o", SCRATCH / name)
    return SCRATCH / name


def watched(*command: object) -> Run:
    done = run(*WATCH, "--", "mpirun", "-n", 2, *command)
    assert json.loads(done.output.splitlines()[-1])["verdict"] == "holds", done.output
    return done


def stencil() -> None:
    """Whole commands, so the judge's time is in those under watch."""
    plain = built_stencil("plain", "mpicc")
    instrumented = built_stencil("instrumented", BIN / "heddle", "build", "--", "mpicc")
    sanitized = built_stencil("sanitized", "mpicc", "-fsanitize=thread")
    sanitizer = ["env", "TSAN_OPTIONS=report_bugs=0", "setarch", "-R"]
    heading("grid, steps", "bare, s", "watch / bare", "built / bare", "TSan / bare", "built / TSan")
    for size in ((64, 50_000), (512, 1_000)):
        rounds = [
            (
                run("mpirun", "-n", 2, plain, *size).seconds,
                watched(plain, *size).seconds,
                watched(instrumented, *size).seconds,
                run("mpirun", "-n", 2, *sanitizer, sanitized, *size).seconds,
            )
            for _ in range(3)
        ]
        bare, *others = (statistics.median(one[n] for one in rounds) for n in range(4))
        ratios = [*(other / bare for other in others), others[1] / others[2]]
        row(f"{size[0]}², {size[1]:,}", f"{bare:.2f}", *(f"{ratio:.2f}" for ratio in ratios))


def memory() -> None:
    plain = built_stencil("plain", "mpicc")
    heading("calls of each rank", "peak MB, bare", "watched collectives", "watched stencil")
    for calls in (100_000, 1_000_000):
        runs = loop(calls, 64), loop(calls, 64, *WATCH, "--"), watched(plain, 8, calls // 4)
        row(f"{calls:,}", *(f"{one.peak_mb:.0f}" for one in runs))


def sampling() -> None:
    corpus = pathlib.Path(os.environ.get("HEDDLE_CORPUS_DIR", ROOT.parent / "shared/corpus"))
    source = corpus.parent / "cases/mpi/list_right.c"
    one = heddle("explore", source, "--actors", 3, "--strategy", "pct", "--time", "5s")
    heading("program", "verdict", "executions a second")
    row(source.name, one["verdict"], f"{one['executions'] / one['seconds']:,.0f}")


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
    parts = {part.__name__: part for part in (cost, stencil, memory, sampling, catch, grids)}
    for name in sys.argv[1:] or parts:
        parts[name]()
