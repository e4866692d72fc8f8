"""A protocol, a launcher or a disk that goes wrong never takes heddle down or leaves a process."""

import os
import resource
import signal

import pytest

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "3"]
QUICKLY = ["--set", "hang-ms=300", "--set", "patience-ms=2", "--shrink-time", "0"]


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("segfault", "crash", "segmentation fault"),
        ("abort", "crash", "aborted"),
        ("exit", "crash", "called exit"),
        ("raise", "crash", "threw an exception: out of"),
        ("loop", "no-progress", "without taking a step"),
        ("poll", "no-progress", "without returning"),
        ("wait", "no-progress", "Only the model can prove"),
        ("fail", "property", "nobody came first"),
        ("stray", "invalid-access", "where nothing is allocated"),
    ],
)
def test_a_fault_is_a_finding_with_a_trace(heddle, backend, fault, kind, words):
    size = ["--actors", 2, "--ops", 1, "--time", "5m"]
    result = heddle("stress", f"remote/{fault}", "--backend", backend, *size, *QUICKLY)
    assert result["kind"] == kind
    assert words in result["message"]
    assert any("op" in line and "return" not in line for line in heddle.trace(result))
    assert heddle("check", result["trace"])["message"] == result["message"]


def test_a_crash_shows_the_workers_words_and_backtrace(heddle, backend):
    text = heddle.run("stress", "remote/segfault", "--backend", backend).stdout
    assert "last words" in text
    assert "faults.cpp" in text


def test_a_stack_overflow_is_a_crash(heddle):
    assert heddle("stress", "shared/overflow", *QUICKLY)["kind"] == "crash"


def start_a_long_run(heddle, backend, **options):
    run = heddle.start(
        "stress", "rma-list/packed", "--backend", backend, "--time", "1h", "--json", **options
    )
    journals = heddle.folder.glob
    heddle.eventually(lambda: any(journals("heddle-out/*/worker-2.journal")))
    return run


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_is_inconclusive(heddle, backend, stop):
    with start_a_long_run(heddle, backend, start_new_session=True) as run:
        os.killpg(run.pid, stop)
        assert "interrupted" in run.communicate()[0]
    assert run.returncode == 3
    assert not any((heddle.folder / "heddle-out").iterdir())


def test_workers_end_when_heddle_is_killed(heddle, backend):
    with start_a_long_run(heddle, backend) as run:
        assert len(heddle.processes()) > 1
        run.kill()
    heddle.eventually(lambda: not heddle.processes())
    assert heddle("check", "heddle-out")["verdict"] == "inconclusive"


def test_a_worker_that_is_killed_from_outside_is_no_finding(heddle):
    with heddle.start("stress", "counter/atomic", "--time", "1h", "--keep", 1) as run:
        heddle.eventually(lambda: any(heddle.folder.glob("heddle-out/*.jsonl")))
        (worker,) = set(heddle.processes()) - {run.pid}
        os.kill(worker, signal.SIGKILL)
        heddle.eventually(lambda: len(set(heddle.processes()) - {run.pid, worker}) == 1)
        run.terminate()
        assert run.communicate()[0].startswith("INCONCLUSIVE")


@pytest.mark.parametrize(
    ("setting", "verdict", "words"),
    [
        ("launcher=no-such-mpirun", "unavailable", "not found"),
        ("launcher-args=--mca osc nothing", "error", "did not start"),
    ],
)
def test_only_an_mpi_that_is_missing_is_unavailable(heddle, setting, verdict, words):
    heddle.need("mpi")
    result = heddle("stress", "rma-list/two-word", "--set", setting)
    assert result["verdict"] == verdict
    assert words in result["message"]
    doctor = heddle.run("doctor", "--backend", "mpi", "--set", setting)
    assert doctor.returncode == 4
    assert words in doctor.stdout
    assert "To fix it" in doctor.stdout


def test_it_runs_under_the_users_own_mpirun(heddle):
    heddle.need("mpi")
    result = heddle("stress", "counter/remote", "--rounds", 50, under=MPIRUN)
    assert (result["verdict"], result["actors"]) == ("holds", 3)
    assert (
        "VIOLATED" in heddle.run("stress", "rma-list/two-word", "--time", "5m", under=MPIRUN).stdout
    )


def test_check_recovers_the_journals_when_an_abort_kills_heddle_too(heddle):
    heddle.need("mpi")
    assert heddle.run("stress", "remote/abort", under=MPIRUN).returncode != 0
    assert {result["kind"] for result in heddle.results("check", "heddle-out")} == {"crash"}


def test_a_folder_that_cannot_be_written_is_found_before_the_run(heddle):
    heddle.write("file", "")
    for command in ("stress", "explore"):
        result = heddle(command, "rma-list/packed", "--out", "file/inside", "--time", "1h")
        assert result["verdict"] == "error"
        assert "file/inside" in result["message"]


def test_the_verdict_survives_a_disk_that_fills(heddle):
    def leave_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    result = heddle("explore", "rma-list/link-late", preexec_fn=leave_little_room)
    assert result["verdict"] == "violated"
    assert "not saved" in result["notes"][0]
    assert not any((heddle.folder / "heddle-out").iterdir())


def test_a_worker_that_stops_answering_is_ended(heddle):
    words = ["stress", "counter/atomic", "--rounds", 10**12, "--keep", 1, "--set", "hang-ms=200"]
    with heddle.start(*words) as run:
        heddle.eventually(lambda: any(heddle.folder.glob("heddle-out/*.jsonl")))
        (worker,) = set(heddle.processes()) - {run.pid}
        os.kill(worker, signal.SIGSTOP)
        heddle.eventually(lambda: worker not in heddle.processes())
        run.terminate()
        assert run.communicate()[0].startswith("INCONCLUSIVE")


def test_a_launcher_that_never_starts_its_ranks_is_given_up(heddle):
    heddle.need("mpi")
    settings = ["--set", "launcher=sleep 600 #", "--set", "start-ms=100"]
    result = heddle("stress", "rma-list/packed", *settings)
    assert result["verdict"] == "error"
    assert "--set start-ms" in result["message"]
