"""RMARaceBench: python3 bench/races.py ITS_CHECKOUT/MPIRMA [built] [plain] [explore]"""

import collections
import json
import pathlib
import re
import subprocess
import sys
import tempfile

from harness import BIN, heading, row
from watch import use_mpi


def verdict_on(source: pathlib.Path, how: str, folder: str) -> str:
    ranks = re.findall(r'"NPROCS": (\d+)', source.read_text())[0]
    heddle = [str(BIN / "heddle")]
    if how == "explore":
        command = ["explore", "--json", str(source), "--flags=-fopenmp", "--actors", ranks]
    else:
        builder = [*heddle, "build", "--"] if how == "built" else []
        subprocess.run([*builder, "mpicc", "-g", "-fopenmp", source], cwd=folder, check=True)
        command = ["watch", "--json", "--time", "1m", "--", "mpirun", "-n", ranks, "./a.out"]
    done = subprocess.run([*heddle, *command], cwd=folder, capture_output=True, check=False)
    result = json.loads(done.stdout.splitlines()[-1])
    return str(result.get("kind", result["verdict"]))


def main() -> None:
    use_mpi()
    sources = sorted(pathlib.Path(sys.argv[1]).resolve().glob("*/*.c"))
    heading("how", "races found", "missed", "right programs that hold", "false alarms", "other")
    for how in sys.argv[2:] or ["built", "plain", "explore"]:
        counts: collections.Counter[tuple[bool, str]] = collections.Counter()
        with tempfile.TemporaryDirectory() as folder:
            for source in sources:
                is_racy = source.stem.endswith("-yes")
                verdict = verdict_on(source, how, folder)
                counts[is_racy, verdict] += 1
                if verdict != ("data-race" if is_racy else "holds") and how != "plain":
                    print(f"{source.name}: {verdict}", file=sys.stderr)
        cells = [(True, "data-race"), (True, "holds"), (False, "holds"), (False, "data-race")]
        known = [counts[cell] for cell in cells]
        row(how, *known, len(sources) - sum(known))


if __name__ == "__main__":
    main()
