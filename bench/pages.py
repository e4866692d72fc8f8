"""The page of a long history, beside its check: python3 bench/pages.py"""

import json
import statistics

from harness import SCRATCH, heading, heddle, row

OPERATIONS = 1_000_000
ACTORS = 4096


def history(is_wrong: bool) -> str:
    """Each add overlaps those of 31 other actors."""
    path = SCRATCH / "adds.jsonl"
    with path.open("w") as file:
        for n in range(OPERATIONS):
            before = n - 100 if is_wrong and n == OPERATIONS // 2 else n
            timestamps = {"call": 2**60 + n, "return": 2**60 + n + 16}
            add = {"actor": n % ACTORS, "op": "add", "arg": 1, "result": before}
            file.write(json.dumps(add | timestamps) + "\n")
    return str(path)


def main() -> None:
    heading("verdict", "check, CPU s", "page / check", "page, kB")
    page = SCRATCH / "page.html"
    for is_wrong in (False, True):
        words = [history(is_wrong), "--spec", "counter"]
        pairs = [
            (heddle("check", *words), heddle("show", *words, "--html", page)) for _ in range(7)
        ]
        ratios = [show.cpu_seconds / check.cpu_seconds for check, show in pairs]
        row(
            pairs[0][1]["verdict"],
            f"{statistics.median(check.cpu_seconds for check, _ in pairs):.2f}",
            f"{statistics.median(ratios):.2f}",
            page.stat().st_size // 1000,
        )


if __name__ == "__main__":
    main()
