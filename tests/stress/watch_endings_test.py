"""`watch` blames a program only for an ending that a rank brought on itself."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BIN
from surroundings import MPI_SETTINGS, can_mount, send, small_disk, suspend, words_of

PROGRAM = BIN / "program-endings"


@pytest.fixture(autouse=True)
def mpi(heddle, monkeypatch):
    heddle.need("mpi")
    for name, value in MPI_SETTINGS.items():
        monkeypatch.setenv(name, value)


def watch(heddle, *command, flags=(), **options):
    done = heddle.run("watch", "--json", *flags, "--", *command, **options)
    return json.loads(done.stdout.splitlines()[-1]) | {"stderr": done.stderr}


@contextlib.contextmanager
def running(heddle, milliseconds, launcher=("mpirun",)):
    """Gives heddle, and the processes of mpirun and of the ranks."""
    command = *launcher, "-n", 2, PROGRAM, "well", milliseconds
    with heddle.start("watch", "--json", "--set", "hang-ms=1000", "--", *command) as run:
        pids = {
            f"rank {rank}": int(pid) for rank, pid in (run.stdout.readline().split() for _ in "01")
        }
        (pids["mpirun"],) = (one for one in heddle.processes() if words_of(one)[:1] == ["mpirun"])
        yield run, pids


def result_of(run):
    return json.loads(run.communicate()[0].splitlines()[-1])


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("exit", "Rank 1 exited with status 1"),
        ("status", "Rank 1 exited with status 1"),
        ("no-file", "Rank 1 exited with status 1"),
        ("abort", "Rank 1 called MPI_Abort with 5"),
        ("overflow", "Rank 1 crashed with a segmentation fault"),
        ("own-handler", "A rank crashed with a segmentation fault"),
        ("bad-rank", "Rank 1 made a call that its library refused"),
        ("bad-lock", "Rank 1 made a call that its library refused"),
    ],
)
def test_a_ranks_own_ending_is_a_crash(heddle, how, words):
    result = watch(heddle, "mpirun", "-n", 2, PROGRAM, how, 0)
    assert result["kind"] == "crash"
    assert words in result["message"]
    assert ("in MPI_Send: MPI_ERR_RANK" in result["stderr"]) == (how == "bad-rank")


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("full-abort", "Rank 1 called MPI_Abort with 5 when it"),
        ("full-together", "Rank 0 exited with status 1 when rank 1"),
    ],
)
def test_a_program_that_reports_a_full_disk_and_gives_up_has_not_crashed(heddle, how, words):
    result = watch(heddle, "mpirun", "-n", 2, PROGRAM, how, 0)
    assert result["verdict"] == "inconclusive"
    assert f"{words} had run out of disk space" in result["message"]


@pytest.mark.parametrize("what", ["memory", "disk"])
def test_a_fortran_program_that_runs_out_has_not_crashed(heddle, what):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    source = heddle.root / "tests/programs/shortages.F90"
    subprocess.check_call(["mpif90", source, "-o", "program"], cwd=heddle.folder)
    result = watch(heddle, "mpirun", "-n", 2, "./program", what)
    assert result["verdict"] == "inconclusive"
    assert f"run out of {what}" in result["message"]


@pytest.mark.parametrize(
    ("victim", "name"),
    [("rank 1", name) for name in ("KILL", "TERM", "SEGV", "STOP")]
    + [("mpirun", name) for name in ("KILL", "TERM", "STOP")],
)
def test_a_process_that_is_killed_or_stopped_from_outside_is_no_finding(heddle, victim, name):
    with running(heddle, 1500 if (victim, name) == ("mpirun", "STOP") else 10**6) as (run, pids):
        send([pids[victim]], signal.Signals["SIG" + name])
        result = result_of(run)
    assert result["verdict"] == "inconclusive"
    assert ("stopped by a signal" in result["message"]) == (name == "STOP")


def test_ranks_that_wait_for_a_killed_one_have_not_hung(heddle):
    with running(heddle, 10**6, ["mpirun", "--enable-recovery"]) as (run, pids):
        # It is inside a call once the other has stopped.
        send([pids["rank 0"]], signal.SIGSTOP)
        time.sleep(0.2)
        send([pids["rank 1"]], signal.SIGKILL)
        send([pids["rank 0"]], signal.SIGCONT)
        assert result_of(run)["verdict"] == "inconclusive"


@pytest.mark.parametrize("how", ["exit", "overflow", "status"])
def test_a_launcher_that_hangs_after_a_crash_is_ended(heddle, how):
    launcher = ["sh", "-c", '"$@"; sleep 1000', "sh", "mpirun", "-n", 2]
    result = watch(heddle, *launcher, PROGRAM, how, 0, flags=["--set", "hang-ms=1000"])
    assert result["kind"] == "crash"


def test_a_suspended_job_goes_on(heddle):
    with running(heddle, 1000) as (run, pids):
        suspend([*pids.values(), run.pid], 2.5)
        assert result_of(run)["verdict"] == "holds"


def test_a_journal_that_meets_the_limit_on_files_does_not_end_its_rank(heddle):
    limited = "prlimit", "--fsize=100000", PROGRAM
    flags = "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo", "--mca", "osc", "pt2pt"
    result = watch(heddle, "mpirun", *flags, "-n", 2, *limited, "long", 0)
    assert result["verdict"] == "inconclusive"
    assert "had to stop recording: File too large" in result["message"]


def test_it_ends_where_children_were_ignored(heddle):
    under = "timeout", "60", "env", "--ignore-signal=CHLD"
    assert watch(heddle, "mpirun", "-n", 2, PROGRAM, "well", 0, under=under)["verdict"] == "holds"


def test_open_mpis_own_list_of_variables_still_works(heddle):
    environment = {**os.environ, "OMPI_MCA_mca_base_env_list": "GREETING=hello"}
    script = f'test "$GREETING" = hello && exec {PROGRAM} well 0'
    result = watch(heddle, "mpirun", "-n", 2, "sh", "-c", script, env=environment)
    assert result["verdict"] == "holds"


def test_every_program_is_watched_on_other_hosts_even_through_a_script(heddle, testbed):
    script = f"mpirun -n 1 {PROGRAM} mismatch 0 : -n 2 {PROGRAM} mismatch 0"
    flags = "--out", "a $b"
    result = watch(heddle, "sh", "-c", script, flags=flags, under=testbed("three-hosts"))
    assert (result["kind"], result["rank"], result["actors"]) == ("mismatch", 1, 3)


def test_the_reason_why_nothing_was_watched_is_named(heddle):
    early = watch(heddle, "mpirun", "-n", 2, PROGRAM, "early", 0)
    assert "before any process of it had got through MPI_Init" in early["message"]
    gone = watch(heddle, "sh", "-c", f"rm -r heddle-out; mpirun -n 2 {PROGRAM} well 0")
    assert "has gone" in gone["message"]
    assert early["verdict"] == gone["verdict"] == "error"


def test_a_full_disk_is_named(heddle):
    if not can_mount(heddle):
        pytest.skip("needs a mount namespace")
    script = f"cat /dev/zero >disk/filler; mpirun -n 2 {PROGRAM} well 0"
    result = watch(heddle, "sh", "-c", script, flags=["--out", "disk"], under=small_disk(512))
    assert result["verdict"] == "error"
    assert "No space left" in result["message"]
