"""An installed heddle, and a user's project outside the checkout."""

import shutil
import subprocess

import pytest
from conftest import BIN


def shell(heddle, *words):
    return subprocess.run(
        words, cwd=heddle.folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.fixture
def prefix(heddle):
    """It has been moved since it was installed."""
    shell(heddle, "cmake", "--install", BIN.parent, "--prefix", heddle.folder / "first")
    return (heddle.folder / "first").rename(heddle.folder / "prefix")


def test_a_project_written_for_the_first_release_builds_and_passes(heddle, prefix):
    project = heddle.root / "tests/samples/release-0.1.0/project"
    unoptimised = "-DCMAKE_BUILD_TYPE=None", "-DHEDDLE_CUDA_ARCHITECTURES=75"
    shell(heddle, "cmake", "-S", project, "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}", *unoptimised)
    shell(heddle, "cmake", "--build", "b", "--parallel", "2")
    shell(heddle, "ctest", "--test-dir", "b", "--output-on-failure", "--no-tests=error")
    heddle.program = heddle.folder / "b/my-heddle"
    assert "mcs/flushed" in heddle.run("nightly", project / "plan.toml", "--dry-run").stdout


def test_an_installed_heddle_finds_its_own_files(heddle, prefix):
    heddle.program = prefix / "bin/heddle"
    assert "rma-list/two-word" in heddle.run("nightly", "quick.toml", "--dry-run").stdout
    heddle("show", heddle("explore", "rma-list/two-word")["trace"], "--html", "page.html")
    assert "memory.compare_swap(" in (heddle.folder / "page.html").read_text()
    if shutil.which("man"):
        page = subprocess.run(
            ["man", "--warnings", "-l", prefix / "share/man/man1/heddle.1"],
            capture_output=True,
            text=True,
            check=True,
        )
        assert ("--baseline DIR" in page.stdout, page.stderr) == (True, "")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ni", ["nightly"]),
        ("explore rma-list/l", ["rma-list/link-late", "rma-list/locked"]),
        ("explore x --machine gpu", ["gpu", "gpu-lockstep"]),
        ("show --ht", ["--html"]),
        ("check tr", []),
    ],
)
def test_the_shell_completes(heddle, typed, offered):
    script = f"""source {heddle.root}/cli/completion.bash; COMP_WORDS=({heddle.program} {typed})
        COMP_CWORD={len(typed.split())}; _heddle; echo "${{COMPREPLY[@]}}" """
    assert shell(heddle, "bash", "-c", script).split() == offered


def test_a_cmake_project_is_built_with_heddle_as_its_launcher(heddle, prefix):
    if not (prefix / "lib/heddle/libheddle-hooks.so").exists():
        pytest.skip("this heddle runs no programs")
    program = prefix / "bin/heddle"
    launchers = [
        f"-DCMAKE_CXX_{step}_LAUNCHER={program};build;--" for step in ("COMPILER", "LINKER")
    ]
    shell(heddle, "cmake", "-S", prefix / "share/heddle/examples/program", "-B", "b", *launchers)
    shell(heddle, "cmake", "--build", "b")
    heddle.program = program
    words = "explore", "b/spin_lock_test", "--time", "5m", "--"
    assert heddle(*words, "--gtest_filter=*Releases*")["coverage"] == "exhaustive"
    assert "of total" in heddle(*words, "--gtest_filter=*Relaxes*")["message"]
    assert "PASSED" in shell(heddle, "b/spin_lock_test", "--gtest_filter=*Releases*")
