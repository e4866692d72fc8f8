"""The checker beside simdjson's bare parse, and beside a peer, on one core each.

    python3 bench/checker.py GENERATOR [--corpus DIR] [--peer BINARY]

GENERATOR writes a history to stdout, given a spec and flags such as `--ops 1000 --actors 4`. The
peer is run as `BINARY SPEC FILE...`, and prints `holds` or `violated` for each file.
"""

import argparse
import pathlib
import statistics
import subprocess

from harness import BIN, SCRATCH, Run, heading, heddle, row, run

DIRECT = ["register", "counter", "mutex", "queue", "stack", "set"]
PATIENCE = 10
PEER_BYTES = 2_500_000_000
INPUTS = [
    "queue --ops 1000 --actors 4",
    "stack --ops 1000 --actors 4",
    "register --plain --ops 10000 --actors 16",
    "register --values 5 --ops 1000 --actors 8 --pending 0.02 --fault 0.9",
    "register --values 5 --ops 20000 --actors 8",
    "register --ops 20000 --actors 8 --fault 0.9",
    "kv --ops 10000 --actors 6 --fault 0.9",
    "mutex --ops 20000 --actors 8",
    "queue --values 3 --ops 200 --actors 3",
]


def generate(generator: str, words: str) -> pathlib.Path:
    path = SCRATCH / "history.jsonl"
    with path.open("w") as file:
        subprocess.run([generator, *words.split()], stdout=file, check=True)
    return path


def check(spec: str, *files: pathlib.Path) -> Run:
    return heddle("check", *files, "--spec", spec, "--jobs", 1)


def beside_simdjson(generator: str) -> None:
    heading("1,000,000 operations", "CPU s", "times simdjson", "MB", "times 100,000", "witness")
    for spec in DIRECT:
        for fault in ("", "--fault 0.9"):
            flags = f"{spec} --plain --actors 32 {fault} --ops"
            tenth = generate(generator, f"{flags} 100000")
            # A tenth is too quick for the clock, so ten of them are timed.
            ten = min(check(spec, *[tenth] * 10).cpu_seconds for _ in range(3))
            path = generate(generator, f"{flags} 1000000")
            pairs = [(check(spec, path), run(BIN / "bench-simdjson", path)) for _ in range(5)]
            ours = min((mine for mine, _ in pairs), key=lambda one: one.cpu_seconds)
            parse = min(theirs.cpu_seconds for _, theirs in pairs)
            assert ours["verdict"] == ("violated" if fault else "holds")
            row(
                spec + (", with a fault" if fault else ""),
                f"{ours.cpu_seconds:.2f}",
                f"{ours.cpu_seconds / parse:.1f}",
                f"{ours.peak_mb:.0f}",
                f"{10 * ours.cpu_seconds / ten:.1f}",
                len(ours["witness"]) if fault else "",
            )


def compare(peer: str, name: str, spec: str, files: list[pathlib.Path]) -> None:
    repeats = 10
    ours = statistics.median(check(spec, *files * repeats).cpu_seconds for _ in range(3)) / repeats
    limits = ["prlimit", f"--data={PEER_BYTES}", f"--cpu={PATIENCE}", "--core=0"]
    quietly = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh"]
    theirs = run(*limits, *quietly, peer, spec, *files)
    if len(verdicts := theirs.output.split()) < len(files):
        row(name, f"{ours:.3f}", "no verdict", "")
        return
    assert verdicts == [result["verdict"] for result in check(spec, *files).results]
    row(name, f"{ours:.3f}", f"{theirs.cpu_seconds:.2f}", f"{theirs.cpu_seconds / ours:.1f}")


def beside_peer(generator: str, peer: str, corpus: pathlib.Path | None) -> None:
    heading("input", "heddle: CPU s", "peer: CPU s", "ratio")
    for name, spec in [("etcd", "register"), ("kv", "kv")] if corpus else []:
        files = sorted(pathlib.Path(f"{corpus}/histories/porcupine/{name}").iterdir())
        compare(peer, f"{len(files)} {name} logs", spec, files)
    for words in INPUTS:
        compare(peer, f"`{words}`", words.split()[0], [generate(generator, words)])


def absolute(path: str) -> pathlib.Path:
    return pathlib.Path(path).resolve()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("generator", type=absolute)
    parser.add_argument("--corpus", type=absolute)
    parser.add_argument("--peer", type=absolute)
    arguments = parser.parse_args()
    if arguments.peer:
        beside_peer(str(arguments.generator), str(arguments.peer), arguments.corpus)
    beside_simdjson(str(arguments.generator))
