"""How long `repair` and `weaken` take, beside one `explore` of the same code.

Arguments: further protocols or files to repair. A file is compiled with -DBROKEN.
"""

import pathlib
import sys

from harness import ROOT, heading, heddle, row

BROKEN = [
    "gpu-mutex/unfenced",
    "gpu-mutex/block-scope",
    "gpu-mutex/plain-unlock",
    "gpu-scan/no-fence",
    "rma-list/two-word",
]
RIGHT: list[list[object]] = [
    ["gpu-mutex/ticket"],
    ["rma-list/packed"],
    [ROOT / "examples/project/queue.cpp", "--set", "order=happens-before"],
]


def measure(command: str, words: list[object]) -> None:
    explored, advised = heddle("explore", *words), heddle(command, *words)
    first = advised.results[0]
    row(
        pathlib.Path(str(words[0])).name,
        first["verdict"],
        len(first["changes"]),
        first["trials"],
        f"{advised.seconds:.1f} s",
        f"{explored.seconds:.1f} s",
    )


def main(more: list[str]) -> None:
    heading("repair", "verdict", "changes", "trials", "time", "one explore")
    for name in BROKEN:
        measure("repair", [name])
    for name in more:
        path = pathlib.Path(name)
        measure("repair", [path.resolve(), "--flags", "-DBROKEN"] if path.exists() else [name])
    heading("weaken", "verdict", "changes", "trials", "time", "one explore")
    for words in RIGHT:
        measure("weaken", words)


if __name__ == "__main__":
    main(sys.argv[1:])
