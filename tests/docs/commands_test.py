"""The manual is true: its commands print what it shows. manual.py has the notation."""

import functools
import os
import platform
import re
import shutil
import subprocess

import pytest
from conftest import BIN, ROOT
from surroundings import MPI_SETTINGS

from . import manual

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LINKED_FOLDERS = "bench", "docs", "include", "plans", "protocols", "scripts", "tests"


def name_of(page):
    return str(page.relative_to(ROOT))


def typed(page):
    shown = [block for block in manual.blocks(page) if block["language"] == "console"]
    return "\n".join(command.text for block in shown for command in manual.commands(block))


def each_page(pattern):
    pages = [page for page in PAGES if re.match(pattern, name_of(page)) and typed(page)]
    return pytest.mark.parametrize("page", pages, ids=[name_of(page) for page in pages])


def skip_without_tools(heddle, page):
    commands = typed(page)
    if re.search(r"\.(c|cpp|cu|f90)\b", commands) and platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    if re.search(r"\.cu\b|\bnvcc\b", commands) and not shutil.which(os.getenv("CUDACXX", "nvcc")):
        pytest.skip("needs nvcc")
    if re.search(r"\.f90\b", commands) and not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    if re.search(r"\bmpi|\.c\b|heddle stress|heddle nightly", commands):
        heddle.need("mpi")


def surroundings(page, prefix):
    """A user's environment. heddle is installed only for a page that builds against it."""
    environment = {**os.environ, **MPI_SETTINGS, "CC": "gcc", "CXX": "g++", "LC_ALL": "C.UTF-8"}
    environment["PATH"] = f"{BIN.absolute()}:{environment['PATH']}"
    if re.search(r"\bcmake\b|-lheddle", typed(page)):
        install = "cmake", "--install", BIN.parent, "--prefix", prefix
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        environment |= {"CMAKE_PREFIX_PATH": str(prefix), "CPATH": str(prefix / "include")}
        for name in "LIBRARY_PATH", "LD_LIBRARY_PATH":
            environment[name] = ":".join(filter(None, [str(prefix / "lib"), os.getenv(name)]))
    return environment


@pytest.fixture
def follow(heddle, tmp_path_factory):
    def run(page):
        skip_without_tools(heddle, page)
        shutil.copytree(ROOT / "examples", heddle.folder / "examples")
        for name in LINKED_FOLDERS:
            if re.search(rf"(?<![\w/-]){name}/", typed(page)):
                (heddle.folder / name).symlink_to(ROOT / name)
        prefix = tmp_path_factory.mktemp("prefix")
        faults = manual.run(page, heddle.folder, surroundings(page, prefix))
        shutil.rmtree(prefix)
        if faults:
            pytest.fail("\n\n".join(faults), pytrace=False)

    return run


@each_page("README|docs/tutorial/")
def test_the_readme_and_the_tutorial_show_what_their_commands_print(follow, page):
    follow(page)


@each_page("docs/guides/")
def test_a_guide_shows_what_its_commands_print(follow, page):
    follow(page)


@each_page("docs/(?!tutorial/|guides/)")
def test_any_other_page_shows_what_its_commands_print(follow, page):
    follow(page)


def test_each_excerpt_is_in_its_file():
    stale = [
        (name_of(page), block["path"])
        for page in PAGES
        for block in manual.blocks(page)
        if block["role"] == "from"
        and not manual.is_excerpt(block["text"], (ROOT / block["path"]).read_text())
    ]
    assert stale == []


def test_each_link_leads_somewhere():
    broken = [f"{name_of(page)}: {link}" for page in PAGES for link in manual.broken_links(page)]
    assert not broken, "\n".join(broken)


def test_commands_that_are_not_run_have_flags_that_exist(heddle):
    @functools.cache
    def flags_of(command):
        usage = heddle.run(command, "--help").stdout
        return {command, *re.findall(r"--[\w-]+", usage)} if f"heddle {command}" in usage else set()

    unknown = []
    for page in PAGES:
        scripts = "".join(b["text"] for b in manual.blocks(page) if b["language"] == "sh")
        lines = re.sub(r""""[^"\n]*"|'[^'\n]*'|\\\n|#.*""", "", scripts)
        for command, rest in re.findall(r"(?:^|[ /-])heddle ([a-z]+)([^|&;\n]*)", lines, re.M):
            words = command, *re.findall(r" (--[\w-]+)", rest.split(" -- ")[0])
            unknown += [(name_of(page), word) for word in words if word not in flags_of(command)]
    assert unknown == []


def test_no_command_is_shown_outside_a_console_block():
    unchecked = [
        name_of(page)
        for page in PAGES
        for block in manual.blocks(page)
        if block["language"] != "console" and block["text"].startswith("$ ")
    ]
    assert unchecked == []


@pytest.mark.parametrize(
    ("shown", "is_true"),
    [
        ("$ cat note\none\ntwo\nthree", True),
        ("$ cat note\n...\nt...o\n...", True),
        ("$ echo 0.3 s, seed 7\n12.5 s, seed 81", True),
        ("$ echo ran 2 rounds, 0.3 s\nran   ... rounds, 1 s", True),
        ("$ grep -c four note\n0\n$ echo $?\n1", True),
        ("$ cat note\none\ntwo", False),
        ("$ cat note\n...\nthree\n...\none\n...", False),
        ("$ echo 3 executions\n4 executions", False),
        ("$ cat missing\n...", False),
    ],
)
def test_a_page_that_shows_something_else_is_caught(tmp_path, shown, is_true):
    page = tmp_path / "page.md"
    page.write_text(f"<!-- file: note -->\n```\none\ntwo\nthree\n```\n```console\n{shown}\n```\n")
    assert (manual.run(page, tmp_path, os.environ) == []) == is_true


def test_a_broken_link_and_a_stale_excerpt_are_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#d) [3](gone.md) [4](page.md)\n")
    assert manual.broken_links(page) == ["page.md#d", "gone.md"]
    assert manual.is_excerpt("b\n// ...\nd\n", "a\n  b\nc\nd\n")
    assert not manual.is_excerpt("b\nd\n", "a\nb\nc\nd\n")
