"""MPI programs as they stand: under `watch`, `explore` and `stress`, which share their rules."""

import csv
import json
import pathlib
import shutil
import subprocess

import pytest
from conftest import BIN, validator
from surroundings import MPI_SETTINGS

HERE = pathlib.Path(__file__).parent

MISTAKES = [
    ("own_lock", "data-race", "MPI_Win_flush is missing"),
    ("changed_source", "data-race", "MPI_Win_flush_local is missing"),
    ("broadcast_order", "data-race", "bytes 0 to 3 of rank 2's window"),
    ("strides", "data-race", "bytes 8 to 11 of rank 0's window"),
    ("unlocked", "invalid-access", "does not hold a lock on rank 0"),
    ("shared_store", "data-race", "bytes 0 to 3 of rank 0's window"),
    ("detached", "invalid-access", "it has nothing attached"),
    ("freed", "invalid-access", "that rank 1 has freed"),
    ("aliased", "invalid-access", "sendbuf and recvbuf overlap"),
    ("in_place", "mismatch", "passes a buffer of its own, but rank 0 passes MPI_IN_PLACE"),
    ("truncated", "mismatch", "receives 2 ints"),
    ("short_buffer", "invalid-access", "buf holds 2 ints, but the message's count is 3"),
    ("forgotten_request", "mismatch", "still pending at MPI_Finalize"),
    ("early_return", "no-progress", "let the call return before all had made it"),
    ("one_buffer", "data-race", "MPI_Wait is missing"),
    ("pending_collective", "data-race", "MPI_Wait is missing"),
    ("unpacked", "data-race", "MPI_Unpack"),
    ("unused_lock", "data-race", "Nothing orders the two"),
    ("columns", "data-race", "MPI_Win_fence is missing"),
]


@pytest.fixture(autouse=True)
def mpi(heddle, monkeypatch):
    heddle.need("mpi")
    if not (BIN.parent / "lib/heddle/libheddle-mpi-worker.so").exists():
        pytest.skip("needs x86-64")
    for name, value in MPI_SETTINGS.items():
        monkeypatch.setenv(name, value)


def built(heddle, source, *flags, instrumented=True):
    compiler = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpif90"}[pathlib.Path(source).suffix]
    if compiler == "mpif90" and not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    builder = [BIN / "heddle", "build", "--"] if instrumented else []
    name = f"./{pathlib.Path(source).stem}"
    subprocess.run(
        [*builder, compiler, "-g", *flags, HERE / source, "-o", name], cwd=heddle.folder, check=True
    )
    return name


def watch(heddle, *command, ranks=3, flags=(), **options):
    """Offline, its trace gets the same verdict."""
    done = heddle.run("watch", "--json", *flags, "--", "mpirun", "-n", ranks, *command, **options)
    result = json.loads(done.stdout.splitlines()[-1])
    validator("result.schema.json").validate(result)
    heddle.trace(result)
    assert heddle("check", result["trace"]).get("signature") == result.get("signature")
    return result


def explore(heddle, program, *arguments, ranks=3, flags=()):
    words = (
        "explore",
        "--json",
        program,
        "--actors",
        ranks,
        "--time",
        "5m",
        *flags,
        "--",
        *arguments,
    )
    result = json.loads(heddle.run(*words).stdout)
    validator("result.schema.json").validate(result)
    return result


def outcome(result):
    return result.get("kind", result["verdict"])


def line_of(mark, source):
    lines = (HERE / source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if mark in line.partition("/*")[2].split()]
    return f"{source}:{number}"


@pytest.mark.parametrize("tool", [watch, explore])
def test_each_mistake_is_named_with_its_line(heddle, tool):
    program = built(heddle, "mistakes.c")
    for name, kind, words in MISTAKES:
        result = tool(heddle, program, name)
        assert outcome(result) == kind, (name, result)
        assert words in result["message"], name
        assert line_of(name, "mistakes.c") in result["message"], name


def test_the_right_twin_of_each_mistake_holds(heddle):
    program = built(heddle, "mistakes.c")
    result = watch(heddle, program, "all", "right", flags=["--delays", "on"])
    assert (result["verdict"], result["saw"]) == ("holds", "loads-and-stores")
    (note,) = result["notes"]
    assert "whose message was an answer" in note
    for name, _, _ in MISTAKES:
        assert explore(heddle, program, name, "right")["verdict"] == "holds", name


def test_without_recompiling_calls_are_judged_and_buffers_compared(heddle):
    program = built(heddle, "mistakes.c", instrumented=False)
    assert "was changed while" in watch(heddle, program, "changed_source")["message"]
    assert outcome(watch(heddle, program, "own_lock")) == "data-race"
    unseen = watch(heddle, program, "shared_store")
    assert (unseen["verdict"], unseen["saw"]) == ("holds", "calls")
    assert "loads and stores were not seen" in unseen["notes"][0]


def test_a_race_can_be_passed_over(heddle):
    program, line = built(heddle, "mistakes.c"), line_of("strides", "mistakes.c")
    for tool in (watch, explore):
        result = tool(heddle, program, "strides", flags=["--ignore-race", line])
        assert result["verdict"] == "holds"
        assert f"Races at {line} were passed over (--ignore-race)." in result["notes"]


def test_leftovers_and_reliance_on_buffering_can_be_made_notes(heddle):
    program = built(heddle, "mistakes.c")
    for tool in (watch, explore):
        for name, rule in (("forgotten_request", "leftovers"), ("early_return", "buffering")):
            result = tool(heddle, program, name, flags=["--set", f"{rule}=noted"])
            assert result["verdict"] == "holds"
            assert any(line_of(name, "mistakes.c") in note for note in result["notes"])


def test_on_several_hosts_a_race_is_found_unless_only_the_clocks_show_it(heddle, testbed):
    program, hosts = built(heddle, "mistakes.c"), testbed("three-hosts")
    assert outcome(watch(heddle, program, "broadcast_order", under=hosts)) == "data-race"
    doubted = watch(heddle, program, "own_lock", under=hosts)
    assert doubted["verdict"] == "inconclusive"
    assert "several hosts" in doubted["message"]


def test_the_stand_in_gives_what_the_real_mpi_does(heddle):
    program = built(heddle, "semantics.c")
    assert watch(heddle, program)["verdict"] == "holds"
    parts = "collectives messages polling topology active_target exclusive_locks shared_window"
    for part in parts.split():
        result = explore(heddle, program, part)
        assert result["verdict"] == "holds", (part, result)
        assert result["coverage"] != "sampled", part


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("wildcard", "property", "items[0] == 1"),
        ("any", "property", "first == 0"),
        ("test", "property", "flag =="),
        ("lost-update", "property", "cells[0] == 3"),
        ("torn", "property", "fetch(0, 0, MPI_NO_OP) == 1"),
        ("reordered", "property", "fetch(0, 0, MPI_NO_OP) == 1"),
        ("plain-poll", "data-race", "a load on rank 0"),
        ("foreign", "invalid-access", "which is an address of rank 0"),
        ("no-rank", "crash", "dest is 3, and the ranks are 0 to 2"),
        ("abort", "crash", "Rank 1 aborted"),
        ("unfinished", "crash", "ended without MPI_Finalize"),
    ],
)
def test_explore_finds_what_only_some_schedule_shows_and_it_replays(heddle, name, kind, words):
    result = explore(heddle, built(heddle, "schedules.c"), name)
    assert outcome(result) == kind
    assert words in result["message"]
    for command in ("replay", "check"):
        assert heddle(command, result["trace"])["message"] == result["message"]


def test_each_order_of_conflicting_atomics_is_tried_once(heddle):
    program = built(heddle, "schedules.c")
    tickets = explore(heddle, program, "tickets")
    # Three adds have 6 orders, and each is tried with and without buffering.
    assert (tickets["coverage"], tickets["executions"]) == ("exhaustive", 12)
    assert explore(heddle, program, "flushed")["coverage"] == "exhaustive"
    sampled = explore(heddle, program, "tickets", flags=["--strategy=pct", "--executions=50"])
    assert (sampled["coverage"], sampled["executions"]) == ("sampled", 50)


def test_only_the_failing_executions_output_is_shown(heddle):
    done = heddle.run("explore", HERE / "schedules.c", "--actors", 3, "--", "wildcard")
    assert ("got 2 first" in done.stdout, "got 1 first" in done.stdout) == (True, False)


def test_a_call_that_the_stand_in_lacks_is_named_with_its_line(heddle):
    result = explore(heddle, HERE / "schedules.c", "file")
    assert result["verdict"] == "inconclusive"
    assert "MPI_File_open" in result["message"]
    assert line_of("file", "schedules.c") in result["message"]


def test_each_rank_has_its_own_options_tokens_and_random_numbers(heddle):
    assert explore(heddle, HERE / "schedules.c", "-n", "2")["coverage"] == "exhaustive"


def test_an_error_that_would_be_returned_is_not_explored(heddle):
    result = explore(heddle, HERE / "schedules.c", "returned")
    assert result["verdict"] == "inconclusive"
    assert "what it does with the error" in result["message"]


@pytest.mark.parametrize("tool", [watch, explore])
def test_fortran_reads_what_it_prints_and_writes_what_it_reads(heddle, tool):
    program = built(heddle, "formatted.f90")
    assert tool(heddle, program, "print", ranks=2)["verdict"] == "holds"
    assert outcome(tool(heddle, program, "read", ranks=2)) == "data-race"


def test_watch_follows_intercommunicators_and_matched_probes(heddle):
    program = built(heddle, "others.c")
    notes = watch(heddle, program)["notes"]
    assert notes == ["The buffers and types of MPI_Neighbor_allgather were not checked."]
    assert "receives 1 float" in watch(heddle, program, "wrong")["message"]


def test_threads_are_ordered_by_their_own_locks_and_futures(heddle):
    program = built(heddle, "threads.cpp")
    verdicts = [
        outcome(watch(heddle, program, how, ranks=2)) for how in ("none", "mutex", "future")
    ]
    assert verdicts == ["data-race", "holds", "holds"]
    assert explore(heddle, program, "alone", ranks=2)["coverage"] == "exhaustive"
    assert "pthread_create" in explore(heddle, program, "mutex", ranks=2)["message"]


def test_stress_repeats_a_program_under_watch(heddle):
    words = "stress", "--json", HERE / "mistakes.c", "--actors", 3, "--rounds", 2, "--", "own_lock"
    failed = json.loads(heddle.run(*words).stdout)
    passed = json.loads(heddle.run(*words, "right").stdout)
    assert (failed["kind"], failed["rounds"]) == ("data-race", 1)
    assert (passed["verdict"], passed["rounds"]) == ("holds", 2)
    assert outcome(heddle("replay", failed["trace"], "--machine", "rma")) == "data-race"


def test_a_plan_watches_and_explores_programs(heddle):
    built(heddle, "mistakes.c")
    plan = """
        [[watch]]
        command = ["mpirun", "-n", "3", "./mistakes", "strides"]
        [[watch]]
        command = ["mpirun", "-n", "3", "./mistakes", "strides", "right"]
        delays = "on"
        [[explore]]
        programs = "mistakes"
        sizes = 3
        args = ["own_lock"]
    """
    done = heddle.run("nightly", heddle.write("plan.toml", plan), "--json")
    cells = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [outcome(cell) for cell in cells if "cell" in cell] == [
        "data-race",
        "holds",
        "data-race",
    ]
    lacking = heddle("nightly", heddle.write("bad.toml", '[[watch]]\ncommand = "mpirun ./a"'))
    assert "line 2: command takes a list" in lacking["message"]


@pytest.mark.parametrize("tool", [watch, explore])
def test_each_shared_case_gets_its_verdict(heddle, corpus, tool):
    folder = corpus.parent / "cases/mpi"
    cases = list(csv.DictReader((folder / "expected.tsv").open(), delimiter="\t"))
    assert len(cases) >= 41
    for case in cases:
        if case["file"].startswith("threads") if tool is explore else case["command"] != "watch":
            continue
        program = built(heddle, folder / case["file"], "-fopenmp")
        result = tool(heddle, program, ranks=case["ranks"])
        assert case["verdict"] in (result["verdict"], outcome(result)), (case, result)


def test_the_questions_half_written_pointer_is_shown_with_the_lines_that_wrote_it(heddle, corpus):
    source = corpus.parent / "questions/rma-list.c"
    ignored = [f"--ignore-race=rma-list.c:{line}" for line in (50, 108)]
    message = explore(heddle, source, ranks=2, flags=ignored)["message"]
    assert "half written: its rank came from MPI_Compare_and_swap" in message
    assert all(f"(rma-list.c:{line})" in message for line in (59, 76))
