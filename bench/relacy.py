"""The model checker beside Relacy, on 3 threads and one core each: python3 bench/relacy.py"""

import statistics

from harness import BIN, Run, heading, heddle, row, run, write_json

PATIENCE = 30
SAMPLES = 1_000_000
PROGRAMS: dict[str, tuple[str, list[list[dict[str, object]]]]] = {
    "lock": ("lock", [[{"op": "add", "arg": 1}]] * 3),
    "push": ("stack", [[{"op": "push", "arg": n}] for n in (1, 2, 3)]),
    "push-pop": ("stack", [[{"op": "push", "arg": n}, {"op": "pop"}] for n in (1, 2, 3)]),
}


def ours(name: str, *flags: object) -> Run:
    protocol, actors = PROGRAMS[name]
    scenario = write_json("scenario.json", {"actors": actors})
    alone = "--machine", "sc", "--jobs", 1
    done = heddle(
        "explore", protocol, *alone, "--scenario", scenario, *flags, program="heddle-bench"
    )
    assert done["verdict"] == "holds"
    return done


def theirs(name: str, executions: int) -> tuple[int, float] | None:
    words = run("timeout", PATIENCE, BIN / "bench-relacy", name, executions).output.split()
    return (int(words[0]), float(words[1])) if words else None


def exhaust() -> None:
    heading("exhaustive", "heddle: executions, ms", "Relacy: executions, ms", "times sooner")
    for name in PROGRAMS:
        runs = [ours(name) for _ in range(5)]
        seconds = statistics.median(one["seconds"] for one in runs)
        mine = f"{runs[0]['executions']:,}, {1000 * seconds:.1f}"
        if peer := theirs(name, 0):
            row(name, mine, f"{peer[0]:,}, {1000 * peer[1]:,.0f}", f"{peer[1] / seconds:,.0f}")
        else:
            row(name, mine, f"unfinished after {PATIENCE} s", f"over {PATIENCE / seconds:,.0f}")


def sample() -> None:
    heading(
        "random",
        "heddle: executions/s",
        "Relacy: executions/s",
        "ratio",
        "peak MB at 100,000 and 1,000,000",
    )
    for name in PROGRAMS:
        pairs = []
        for _ in range(5):
            mine = ours(name, "--strategy", "random", "--executions", SAMPLES)
            peer = theirs(name, SAMPLES)
            assert peer
            pairs.append((peer[1] / mine["seconds"], SAMPLES / mine["seconds"], SAMPLES / peer[1]))
        ratio, our_rate, their_rate = sorted(pairs)[2]
        few = ours(name, "--strategy", "random", "--executions", SAMPLES // 10)
        row(
            name,
            f"{our_rate:,.0f}",
            f"{their_rate:,.0f}",
            f"{ratio:.2f}",
            f"{few.peak_mb:.0f}, {mine.peak_mb:.0f}",
        )


if __name__ == "__main__":
    exhaust()
    sample()
