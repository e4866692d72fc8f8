"""What `stress` catches, what it lets hold, and what judging races costs.

Arguments: any of catch, hold, loaded and cost. A word with a slash keeps only the variants that
start with it.
"""

import concurrent.futures
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from harness import BIN, SCRATCH, heading, heddle, row, write_json

SEEDS = 20
HOPELESS_SEEDS = 2
ONLY = tuple(word for word in sys.argv[1:] if "/" in word) or ("",)
# Its fault needs two blocks, which `threads` has only if it is told to.
SETTINGS = {"gpu-mutex/block-scope": ["--set", "placement=grid"]}
NICS = ["rdma-word", "rdma-line", "rdma-ordered"]


def cells(broken: bool) -> Iterator[tuple[str, str, list[str]]]:
    """Each variant on each backend that needs no GPU or NIC, with the words that stress it."""
    for one in heddle("list").results:
        name, expected = one.get("protocol", ""), one.get("expected", {})
        if not name or not name.startswith(ONLY):
            continue
        machine = next(key for key in ("gpu", "rma", "rdma-word", "sc", "mpi") if key in expected)
        if (expected[machine] == "violated") != broken:
            continue
        for backend in ("threads", "mpi"):
            if backend not in one["backends"]:
                continue
            words = ["stress", name, "--backend", backend, *SETTINGS.get(name, [])]
            if backend == "threads" and machine in NICS:
                words += ["--machine", machine]
            yield name, backend, words


def catch() -> None:
    heading("variant", "backend", "caught in 5 s", "median s, with the launch", "can show", "why")
    for name, backend, words in cells(broken=True):
        times: list[float] = []
        miss: dict[str, Any] = {}
        seeds = 0
        while seeds < SEEDS and (times or miss.get("can_show") == "yes" or seeds < HOPELESS_SEEDS):
            run = heddle(*words, "--time", 5, "--seed", seeds, "--shrink-time", 0)
            seeds += 1
            if run["verdict"] == "violated":
                times.append(run["seconds"])
            else:
                miss = run.results[0]
        median = f"{statistics.median(times + [5.0] * (seeds - len(times))):.2f}" if times else ""
        row(
            name,
            backend,
            f"{len(times)} of {seeds}",
            median,
            miss.get("can_show", ""),
            miss.get("why", ""),
        )


def hold(at_once: int) -> None:
    def stress(cell: tuple[str, str, list[str]]) -> list[object]:
        command = [str(BIN / "heddle"), *cell[2], "--time=60", "--json"]
        done = subprocess.run(command, cwd=SCRATCH, stdout=subprocess.PIPE, text=True, check=False)
        result = json.loads(done.stdout)
        return [*cell[:2], result["verdict"], result.get("rounds"), result.get("message", "")]

    heading(f"variant, {at_once} at once", "backend", "verdict", "rounds", "")
    with concurrent.futures.ThreadPoolExecutor(at_once) as pool:
        for line in pool.map(stress, cells(broken=False)):
            row(*line)


def compare_rates(program: str, words: list[str], baseline: list[str]) -> None:
    def rate(own: list[str]) -> float:
        common = "--backend", "threads", "--delays", "off", "--time", 2
        return float(heddle("stress", *own, *common, program=program)["rounds"] / 2)

    pairs = [(rate(words), rate(baseline)) for _ in range(3)]
    own, other = (statistics.median(column) for column in zip(*pairs, strict=True))
    row(words[0], f"{own:,.0f}", f"{other:,.0f}", f"{own / other:.2f}")


def cost() -> None:
    heading("protocol", "rounds/s", "without judging races", "ratio")
    for name in ("lock", "stack"):
        compare_rates("heddle-bench", [name], [f"{name}-unjudged"])

    heading("protocol", "rounds/s", "without recording steps either", "ratio")
    for name in ("gpu-mutex/ticket", "rma-list/packed"):
        compare_rates("heddle", [name], [name, "--steps", "off"])

    heading("operations of each of 2 actors", "CPU µs for an operation")
    for count in (100, 1000, 10_000):
        scenario = write_json("long.json", {"actors": [[{"op": "add", "arg": 1}] * count] * 2})
        rounds = 200_000 // count
        words = ["stress", "gpu-mutex/in-loop", "--backend", "threads", "--delays", "off"]
        run = heddle(*words, "--scenario", scenario, "--rounds", rounds)
        row(count, f"{1e6 * run.cpu_seconds / (2 * count * rounds):.2f}")

    heading("seconds", "rounds", "peak MB")
    for seconds in (3, 30):
        run = heddle("stress", "gpu-mutex/ticket", "--backend", "threads", "--time", seconds)
        row(seconds, f"{run['rounds']:,}", f"{run.peak_mb:.0f}")


MODES = {"catch": catch, "hold": lambda: hold(2), "loaded": lambda: hold(12), "cost": cost}

if __name__ == "__main__":
    for mode in [word for word in sys.argv[1:] if "/" not in word] or MODES:
        MODES[mode]()
