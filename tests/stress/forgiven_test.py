"""Faults that the hardware forgives: races in the recorded steps, and held-back accesses."""

import json
import platform

import pytest

THREADS = "--backend", "threads"
PATIENT = "--time", "5m", "--shrink-time", "1s"


@pytest.mark.parametrize(
    ("protocol", "words", "lack"),
    [
        ("gpu-mutex/unfenced", (), ""),
        ("gpu-mutex/plain-unlock", (), ""),
        ("gpu-mutex/block-scope", ("--set", "placement=grid"), "has block scope"),
        ("gpu-scan/no-fence", (), "lacks release order"),
        ("gpu-scan/no-block-barrier", (), "warp_sums"),
    ],
)
def test_a_race_that_x86_hides_is_found_in_the_steps(heddle, protocol, words, lack):
    found = heddle("stress", protocol, *THREADS, *words, *PATIENT)
    assert found["kind"] == "data-race" and lack in found["message"]
    assert not any("fault" in line and line["fault"] == "data-race" for line in heddle.trace(found))
    checked = heddle("check", found["trace"])
    for field in "kind", "message", "witness", "signature":
        assert checked[field] == found[field]
    assert "!! data race" in heddle.run("show", found["trace"]).stdout


def test_a_scope_that_holds_all_actors_is_wide_enough(heddle):
    result = heddle("stress", "gpu-mutex/block-scope", *THREADS, "--rounds", 300)
    assert result["verdict"] == "holds" and any("placement=grid" in n for n in result["notes"])


@pytest.mark.parametrize(
    ("name", "way", "wanted", "words"),
    [
        ("publish", 0, "data-race", "MPI_Win_sync"),
        ("mix", 0, "data-race", "one datatype"),
        ("locked", 1, "data-race", "to be complete"),
        ("locked", 2, "data-race", "to be complete"),
        ("signal", 0, "no-progress", "gave up"),
        ("unlock", 0, "no-progress", "gave up"),
    ],
)
def test_what_mpi_does_not_promise_is_caught(heddle, backend, name, way, wanted, words):
    flags = "--backend", backend, "--set", f"way={way}", "--set", "patience-ms=5"
    found = heddle("stress", f"window/{name}", *flags, *PATIENT)
    assert found["kind"] == wanted and words in found["message"]
    # Open MPI may hold an access back by itself.
    if wanted == "no-progress" and backend == "threads":
        assert heddle.trace(found)[0]["held_back"] and "was held back" in found["message"]


@pytest.mark.parametrize(
    ("name", "way"),
    [
        ("publish", 1),
        ("mix", 1),
        ("locked", 0),
        ("locked", 3),
        ("signal", 1),
        ("signal", 2),
        ("speculate", 1),
    ],
)
def test_what_mpi_does_promise_is_kept(heddle, backend, name, way):
    flags = "--backend", backend, "--set", f"way={way}", "--rounds", 200
    assert heddle("stress", f"window/{name}", *flags)["verdict"] == "holds"


def test_an_access_may_overtake_one_that_was_not_flushed(heddle, backend):
    found = heddle("stress", "stressed/overtaken", "--backend", backend, "--ops", 1, *PATIENT)
    assert found["kind"] == "property" and heddle.trace(found)[0]["held_back"]


def test_nobody_passes_a_barrier_for_an_actor_that_gave_up(heddle, backend):
    flags = "--backend", backend, "--ops", 1, "--rounds", 10, "--set", "patience-ms=1"
    # With too little patience even for a second run, the wait itself may be blamed.
    result = heddle("stress", "stressed/late", *flags, "--shrink-time", 0)
    assert result.get("kind", "no-progress") == "no-progress" and result["verdict"] != "error"


def test_a_pass_says_that_speculative_reads_were_not_judged(heddle):
    result = heddle("stress", "window/speculate", "--set", "way=1", *THREADS, "--rounds", 20)
    assert any("speculative" in note for note in result["notes"])


def test_a_trace_says_whether_its_accesses_were_held_back(heddle):
    def kinds(folder, *words):
        kept = "--rounds", 40, "--keep", "all", "--out", folder, "--seed", 1
        heddle("stress", "window/mix", "--set", "way=1", *THREADS, *kept, *words)
        paths = (heddle.folder / folder).iterdir()
        return {json.loads(path.open().readline())["held_back"] for path in paths}

    assert kinds("usual") == {True, False}
    assert kinds("untouched", "--delays", "off") == {False}


def test_a_pass_says_where_races_were_not_looked_for(heddle):
    for words, why in (
        (("--steps", "off", *THREADS), "recorded"),
        (("--set", "device=host"), "kernel"),
    ):
        result = heddle("stress", "gpu-mutex/in-loop", "--rounds", 600, *words)
        assert any("Data races" in note and why in note for note in result["notes"])


def test_a_run_says_how_many_orders_it_saw_and_whether_more_time_would_help(heddle):
    add = {"op": "add", "arg": 1}
    alone = heddle.write("alone.json", {"actors": [[add, add]]})
    result = heddle("stress", "counter/one-step", "--scenario", alone, "--rounds", 50)
    assert result["orders"] == {"distinct": 1, "growing": False}
    text = heddle.run("stress", "counter/one-step", "--scenario", alone, "--rounds", 50).stdout
    assert "saw     1 distinct order of steps, but its pauses reached none" in text
    result = heddle("stress", "rma-list/packed", *THREADS, "--rounds", 200, "--seed", 1)
    assert result["orders"]["growing"] and 20 < result["orders"]["distinct"] <= 200


def test_a_missed_canary_says_whether_the_hardware_can_show_its_fault(heddle):
    alone = heddle.write("alone.json", {"actors": [[{"op": "add", "arg": 1}]] * 2})
    result = heddle("stress", "gpu-hash/moves-on", *THREADS, "--scenario", alone, "--rounds", 5)
    assert result["can_show"] == "yes" and result["why"] in result["notes"]
    assert "can_show" not in heddle("stress", "gpu-mutex/in-loop", *THREADS, "--rounds", 500)
    if platform.machine() != "x86_64":
        return
    plan = '[[stress]]\nprotocols = "gpu-litmus/*"\nbackends = "threads"\nrounds = 50\n'
    text = heddle.run("nightly", heddle.write("plan.toml", plan)).stdout
    assert "x86 keeps both in order" in " ".join(text.split())
    assert "x86 keeps both in order" in (heddle.folder / "heddle-out/latest/index.html").read_text()
