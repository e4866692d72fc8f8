"""CUDA programs, explored as they stand."""

import csv
import os
import re

import pytest
from cuda_support import HERE, LONG, built, line_of, pytestmark  # noqa: F401

LOCK_STEP = "--machine", "gpu-lockstep"
# Each holds, and if it is broken has this kind of violation, with these words.
KERNELS = [
    ("look-back", "data-race", "lacks release order or a fence before it"),
    ("block-wait", "no-progress", "nothing will change words[0]"),
    ("last-block", "data-race", "write of words["),
    ("named-barrier", "data-race", "no __syncthreads() comes between"),
    ("divergent", "mismatch", "divergent barrier: thread 16"),
    ("grid", "data-race", "in different blocks"),
    ("histogram", "data-race", "Block 7 thread 0 has a data race"),
    ("tickets", "property", "The host failed the assertion"),
    ("neighbour", "data-race", "read of words[1]"),
    ("readers", "data-race", "Block 49 thread 0"),
    ("twins", "data-race", "write of words[1]"),
    ("active-mask", "property", "The host failed the assertion"),
    ("shared-size", "invalid-access", "at offset 16 of cells, which has only 16"),
    ("alignment", "invalid-access", "not aligned"),
    ("host-pointer", "invalid-access", "the host's own memory"),
    ("heap", "invalid-access", "had been freed"),
    ("freed", "invalid-access", "write data[0], which had been freed"),
    ("early-read", "data-race", "cudaDeviceSynchronize()"),
    ("host-flag", "data-race", "need system scope"),
    ("default-stream", "data-race", "does not wait for the kernel store in the default stream"),
    ("pinned", "data-race", "the cudaMemcpyAsync's read of pinned[0]"),
    ("allocation", "data-race", "does not wait for the cudaMallocAsync"),
    ("host-threads", "data-race", "the kernel store in stream"),
]
NOT_EXHAUSTIVE = {
    "tickets": "sampled",
    "neighbour": "sampled",
    "active-mask": "bounded",
    "pinned": "bounded",
}


def outcome(result):
    return result.get("kind", result["verdict"])


def test_each_case_gets_its_verdict(heddle):
    for row in csv.DictReader((HERE / "cases/expected.tsv").open(), delimiter="\t"):
        words = HERE / "cases" / row["file"], "--machine", row["machine"], *LONG
        result = heddle("explore", *words, "--flags", row["flags"])
        assert row["verdict"] in (result["verdict"], result.get("kind")), (row, result)
        assert result.get("coverage", "exhaustive") == "exhaustive", row
        assert not re.search(r"@|\.h:|\.hpp:", result.get("message", "")), result


def test_the_report_of_a_hang_in_lock_step_names_its_cause_and_a_cure(heddle):
    result = heddle("explore", HERE / "cases/lock.cu", *LOCK_STEP, *LONG, "--flags=-std=c++17")
    for words in "lock step", "-arch=sm_70 or later", "ptxas may still move code":
        assert words in result["message"]
    assert line_of("cases/lock.cu", "atomicCAS").removeprefix("cases/") in result["message"]
    for command in "check", "replay":
        assert heddle(command, result["trace"])["message"] == result["message"]
    heddle.trace(result)
    assert heddle("replay", result["trace"], "--machine", "gpu")["verdict"] == "holds"


def test_kernels_and_their_hosts_get_their_verdicts(heddle):
    program = built(heddle, "kernels.cu")

    def explore(*arguments, flags=()):
        return heddle("explore", program, *LONG, *flags, "--", *arguments)

    for name, kind, words in KERNELS:
        right, wrong = explore(name), explore(name, "broken")
        assert right.get("coverage") == NOT_EXHAUSTIVE.get(name, "exhaustive"), (name, right)
        assert (outcome(wrong), words in wrong.get("message", "")) == (kind, True), (name, wrong)
        assert heddle("replay", wrong["trace"])["message"] == wrong["message"], name
    assert explore("histogram")["executions"] == explore("twins")["executions"] == 1

    for name in "look-back", "block-wait", "grid", "named-barrier", "divergent", "in-loop", "heap":
        assert outcome(explore(name, flags=LOCK_STEP)) == "holds", name
    assert outcome(explore("exit", flags=LOCK_STEP)) == "holds"
    assert outcome(explore("within-warp")) == "holds"
    assert outcome(explore("within-warp", flags=LOCK_STEP)) == "no-progress"
    assert "volatile load" in explore("plain-spin")["message"]
    for name, fairness, wanted in (
        ("later-block", "weak_fair", "holds"),
        ("later-block", "weak_lobe", "no-progress"),
        ("look-back", "weak_lobe", "holds"),
        ("look-back", "weak_obe", "no-progress"),
        ("grid", "weak_obe", "holds"),
    ):
        assert outcome(explore(name, flags=("--set", f"fairness={fairness}"))) == wanted, name

    ignored = "--ignore-race", line_of("kernels.cu", "out[2 + blockIdx.x]")
    assert outcome(explore("grid", "broken", flags=ignored)) == "holds"
    assert outcome(explore("grid", "broken", flags=("--machine", "sc"))) == "holds"
    assert "thread   0 2.5 10000000000%" in heddle.run("explore", program, "--", "print").stdout
    for words, is_noted in (((), False), (("broken",), True)):
        assert ("nothing had written" in " ".join(explore("unset", *words)["notes"])) == is_noted
    assert "cudaErrorInvalidConfiguration" in " ".join(explore("errors")["notes"])
    for arguments, words, where in (
        (["errors", "broken"], "launched no kernel", None),
        (["texture"], "`tex.1d", "tex1Dfetch"),
        (["graph"], "cudaGraphCreate", "cudaGraphCreate"),
        (["huge"], "the limit of 67,108,864 threads", "1 << 20"),
    ):
        result = explore(*arguments)
        assert result["verdict"] == "inconclusive" and words in result["message"], result
        assert where is None or line_of("kernels.cu", where) in result["message"]


def test_the_arithmetic_is_the_hosts(heddle):
    done = heddle.run("explore", built(heddle, "arithmetic.cu", "--extended-lambda"), *LONG)
    assert done.returncode == 0, done.stdout


def test_cub_thrust_and_libcudacxx_run_unchanged(heddle):
    program = built(heddle, "libraries.cu")
    for name in "scan", "reduce", "sort", "semaphore", "barrier":
        result = heddle("explore", program, "--executions", 60, "--strategy", "pct", "--", name)
        assert result["verdict"] == "holds", (name, result)


@pytest.mark.parametrize("flags", ["-G", "-arch=sm_90"])
def test_other_builds_get_the_same_verdict(heddle, flags):
    result = heddle("explore", HERE / "cases/flag_scope.cu", f"--flags={flags} -DBROKEN", *LONG)
    assert "need device scope" in result["message"] and "flag_scope.cu:" in result["message"]


def test_what_is_missing_is_named(heddle):
    source = HERE / "cases/bounds.cu"
    result = heddle("explore", source, "--flags=-gencode arch=compute_75,code=sm_75")
    assert result["verdict"] == "inconclusive" and "no PTX" in result["message"]
    assert line_of("cases/bounds.cu", "<<<").removeprefix("cases/") in result["message"]
    result = heddle("explore", source, env={**os.environ, "CUDACXX": "no-nvcc"})
    assert result["verdict"] == "unavailable" and "cuda-nvcc" in result["message"]
    result = heddle("stress", source, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
    assert result["verdict"] == "unavailable" and "no GPU" in result["message"]
    assert "gpu, gpu-lockstep or sc" in heddle("explore", source, "--machine", "cpu")["message"]
