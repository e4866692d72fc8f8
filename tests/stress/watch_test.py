"""Programs that were not written for heddle: watched, and recording for themselves."""

import csv
import json
import shutil
import signal
import subprocess

import pytest
from conftest import BIN, ROOT, validator
from surroundings import MPI_SETTINGS

PROGRAMS = ROOT / "tests/programs"


@pytest.fixture(autouse=True)
def mpi(heddle, monkeypatch):
    heddle.need("mpi")
    for name, value in MPI_SETTINGS.items():
        monkeypatch.setenv(name, value)


def watch(heddle, *command, ranks=3, flags=(), **options):
    """The result is the last line, after the program's own. Offline, its trace gets the same."""
    done = heddle.run("watch", "--json", *flags, "--", "mpirun", "-n", ranks, *command, **options)
    *printed, last = done.stdout.splitlines()
    result = json.loads(last)
    validator("result.schema.json").validate(result)
    heddle.trace(result)
    again = heddle("check", result["trace"])
    assert [again.get(key) for key in ("verdict", "signature")] == [
        result.get(key) for key in ("verdict", "signature")
    ]
    return result | {"printed": printed}


def compiled(heddle, *words):
    compiler = "mpicc" if str(words[-1]).endswith(".c") else "mpif90"
    if not shutil.which("gfortran") and compiler == "mpif90":
        pytest.skip("needs gfortran")
    subprocess.run([compiler, "-g", *words, "-o", "a.out"], cwd=heddle.folder, check=True)
    return "./a.out"


def line_with(text, name):
    (number,) = [
        n for n, line in enumerate((PROGRAMS / name).read_text().splitlines(), 1) if text in line
    ]
    return f"{name}:{number}"


def test_each_scatterv_case_gets_its_verdict(heddle, corpus):
    folder = corpus.parent / "cases/scatterv"
    cases = list(csv.DictReader((folder / "expected.tsv").open(), delimiter="\t"))
    assert len(cases) >= 12
    for case in cases:
        result = watch(heddle, compiled(heddle, folder / case["file"]), ranks=case["ranks"])
        assert result["verdict"] == case["verdict"], case["file"]
        assert str(result.get("rank", "-")) in case["rank"].split(","), result
        assert result.get("argument", "-") in case["argument"].split(","), result
        assert len(result.get("notes", [])) == (case["verdict"] == "holds")
        if case["file"] == "two_level_short_read_buffer.f90":
            assert (
                "sendbuf holds 6,688 reals, but displs(3) + sendcounts(3) is 6,776"
                in result["message"]
            )


def test_right_calls_hold_and_the_output_is_the_programs_own(heddle):
    result = watch(heddle, BIN / "program-calls", "none")
    assert (result["verdict"], result["printed"]) == ("holds", ["to stdout"])


@pytest.mark.parametrize(
    ("mistake", "rank", "argument", "words"),
    [
        ("call", 1, "comm", "calls MPI_Barrier, but rank 0 calls MPI_Bcast"),
        ("op", 1, "op", "reduces with MPI_MAX, but rank 0 reduces with MPI_SUM"),
        ("root-count", 1, "recvcount", "receives 2 ints (recvcount is 2), but rank"),
        ("member-order", 1, "datatype", "receives 1 x {1 float, 1 int}"),
        ("inner-pointer", 1, "recvbuf", "recvbuf holds 2 ints, but 3 x recvcount is 3"),
        ("shrunk", 1, "buffer", "buffer holds 1 int, but count is 2"),
        ("columns", 1, "recvtype", "byte 8 of recvbuf is written twice"),
        ("at-the-end", 1, "buffer", "buffer holds 0 ints, but count is 1"),
        ("own-overlap", 1, "datatype", "datatype has 12 bytes, but covers only 8"),
        ("stride", 1, "buffer", "buffer holds 20 bytes, but count is 1"),
        ("kind", 1, "count", "receives 3 reals"),
        ("other-block", 1, "heap", "4 bytes had been written past the end of a block of 4 bytes"),
        ("window", 1, "target_disp", "bytes 4 to 11 of rank 0's window, and that has 8"),
    ],
)
def test_a_mistake_is_named(heddle, mistake, rank, argument, words):
    result = watch(heddle, BIN / "program-calls", mistake)
    assert (result["verdict"], result["rank"], result["argument"]) == ("violated", rank, argument)
    assert words in result["message"]


def test_a_call_that_a_rank_skips_is_not_missed(heddle):
    result = watch(heddle, BIN / "program-calls", "skip")
    assert "1 of the communicator's 3 ranks never made this call" in result["message"]


def test_a_mistake_is_found_after_many_different_calls(heddle):
    result = watch(heddle, BIN / "program-calls", "op", 2000)
    assert result["argument"] == "op"
    assert result["operations"] > 6000 > 2 * len(heddle.trace(result))


def test_without_the_heap_no_size_is_known(heddle):
    assert (
        watch(heddle, BIN / "program-calls", "shrunk", flags=["--set", "heap=off"])["verdict"]
        == "holds"
    )


@pytest.mark.parametrize("binding", ["mpi", "mpi_f08"])
def test_each_fortran_binding_is_seen(heddle, binding):
    result = watch(
        heddle, compiled(heddle, f"-DBINDING={binding}", PROGRAMS / "binding.F90"), ranks=2
    )
    place = line_with("MPI_Bcast", "binding.F90")
    assert (
        result["message"]
        == f"MPI_Bcast on rank 1 ({place}): buffer holds 9 reals, but count is 10."
    )


def test_a_hang_and_a_crash_leave_each_ranks_last_call(heddle):
    hung = watch(heddle, BIN / "program-calls", "deadlock", flags=["--set", "hang-ms=3000"])
    crashed = watch(heddle, BIN / "program-calls", "crash")
    assert (hung["kind"], crashed["kind"]) == ("no-progress", "crash")
    assert len(hung["witness"]) == len(crashed["witness"]) == 3
    shown = heddle.run("show", hung["trace"]).stdout
    assert shown.count(line_with('"deadlock"', "calls.c")) == 3
    assert "MPI_Recv(rank 2), which never returns" in shown


def test_a_watch_that_is_stopped_leaves_no_process_and_no_holds(heddle):
    for how in (signal.SIGTERM, signal.SIGKILL):
        with heddle.start(
            "watch", "--", "mpirun", "-n", 3, BIN / "program-calls", "deadlock"
        ) as process:
            assert process.stdout.readline() == "to stdout\n"
            process.send_signal(how)
            assert process.wait() == (3 if how == signal.SIGTERM else -how)
        heddle.eventually(lambda: not heddle.processes())
    (journals,) = heddle.folder.glob("heddle-out/watch-*")
    assert heddle("check", journals)["verdict"] == "inconclusive"


def test_what_was_not_watched_does_not_hold(heddle):
    assert "MPI_Init" in heddle("watch", "--", "true")["message"]
    assert "cannot run" in heddle("watch", "--", "./missing")["message"]
    program = BIN / "program-calls"
    partly = watch(
        heddle, program, "none", ":", "-n", 1, "env", "LD_PRELOAD=", program, "none", ranks=2
    )
    assert (partly["verdict"], partly["message"][:22]) == ("inconclusive", "Rank 2 left no journal")


def test_the_seed_decides_the_delays_before_one_sided_calls(heddle):
    def slept(*flags):
        (line,) = watch(heddle, BIN / "program-counted_sleeps", ranks=1, flags=flags)["printed"]
        return [int(word) for word in line.split()]

    first, again, other = (slept("--delays", "on", "--seed", seed) for seed in (1, 1, 2))
    assert slept() == [0, 0]
    assert first == again != other
    assert 70 < first[0] < 130


def test_a_torn_pointer_is_caught_where_it_is_followed_and_the_locked_twin_holds(heddle):
    program = BIN / "program-two_word_list"
    result = watch(heddle, program, "torn")
    assert (result["kind"], result["rank"], result["argument"]) == (
        "invalid-access",
        0,
        "target_disp",
    )
    assert line_with("stray", "two_word_list.c") in result["message"]
    assert watch(heddle, program, "locked", flags=["--delays", "on"])["verdict"] == "holds"


def test_ranks_on_other_hosts_are_watched(heddle, testbed):
    result = watch(heddle, BIN / "program-calls", "shrunk", under=testbed("three-hosts"))
    assert (result["rank"], result["argument"]) == (1, "buffer")


def recorded(heddle, how, under=()):
    shutil.rmtree(heddle.folder / "records", ignore_errors=True)
    subprocess.run(
        [*under, "mpirun", "-n", "3", BIN / "program-recorded_counter", how],
        cwd=heddle.folder,
        check=True,
    )
    return heddle("check", "records", "--spec", "counter")


def test_threads_and_ranks_record_one_history(heddle):
    result = recorded(heddle, "unsynced")
    assert (result["verdict"], result["actors"], result["operations"]) == ("holds", 6, 151)
    assert recorded(heddle, "stale")["verdict"] == "violated"


def test_records_of_several_clocks_need_a_barrier(heddle, testbed):
    verdicts = [
        recorded(heddle, how, testbed("three-hosts"))["verdict"]
        for how in ("right", "stale", "unsynced")
    ]
    assert verdicts == ["holds", "violated", "error"]


def test_fortran_records_and_never_mixes_two_runs(heddle):
    library = BIN.parent / "lib/libheddle_record.a"
    program = compiled(
        heddle, ROOT / "include/heddle/record.f90", PROGRAMS / "recorded_queue.f90", library
    )
    runs = [subprocess.run(program, cwd=heddle.folder, check=False).returncode for _ in range(2)]
    assert runs == [0, 9]
    for folder in ("records", ROOT / "tests/samples/format-1/records"):
        result = heddle("check", folder, "--spec", "queue")
        assert (result["verdict"], result["operations"]) == ("violated", 4)
