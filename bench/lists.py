"""The RMA lists: python3 bench/lists.py [catch] [hold] [check] [record] [explore]"""

import json
import os
import random
import statistics
import sys

from harness import BIN, ROOT, SCRATCH, heading, heddle, row, run


def catch() -> None:
    heading("variant", "caught", "median s", "worst s", "most operations")
    for variant in ("two-word", "link-late", "no-flush"):
        runs = [
            heddle(
                "stress", f"rma-list/{variant}", "--backend", "mpi", "--actors", 3, "--seed", seed
            )
            for seed in range(1, 21)
        ]
        caught = [one for one in runs if one["verdict"] == "violated"]
        assert all(heddle("check", one["trace"])["kind"] == one["kind"] for one in caught)
        times = [one.seconds for one in runs]
        row(
            variant,
            f"{len(caught)} of 20",
            f"{statistics.median(times):.1f}",
            f"{max(times):.1f}",
            max(one["operations"] for one in caught),
        )


def hold() -> None:
    heading(
        "variant",
        "ranks",
        "window",
        "verdict",
        "rounds",
        "overlapped",
        "lost a swap",
        "peak MB at 5 s, 60 s",
    )
    for variant in ("packed", "locked"):
        for ranks in (2, 4, 8):
            for window in ("dynamic", "allocate"):
                flags = ["--actors", ranks, "--set", f"window={window}", "--time"]
                short, long = (
                    heddle("stress", f"rma-list/{variant}", *flags, time) for time in (5, 60)
                )
                shares = [f"{count / long['rounds']:.0%}" for count in long["sometimes"].values()]
                row(
                    variant,
                    ranks,
                    window,
                    long["verdict"],
                    f"{long['rounds']:,}",
                    *shares,
                    f"{short.peak_mb:.0f}, {long.peak_mb:.0f}",
                )


def write_list_history(operations: int) -> str:
    """8 actors that always overlap. A quarter of the operations look, and the last one reads."""
    rng = random.Random(1)
    children: dict[int, list[int]] = {0: []}
    ids = [0]
    lines: list[dict[str, object]] = []
    for n in range(1, operations):
        key = rng.choice((0, rng.choice(ids)))
        line: dict[str, object] = {"op": "contains", "arg": key}
        if rng.random() < 0.75:
            line = {"op": "insert_after", "arg": [key, n]}
            children[key].append(n)
            children[n] = []
            ids.append(n)
        times = {"call": 10 * n - rng.randrange(40), "return": 10 * n + rng.randrange(40)}
        lines.append({"actor": n % 8, **line, "result": True, **times})
    order, stack = [], list(children[0])
    while stack:
        order.append(stack.pop())
        stack += children[order[-1]]
    lines.append(
        {
            "actor": 0,
            "op": "read",
            "result": order,
            "call": 20 * operations,
            "return": 20 * operations,
        }
    )
    (SCRATCH / "list.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return "list.jsonl"


def check() -> None:
    heading("history", "ms to read and check", "beside")
    scenario = ROOT / "examples/scenarios/eight-ranks.json"
    flags = ["--scenario", scenario, "--rounds", 300, "--steps", "off", "--keep", "all"]
    stress = heddle("stress", "rma-list/packed", *flags, "--out", "rounds")
    results = heddle("check", "rounds").results
    assert {result["verdict"] for result in results} == {"holds"}
    each = statistics.median(result["seconds"] for result in results)
    row(
        "8 ranks x 10 inserts",
        f"{1000 * each:.2f}",
        f"{each / (stress.seconds / 300):.1%} of running the round",
    )
    times = []
    for operations in (10_000, 100_000):
        name = write_list_history(operations)
        runs = [heddle("check", name, "--spec", "list") for _ in range(5)]
        assert runs[0]["verdict"] == "holds"
        times.append(statistics.median(one["seconds"] for one in runs))
    row("100,000 operations", f"{1000 * times[1]:.0f}", f"{times[1] / times[0]:.1f} times 10,000")


def record() -> None:
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    print(
        run(
            "mpirun",
            *as_root,
            "--oversubscribe",
            "--mca",
            "osc",
            "sm,pt2pt",
            "-n",
            2,
            BIN / "bench-recording",
            SCRATCH,
        ).output
    )


def explore() -> None:
    heading(
        "variant", "machine", "verdict", "s by default", "3x1: executions, s", "2x2: executions, s"
    )
    for variant in ("two-word", "link-late", "no-flush", "packed", "locked"):
        for machine in ("sc", "rma"):
            words = ["explore", f"rma-list/{variant}", "--machine", machine]
            plain = heddle(*words)
            sized = [
                heddle(*words, "--actors", actors, "--ops", ops) for actors, ops in ((3, 1), (2, 2))
            ]
            row(
                variant,
                machine,
                plain["verdict"],
                f"{plain.seconds:.2f}",
                *(f"{one['executions']:,}, {one.seconds:.2f}" for one in sized),
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (catch, hold, check, record, explore)}
    for name in sys.argv[1:] or parts:
        parts[name]()
