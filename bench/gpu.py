"""Times the gpu-mutex table on each machine, and the check of a lock's history. Needs no GPU."""

import json
import os
import random

from harness import SCRATCH, heading, heddle, row

VARIANTS = "spin", "unfenced", "in-loop", "block-scope", "plain-unlock", "ticket", "mcs"
MACHINES = "sc", "gpu-lockstep", "gpu", "cpu"


def cell(variant: str, machine: str) -> str:
    """A violation is timed as it is met without flags, and `holds` over 2 x 2 and 3 x 1."""
    words = "explore", f"gpu-mutex/{variant}", "--machine", machine, "--jobs", 1
    runs = [heddle(*words, "--actors", actors, "--ops", ops) for actors, ops in ((2, 2), (3, 1))]
    if all(run["coverage"] == "exhaustive" for run in runs):
        executions = sum(run["executions"] for run in runs)
        return f"holds: {executions:,} in {sum(run.cpu_seconds for run in runs):.2f} s"
    found = heddle(*words)
    return f"{found['kind']}: {found.cpu_seconds:.2f} s"


def write_contended_counter(operations: int, contenders: int) -> None:
    """Every contender is always inside an operation, and the lock goes to any of them."""
    draw = random.Random(1)
    called = [0] * contenders
    with (SCRATCH / "counter.jsonl").open("w") as file:
        for total in range(operations):
            actor, now = draw.randrange(contenders), 10 * total + 5
            line = {"actor": actor, "op": "add", "arg": 1, "result": total}
            file.write(json.dumps({**line, "call": called[actor], "return": now}) + "\n")
            called[actor] = now + 1


def main() -> None:
    heading("variant", *(f"`{machine}`" for machine in MACHINES))
    for variant in VARIANTS:
        row(f"`{variant}`", *(cell(variant, machine) for machine in MACHINES))

    write_contended_counter(1_000_000, 4096)
    done = heddle("check", "counter.jsonl", "--spec", "counter")
    heading("counter history", "verdict", "CPU seconds", "peak MB")
    row("1,000,000 by 4,096", done["verdict"], f"{done.cpu_seconds:.2f}", f"{done.peak_mb:.0f}")
    print(f"\nload average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
