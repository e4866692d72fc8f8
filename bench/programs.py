"""How fast a program as it stands is explored, beside its twin protocol."""

import statistics

from harness import BIN, ROOT, SCRATCH, Run, heading, heddle, row, run
from search import explore

TRIALS = 5


def rate(results: list[Run]) -> float:
    return statistics.median(float(one["executions"] / one["seconds"]) for one in results)


def main() -> None:
    twin = [explore("stack", "cpu", "3x2", "--jobs", 1) for _ in range(TRIALS)]
    heading("Treiber's stack, 3 threads with 2 calls each", "executions", "a second", "ratio")
    row("the protocol", f"{twin[0]['executions']:,}", f"{rate(twin):,.0f}", 1)
    for title, flags in (
        ("the program at `-O2`", ["-O2"]),
        ("at `-O0`", ["-O0"]),
        ("at `-O2`, with 1 MB of globals and of heap", ["-O2", "-DSPARE=1000000"]),
        ("at `-O2`, with 500 MB of each", ["-O2", "-DSPARE=500000000"]),
    ):
        program = SCRATCH / "stack"
        source = ROOT / "bench/programs/stack.cpp"
        run(BIN / "heddle", "build", "--", "c++", "-std=c++20", *flags, source, "-o", program)
        own = [heddle("explore", program, "--spec", "stack", "--time", 60) for _ in range(TRIALS)]
        assert own[0]["coverage"] == "exhaustive", own[0].output
        row(
            title, f"{own[0]['executions']:,}", f"{rate(own):,.0f}", f"{rate(own) / rate(twin):.2f}"
        )


if __name__ == "__main__":
    main()
