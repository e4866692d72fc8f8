"""What comes from outside, or from a shortage, is never held against a protocol."""

import json
import os
import signal
import subprocess

import pytest
from conftest import BIN
from fault_trials import run_trials
from surroundings import send, stalled, suspend, workers

ON_HOST = "--backend", "cuda", "--set", "device=host"
FOR_LONG = "--time", "1h", "--keep", 1, "--shrink-time", 0, "--json"


def await_rounds(heddle):
    heddle.eventually(lambda: any(heddle.folder.glob("heddle-out/*.jsonl")))


def interrupted(heddle, run, gone=()):
    """Its result, once it has replaced the workers `gone`."""
    heddle.eventually(lambda: run.poll() is not None or set(workers(heddle)) - set(gone))
    run.send_signal(signal.SIGINT)
    return json.loads(run.communicate()[0])


@pytest.mark.parametrize("victims", ["job", "worker"])
def test_a_suspended_kernel_has_not_hung(heddle, victims):
    limits = "--set", "hang-ms=1500", "--set", "patience-ms=1", "--actors", 2, "--ops", 1
    with heddle.start("stress", "counter/atomic", *ON_HOST, *limits, *FOR_LONG) as run:
        await_rounds(heddle)
        # The worker first, so that heddle is waiting for it.
        suspend([*workers(heddle), *[run.pid] * (victims == "job")], 2)
        assert "interrupted" in interrupted(heddle, run)["message"]


def test_the_time_to_make_room_for_a_launch_is_not_the_kernels(heddle):
    environment = stalled(heddle, 1000, 2, "posix_fallocate", "worker")
    flags = "--set", "hang-ms=500", "--set", "patience-ms=1", "--actors", 2, "--rounds", 5
    result = heddle("stress", "counter/atomic", *ON_HOST, *flags, env=environment)
    assert (heddle.folder / "stalled").exists()
    assert result["verdict"] == "holds"


def test_a_kernel_that_waits_for_a_core_has_not_hung(heddle):
    one_core = "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))
    flags = "--set", "hang-ms=200", "--set", "patience-ms=1", "--actors", 3, "--ops", 2
    with subprocess.Popen([*one_core, "timeout", "3", "sh", "-c", "while :; do :; done"]):
        words = "gpu-mutex/ticket", *ON_HOST, *flags, "--time", "0.3s", "--shrink-time", 0
        result = heddle("stress", *words, under=[*one_core, "nice", "-n", "19"])
    assert "had not ended" not in result.get("message", "")
    assert result["verdict"] in ("holds", "inconclusive")


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT", "USR1", "XCPU", "SEGV", "ABRT"])
@pytest.mark.parametrize("where", [ON_HOST, ("--backend", "threads")], ids=["cuda", "threads"])
def test_a_signal_that_is_sent_to_a_worker_is_named(heddle, where, name):
    number = signal.Signals["SIG" + name]
    under = "env", "--default-signal"
    with heddle.start("stress", "counter/atomic", *where, *FOR_LONG, under=under) as run:
        await_rounds(heddle)
        victims = workers(heddle)
        send(victims, number)
        result = interrupted(heddle, run, victims)
    assert result["verdict"] == "inconclusive"
    assert f"signal {number.value}" in result["message"]


@pytest.mark.parametrize("fault", ["segfault", "abort", "exit", "raise", "overflow"])
def test_a_lane_on_the_host_that_crashes_is_still_to_blame(heddle, fault):
    result = heddle("stress", f"shared/{fault}", *ON_HOST, "--actors", 2, "--shrink-time", 0)
    assert result["kind"] == "crash"


@pytest.mark.parametrize(
    ("protocol", "backend", "nth"),
    [("undeclared-wait", "threads", 4), ("scatterv/two-level", "mpi", 2)],
)
def test_a_journal_that_stalls_is_no_hang(heddle, protocol, backend, nth):
    heddle.need(backend)
    environment = stalled(heddle, 1500, nth, "posix_fallocate", "worker")
    size = "--actors", 2, "--ops", 400 if backend == "mpi" else 20, "--rounds", 8
    flags = "--backend", backend, "--set", "hang-ms=500", "--shrink-time", 0
    result = heddle("stress", protocol, *size, *flags, env=environment)
    assert (heddle.folder / "stalled").exists()
    assert result["verdict"] in ("holds", "inconclusive")


def test_a_rank_that_waits_in_mpi_for_a_stopped_one_has_not_hung(heddle):
    heddle.need("mpi")
    flags = "--actors", 2, "--ops", 50, "--delays", "off", "--set", "hang-ms=300"
    with heddle.start("stress", "scatterv/two-level", *flags, *FOR_LONG) as run:
        await_rounds(heddle)
        for _ in range(3):
            suspend(workers(heddle)[:1], 0.7)
        assert interrupted(heddle, run)["verdict"] == "inconclusive"


def test_a_soft_limit_on_cpu_time_is_named(heddle):
    under = "prlimit", "--cpu=1:unlimited"
    explored = heddle("explore", "rma-list/packed", "--time", "1h", under=under)
    assert explored["verdict"] == "inconclusive"
    assert "limit on CPU time" in explored["notes"][-1]
    with heddle.start("stress", "counter/atomic", *FOR_LONG, under=under) as run:
        await_rounds(heddle)
        stressed = interrupted(heddle, run, workers(heddle))
    assert stressed["verdict"] == "inconclusive"
    assert "CPU time" in json.dumps(stressed)


def test_heddles_own_want_of_memory_is_no_crash(heddle):
    verdicts = set()
    for megabytes in range(44, 100, 4):
        under = "prlimit", f"--as={megabytes << 20}"
        done = heddle.run("explore", "rma-list/packed", "--jobs", 2, "--time", "0.1s", under=under)
        verdicts.add(done.returncode)
    assert 3 in verdicts <= {0, 2, 3, 127}


@pytest.mark.parametrize("command", ["stress", "explore"])
def test_a_protocol_that_meets_the_limit_on_memory_is_inconclusive(heddle, command):
    under = "prlimit", f"--as={3 << 30}"
    flags = "--actors", 2, "--time", "0.3s", *["--jobs", 1] * (command == "explore")
    result = heddle(command, "greedy", *flags, under=under)
    assert result["verdict"] == "inconclusive"
    assert "ulimit -v" in result["message"]


@pytest.mark.parametrize(("uncertainty", "verdict"), [(20_000, "holds"), (10, "violated")])
def test_marks_are_only_as_exact_as_the_clocks(heddle, uncertainty, verdict):
    scenario = heddle.write("two.json", {"actors": [[{"op": "go"}]] * 2})
    heddle("stress", "marked", "--scenario", scenario, "--rounds", 1, "--keep", 1)
    (kept,) = heddle.folder.glob("heddle-out/*.jsonl")
    lines = heddle.trace({"trace": kept})
    for rank in lines[0]["ranks"]:
        rank["clock_uncertainty"] = uncertainty
    marks = [line for line in lines if "mark" in line]
    start = marks[0]["time"]
    actors = marks[0]["of"], marks[3]["of"]
    for n, mark in enumerate(marks):
        mark.update(mark="enter" if n < 2 else "leave", of=actors[n % 2], time=start + 1000 * n)
    heddle.write("edited.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert heddle("check", "edited.jsonl")["verdict"] == verdict


def test_an_atomic_that_mpi_gets_wrong_is_the_librarys_fault(heddle):
    heddle.need("mpi")
    wrong = {**os.environ, "LD_PRELOAD": str(BIN / "libwrong-band.so")}
    words = "stress", "nic/every-access", "--backend", "mpi", "--rounds", 5
    result = heddle(*words, env=wrong)
    assert result["verdict"] == "error"
    assert "gets MPI_Fetch_and_op with MPI_BAND on MPI_INT64_T wrong" in result["message"]
    assert heddle(*words)["verdict"] == "holds"
    assert heddle("stress", "counter/remote", "--rounds", 5, env=wrong)["verdict"] == "holds"
    facts = json.loads(heddle.run("doctor", "--backend", "mpi", "--json", env=wrong).stdout)[
        "facts"
    ]
    assert facts["wrong-atomics"].count("MPI_BAND") == 2


def test_seeded_faults_bring_no_false_verdict(heddle):
    trials = list(run_trials(heddle.folder, range(24), at_once=3))
    assert [trial.complaint for trial in trials if trial.complaint] == []
    assert {"holds", "violated", "error"} <= {trial.outcome for trial in trials}
