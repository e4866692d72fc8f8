"""Holds each folder's #include lines to what it may use. CMake's targets alone do not."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
API = ["heddle/"]
CORE = [*API, "core/"]

# A folder may also use itself. The longest match counts.
MAY_USE: dict[str, list[str]] = {
    "include/": API,
    "core/": API,
    "protocols/": ["heddle/heddle.hpp", "heddle/mpi.hpp"],
    "examples/": ["heddle/heddle.hpp", "heddle/run.hpp"],
    "traces/": CORE,
    "traces/journal/": [],
    "checker/": CORE,
    "model/": CORE,
    "litmus/": [*CORE, "traces/", "checker/", "model/"],
    "report/": CORE,
    "stress/backends/": [*CORE, "traces/journal/"],
    "stress/probe/": CORE,
    "stress/record/": ["traces/journal/", "heddle/record.h"],
    "stress/watcher/": [*CORE, "traces/", "checker/"],
    "stress/nightly/": [*CORE, "traces/", "report/"],
    "stress/watch/": ["traces/journal/"],
    "stress/campaign/": [*CORE, "traces/", "checker/", "rapidcheck"],
}
WATCHED = (
    "heddle/",
    "core/",
    "protocols/",
    "traces/",
    "checker/",
    "model/",
    "litmus/",
    "report/",
    "stress/",
    "cli/",
    "tests/",
    "rapidcheck",
)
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
        if ".." in header or (header.startswith(WATCHED) and not header.startswith(allowed))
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
