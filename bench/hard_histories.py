"""Histories that no direct check decides: repeated values, `seq`, and transactions that time out.

    python3 bench/hard_histories.py GENERATOR

GENERATOR is the one that checker.py takes. Each row gives the worst of several seeds.
"""

import argparse
import functools
import json
import pathlib
import random
import subprocess
from collections.abc import Callable
from typing import Any

from harness import SCRATCH, heading, heddle, row

History = list[dict[str, Any]]
Draw = Callable[[int, bool], History]  # Given a seed, and whether to plant a fault.

SEEDS = 3
LONG = "--plain --ops 100000"


def generated(generator: pathlib.Path, words: str, seed: int, fault: bool) -> History:
    command = [str(generator), *words.split(), f"--seed={seed}", *(["--fault=0.9"] * fault)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def with_repeats(draw: Draw, seed: int, fault: bool) -> History:
    """One value in a hundred becomes an earlier one, which is near as often as it is far."""
    history, rng = draw(seed, fault), random.Random(seed)
    values = [op["arg"] for op in history if "arg" in op]
    renamed = {
        values[n]: values[n - rng.randint(1, rng.choice([min(n, 20), n]))]
        for n in rng.sample(range(1, len(values)), len(values) // 100)
    }
    for op in history:
        for field in op.keys() & {"arg", "result"}:
            op[field] = renamed.get(op[field], op[field])
    return history


def with_seq(draw: Draw, seed: int, fault: bool) -> History:
    return [op | {"seq": n} for n, op in enumerate(draw(seed, fault))]


def transactions(count: int, seed: int, fault: bool) -> History:
    """Of up to 4 steps on 8 keys, about 10 at once. A tenth time out, half of those with effect."""
    rng = random.Random(seed)
    cells: dict[int, int] = {}
    history: History = []
    for n in range(count):
        is_pending = rng.random() < 0.1
        after = dict(cells)
        steps: list[list[Any]] = []
        for step in range(rng.randint(1, 4)):
            key = rng.randrange(8)
            if writes := rng.random() < 0.5:
                after[key] = 4 * n + step
            steps.append(["w" if writes else "r", key, after.get(key)])
        if not is_pending or rng.random() < 0.5:
            cells = after
        end = {} if is_pending else {"result": steps, "return": n + rng.randrange(10)}
        history.append({"actor": n, "op": "txn", "arg": steps, "call": n - rng.randrange(10)} | end)
    if fault:  # A late read sees the first value that its key was given.
        done = [step for op in history for step in op.get("result", [])]
        write = next(step for step in done if step[0] == "w")
        read = [step for step in done[: len(done) * 9 // 10] if step[:2] == ["r", write[1]]][-1]
        read[2] = write[2]
    return history


def measure(name: str, spec: list[str], draw: Draw) -> None:
    path = SCRATCH / "history.jsonl"
    runs = []
    for fault in (False, True):
        for seed in range(SEEDS):
            path.write_text("".join(json.dumps(op) + "\n" for op in draw(seed, fault)))
            runs.append(heddle("check", path, "--spec", *spec, "--jobs", 1))
            assert runs[-1]["verdict"] == ("violated" if fault else "holds"), runs[-1].output
    row(
        name,
        ", ".join(
            f"{max(r.cpu_seconds for r in half):.2f}" for half in (runs[:SEEDS], runs[SEEDS:])
        ),
        f"{max(run.peak_mb for run in runs):.0f}",
        max(len(run["witness"]) for run in runs[SEEDS:]),
    )


def main(generator: pathlib.Path) -> None:
    heading("input", "CPU s, without and with a fault", "MB", "witness")
    for spec in ("queue", "stack"):
        for actors in (4, 32):
            draw = functools.partial(generated, generator, f"{spec} {LONG} --actors {actors}")
            name = f"{spec}, 1% repeats, {actors} actors"
            measure(name, [spec], functools.partial(with_repeats, draw))
    for spec in ("register", "counter", "mutex", "queue", "stack", "set"):
        draw = functools.partial(generated, generator, f"{spec} {LONG} --actors 8 --tick 50")
        measure(f"{spec}, seq", [spec], functools.partial(with_seq, draw))
    for count in (400, 10_000):
        flags = ["multi-register", "--set", "init=null"]
        measure(f"{count} transactions", flags, functools.partial(transactions, count))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("generator", type=pathlib.Path)
    main(parser.parse_args().generator)
