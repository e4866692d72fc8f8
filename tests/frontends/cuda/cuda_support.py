"""What the tests of CUDA programs share."""

import os
import pathlib
import platform
import shutil

import pytest

HERE = pathlib.Path(__file__).parent
LONG = "--time", "5m"
NVCC = os.environ.get("CUDACXX", "nvcc")

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which(NVCC), reason="needs x86-64 and nvcc"
)


def built(heddle, source, *flags):
    words = NVCC, "-std=c++20", "-arch=compute_75", *flags, HERE / source, "-o", "program"
    done = heddle.run("build", "--", *words)
    assert done.returncode == 0, done.stderr
    return "program"


def line_of(source, text):
    lines = (HERE / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if text in line)}"
