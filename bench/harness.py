"""Runs the built programs for the benchmarks, and prints their tables."""

import dataclasses
import json
import os
import pathlib
import subprocess
import tempfile
import time
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parent.parent
BIN = pathlib.Path(os.environ.get("HEDDLE_BIN", ROOT / "build/bin"))
_scratch = tempfile.TemporaryDirectory(prefix="heddle-bench-")
SCRATCH = pathlib.Path(_scratch.name)


@dataclasses.dataclass
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    peak_mb: float  # Of the largest of its processes.

    @property
    def results(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output.splitlines()]

    def __getitem__(self, field: str) -> Any:
        return self.results[0].get(field)


def run(*words: object) -> Run:
    """Memory comes from GNU time, since a child of Python would start with Python's own peak."""
    usage = SCRATCH / "usage"
    command = ["/usr/bin/time", "-q", "-o", str(usage), "-f", "%U %S %M", *map(str, words)]
    started = time.monotonic()
    done = subprocess.run(command, cwd=SCRATCH, stdout=subprocess.PIPE, text=True, check=False)
    seconds = time.monotonic() - started
    user, system, peak_kb = map(float, usage.read_text().split())
    return Run(done.stdout, seconds, user + system, peak_kb / 1024)


def heddle(*words: object, program: str = "heddle") -> Run:
    return run(BIN / program, *words, "--json")


def write_json(name: str, content: object) -> pathlib.Path:
    path = SCRATCH / name
    path.write_text(json.dumps(content))
    return path


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
