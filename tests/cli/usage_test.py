"""Flags, names and the commands that run nothing."""

import json

import pytest


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("exlpore x", "did you mean 'explore'"),
        ("explore rma-list/two-wrod", "did you mean 'rma-list/two-word'"),
        ("explore packed", "did you mean 'rma-list/packed'"),
        ("explore rma-list/packed --actor 2", "did you mean '--actors'"),
        ("explore rma-list/packed --machine rmaa", "did you mean 'rma'"),
        ("explore rma-list/packed --strategy dpr", "did you mean 'dpor'"),
        ("stress rma-list/packed --set widow=allocate", "did you mean 'window'"),
        ("stress rma-list/packed --set window=alocate", "did you mean 'allocate'"),
        ("stress rma-list/packed --set window", "NAME=VALUE"),
        ("stress counter/atomic --backend mpi", "choose threads"),
        ("stress counter/atomic --rounds -1", "--rounds takes a whole number"),
        ("stress counter/atomic --rounds 1,5", "--rounds takes a whole number"),
        ("stress counter/atomic --seed 18446744073709551616", "--seed takes a whole number"),
        ("stress counter/atomic --time nan", "--time takes a time"),
        ("stress counter/atomic --delays maybe", "--delays takes on or off"),
        ("stress counter/atomic --keep some", "--keep takes failures"),
        ("stress counter/atomic --actors 5000", "1 to 4096 actors"),
        ("stress counter/atomic --actors 4000 --ops 4000", "at most 1,000,000"),
        ("stress counter/atomic --rounds", "--rounds"),
        ("stress", "heddle stress PROTOCOL"),
        ("stress counter/atomic counter/torn", "one word too many"),
        ("check nowhere.jsonl", "nowhere.jsonl: No such file"),
    ],
)
def test_a_mistake_is_named(heddle, words, message):
    result = heddle(*words.split())
    assert result["verdict"] == "error"
    assert message in result["message"]
    done = heddle.run(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("count", ["1000", "1,000", "1_000", "1e3", "01000", "+1000", "1000.0"])
def test_a_number_may_be_spelled_in_the_usual_ways(heddle, count):
    assert (
        heddle("explore", "counter/atomic", "--strategy", "RANDOM", "--executions", count)[
            "executions"
        ]
        == 1000
    )


def test_the_largest_seed_is_exact(heddle):
    assert heddle("explore", "counter/torn", "--seed", 2**64 - 1)["seed"] == str(2**64 - 1)


def test_every_command_has_help(heddle):
    overview = heddle.run("--help").stdout
    commands = [line.split()[0] for line in overview.splitlines() if line.startswith("  ")]
    assert {"list", "explore", "stress", "check", "show", "replay", "doctor"} <= set(commands)
    for command in commands:
        done = heddle.run(command, "--help")
        assert done.returncode == 0
        assert f"Usage: heddle {command}" in done.stdout


def test_list_gives_what_each_protocol_expects(heddle):
    listed = {
        line["protocol"]: line
        for line in map(json.loads, heddle.run("list", "--json").stdout.splitlines())
    }
    no_flush = listed["rma-list/no-flush"]
    assert no_flush["spec"] == "list"
    assert {"threads", "mpi"} <= set(no_flush["backends"])
    assert (no_flush["expected"]["sc"], no_flush["expected"]["rma"]) == ("holds", "violated")
    assert "--set window=dynamic" in heddle.run("list", "rma-list/packed").stdout


def test_doctor_tries_every_backend(heddle):
    done = heddle.run("doctor", "--json")
    found = {line["backend"]: line for line in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0
    assert found["threads"]["available"]
    assert all(line["available"] or line["mend"] for line in found.values())


def test_the_example_that_is_built_holds(heddle):
    heddle.program = heddle.program.with_name("heddle-example")
    assert heddle("explore", "ticket-counter", "--actors", 3)["coverage"] == "exhaustive"
