"""Holds each folder's #include lines to what it may use. CMake's targets alone do not."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
API = ["heddle/"]
# The part of the API that is only for writing protocols.
PROTOCOL_API = ("heddle/heddle.hpp", "heddle/protocol.hpp", "heddle/setup.hpp", "heddle/mpi.hpp")
CORE = [*API, "base/", "core/"]
RUNTIME = [*CORE, "runtime/"]
RUNS_NO_PROTOCOL = ("core/", "traces/", "checker/", "report/")

# A folder may also use itself. The longest match counts. See docs/reference/architecture.md.
MAY_USE: dict[str, list[str]] = {
    "include/": API,
    "base/": [],
    "core/": CORE,
    "runtime/": RUNTIME,
    "protocols/": ["heddle/heddle.hpp", "heddle/mpi.hpp"],
    "examples/": ["heddle/heddle.hpp", "heddle/run.hpp"],
    "frontends/": RUNTIME,
    "frontends/native/hooks/": ["base/death.hpp", "base/random.hpp", "heddle/step.hpp"],
    "frontends/mpi/calls/": ["base/relocations.hpp", "core/mpi/records.hpp"],
    "frontends/cuda/": [*RUNTIME, "frontends/"],
    "frontends/cuda/ptx/": RUNTIME,
    "frontends/mpi/standin/": [*RUNTIME, "frontends/", "checker/mpi/"],
    "model/": RUNTIME,
    "stress/": [*RUNTIME, "traces/journal/"],
    "stress/program/": [*RUNTIME, "frontends/native/"],
    "stress/record/": ["traces/journal/", "heddle/record.h"],
    "stress/watch/preload/": [
        "base/death.hpp",
        "frontends/mpi/calls/",
        "frontends/native/hooks/interface.hpp",
        "traces/journal/",
        "stress/backends/mpi/fabric/refusal.hpp",
    ],
    "traces/": CORE,
    "traces/journal/": ["base/death.hpp"],
    "checker/": CORE,
    "report/": CORE,
    "campaign/": [
        *RUNTIME,
        *("frontends/", "model/", "stress/", "traces/", "checker/", "report/", "rapidcheck"),
    ],
}
WATCHED = (*API, *(folder for folder in MAY_USE if folder.count("/") == 1))
WATCHED += ("cli/", "tests/", "rapidcheck")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.*)[">]', re.MULTILINE)


def trespasses(path: pathlib.Path) -> list[str]:
    name = path.relative_to(ROOT).as_posix()
    folder = max((one for one in MAY_USE if name.startswith(one)), key=len, default="")
    if not folder:
        return [f"{name}: its folder is not in {pathlib.Path(__file__).name}"]
    allowed = (*MAY_USE[folder], folder)
    return [
        f"{name}: {folder} may not use {header}"
        for header in INCLUDE.findall(path.read_text())
        if ".." in header
        or (header.startswith(WATCHED) and not header.startswith(allowed))
        or (header in PROTOCOL_API and name.startswith(RUNS_NO_PROTOCOL))
    ]


def main() -> int:
    tops = sorted({folder.split("/")[0] for folder in MAY_USE})
    sources = [
        path
        for top in tops
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".cpp", ".hpp", ".c", ".h", ".cu")
    ]
    found = [line for path in sources for line in trespasses(path)]
    for line in found:
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
