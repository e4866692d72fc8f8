"""What it costs to check a kernel whose threads never synchronise, beside ThreadSanitizer."""

import pathlib
import statistics

from harness import BIN, ROOT, SCRATCH, Run, heading, row, run

TRIALS = 5


def main() -> None:
    source = ROOT / "bench/programs/saxpy.cu"
    kernel, loop = SCRATCH / "kernel", SCRATCH / "loop"
    run(BIN / "heddle", "build", "--", "nvcc", "-arch=compute_75", source, "-o", kernel)
    run("c++", "-O2", "-fsanitize=thread", "-x", "c++", source, "-o", loop)
    heading("threads", "`explore`", "peak", "ThreadSanitizer", "ratio", "to the row above")
    last = 0.0
    for threads in 100_000, 1_000_000, 10_000_000:
        pairs = [(heddle_on(kernel, threads), run(loop, threads).seconds) for _ in range(TRIALS)]
        own = statistics.median(one.seconds for one, _ in pairs)
        peer = statistics.median(seconds for _, seconds in pairs)
        peak = max(one.peak_mb for one, _ in pairs)
        growth = f"{own / last:.1f}" if last else ""
        row(
            f"{threads:,}",
            f"{own:.2f} s",
            f"{peak:.0f} MB",
            f"{peer:.3f} s",
            f"{own / peer:.1f}",
            growth,
        )
        last = own


def heddle_on(kernel: pathlib.Path, threads: int) -> Run:
    result = run(BIN / "heddle", "explore", "--json", "--time", "5m", kernel, "--", threads)
    assert result["coverage"] == "exhaustive", result.output
    return result


if __name__ == "__main__":
    main()
