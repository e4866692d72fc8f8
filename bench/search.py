"""How far `explore` gets.

python3 bench/search.py [counts] [large] [sharing] [estimates] [reach PROTOCOL...]
"""

import sys
from collections.abc import Callable

from harness import Run, heading, heddle, row, write_json

Call = dict[str, object]
GRID = "--set", "placement=grid"


def call_of(protocol: str, turn: int, fresh: int) -> Call:
    """Actor a's kth call has the turn a + k."""
    if protocol.startswith("rma-list"):
        return {"op": "insert_after", "arg": [0, fresh]}
    if protocol.startswith(("queue", "stack")):
        put, take = ("enqueue", "dequeue") if protocol.startswith("queue") else ("push", "pop")
        return {"op": take} if turn % 2 else {"op": put, "arg": fresh}
    return {"op": "add", "arg": 1}


def program_of(protocol: str) -> str:
    if protocol.startswith("stack"):
        return "heddle-bench"
    return "my-heddle" if protocol.startswith(("queue", "mcs")) else "heddle"


def explore(protocol: str, machine: str, size: str, *flags: object) -> Run:
    actors, each = map(int, size.split("x"))
    scripts = [
        [call_of(protocol, a + k, 1 + a * each + k) for k in range(each)] for a in range(actors)
    ]
    scenario = write_json("scenario.json", {"actors": scripts})
    words = "explore", protocol, "--machine", machine, "--scenario", scenario
    return heddle(*words, *(GRID if machine == "gpu" else ()), *flags, program=program_of(protocol))


def counts() -> None:
    heading("scenario", "executions", "blocked", "CPU s")
    for protocol, machine, size in (
        ("gpu-mutex/ticket", "sc", "4x1"),
        ("gpu-mutex/mcs", "gpu", "4x1"),
        ("queue/michael-scott", "cpu", "3x2"),
        ("stack-reloading", "cpu", "3x2"),
        ("stack", "cpu", "3x2"),
        ("mcs/flushed", "rma", "4x1"),
        ("rma-list/packed", "rma", "3x2"),
    ):
        done = explore(protocol, machine, size, "--jobs", 1)
        name = f"`{protocol}` {size} on `{machine}`"
        row(name, f"{done['executions']:,}", f"{done['blocked'] or 0:,}", f"{done.cpu_seconds:.2f}")


def large() -> None:
    heading("scenario", "verdict", "executions", "states", "CPU s", "MB")
    for protocol, machine, size in (
        ("gpu-mutex/ticket", "gpu", "8x1"),
        ("gpu-mutex/mcs", "sc", "3x20"),
    ):
        done = explore(protocol, machine, size, "--jobs", 1, "--time", "5m")
        figures = f"{done['executions']:,}", f"{done['states'] or 0:,}", f"{done.cpu_seconds:.1f}"
        row(f"`{protocol}` {size} on `{machine}`", done["verdict"], *figures, f"{done.peak_mb:.0f}")


SHARED = (
    ("gpu-mutex/mcs", "gpu", "6x1"),
    ("rma-list/packed", "rma", "5x1"),
    ("gpu-mutex/mcs", "sc", "3x14"),
)


def sharing() -> None:
    heading("scenario", "one job, s", "two jobs are faster by", "the largest of four shards takes")
    for protocol, machine, size in SHARED:
        one, two = (explore(protocol, machine, size, "--jobs", jobs) for jobs in (1, 2))
        largest = "does not apply"
        if (one["states"] or 0) < 100_000:
            shards = [
                explore(protocol, machine, size, "--jobs", 1, "--shard", f"{n}/4")
                for n in (1, 2, 3, 4)
            ]
            largest = f"{max(shard.cpu_seconds for shard in shards) / one.cpu_seconds:.0%}"
        row(
            f"`{protocol}` {size} on `{machine}`",
            f"{one.seconds:.1f}",
            f"{one.seconds / two.seconds:.2f}",
            largest,
        )


def estimates() -> None:
    heading("scenario", "part done", "its estimate")
    for protocol, machine, size in SHARED:
        whole = explore(protocol, machine, size, "--jobs", 1)
        early = explore(
            protocol, machine, size, "--jobs", 1, "--time", f"{whole.seconds / 10:.3f}s"
        )
        unit = "states" if (whole["states"] or 0) > 100_000 else "executions"
        part = (early[unit] or 0) / whole[unit]
        row(f"`{protocol}` {size} on `{machine}`", f"{part:.1%}", f"{early['explored']:.1%}")


def reach() -> None:
    """Every scenario of each size, until one takes over 30 s."""
    heading(
        "protocol", "machine", "most actors with one operation", "most operations with two actors"
    )
    for protocol in sys.argv[sys.argv.index("reach") + 1 :]:
        machine = ""

        def exhausts(actors: int, each: int, protocol: str = protocol) -> bool:
            nonlocal machine
            flags = "--actors", actors, "--ops", each, "--jobs", 1, "--time", "30s"
            done = heddle("explore", protocol, *flags, program=program_of(protocol))
            machine = done["machine"] or machine
            return bool(done["coverage"] == "exhaustive")

        most_actors = next((n - 1 for n in range(3, 13) if not exhausts(n, 1)), "12 or more")
        most_each = next((n - 1 for n in range(2, 13) if not exhausts(2, n)), "12 or more")
        row(f"`{protocol}`", f"`{machine}`", most_actors, most_each)


PARTS: list[Callable[[], None]] = [counts, large, sharing, estimates, reach]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or (len(sys.argv) == 1 and part is not reach):
            part()
