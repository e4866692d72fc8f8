"""The rules of MPI, of a GPU's groups and of memory, and the ready-made claims."""

import pytest

ON_HOST = "--backend", "cuda", "--set", "device=host"
THREADS = "--backend", "threads"
QUICK = "--time", "1m", "--shrink-time", "1s"


def explore(heddle, protocol, way, *words, actors=2):
    if protocol.startswith("lanes/"):
        heddle.program = heddle.program.with_name("heddle-gpu-fixtures")
        actors = 2 if protocol in ("lanes/branch", "lanes/turns") else 8
    return heddle("explore", protocol, "--set", f"way={way}", "--actors", actors, *QUICK, *words)


def stress(heddle, protocol, way, *words):
    if protocol.startswith("lanes/"):
        heddle.program = heddle.program.with_name("heddle-gpu-fixtures")
    return heddle("stress", protocol, "--set", f"way={way}", "--rounds", 40, *QUICK, *words)


def expect(heddle, result, wanted, words=""):
    assert result.get("kind", result["verdict"]) == wanted, result
    assert words in result.get("message", "") + " ".join(result.get("notes", []))
    for command in ("check", "replay") if "trace" in result and "backend" not in result else ():
        assert heddle(command, result["trace"])["message"] == result["message"]


@pytest.mark.parametrize(
    ("name", "way", "wanted", "words"),
    [
        ("signal", 0, "no-progress", "is not flushed"),
        ("signal", 1, "holds", ""),
        ("signal", 2, "holds", ""),
        ("unlock", 0, "no-progress", "is not flushed"),
        ("unlock", 1, "holds", "accumulate_ops"),
        ("unlock", 2, "no-progress", "livelock"),
        ("dekker", 0, "property", "one is alone"),
        ("dekker", 1, "holds", ""),
        ("dekker", 2, "holds", "only by a barrier"),
        ("publish", 0, "data-race", "MPI_Win_sync"),
        ("publish", 1, "holds", ""),
        ("mix", 0, "data-race", "one datatype"),
        ("mix", 1, "holds", ""),
        ("mix", 2, "data-race", "one datatype"),
        ("mix", 3, "holds", "accumulate_ops"),
        ("locked", 0, "holds", ""),
        ("locked", 1, "data-race", ""),
        ("locked", 2, "data-race", ""),
        ("locked", 3, "holds", ""),
        ("locked", 4, "property", "has been locked' (mpi_rules.cpp:"),
        ("locked", 5, "property", "not locked twice' (mpi_rules.cpp:"),
        ("buffer", 0, "data-race", "changed the buffer"),
        ("buffer", 1, "holds", ""),
        ("buffer", 2, "data-race", "gave up the buffer"),
        ("speculate", 0, "data-race", "speculative get"),
        ("speculate", 1, "holds", ""),
        ("speculate-at-home", 0, "data-race", "speculative read"),
        ("crash", 0, "property", "the words are equal"),
        ("crash", 1, "property", "durable"),
    ],
)
def test_rma_keeps_mpis_rules(heddle, name, way, wanted, words):
    expect(heddle, explore(heddle, f"window/{name}", way), wanted, words)
    by_states = explore(heddle, f"window/{name}", way, "--strategy", "states")
    assert by_states.get("kind", by_states["verdict"]) == wanted


def test_a_mix_of_atomics_is_a_race_if_that_is_asked_for(heddle):
    strict = "--set", "accumulate-ops=same_op_no_op"
    expect(heddle, explore(heddle, "window/mix", 3, *strict), "data-race", "accumulate_ops")
    expect(heddle, explore(heddle, "window/mix", 1, *strict), "holds")


@pytest.mark.parametrize(
    ("name", "way", "wanted", "words"),
    [
        ("lanes/exchange", 0, "holds", ""),
        ("lanes/exchange", 1, "data-race", ""),
        ("lanes/exchange", 2, "holds", ""),
        ("lanes/exchange", 3, "data-race", ""),
        ("lanes/exchange", 4, "data-race", ""),
        ("lanes/branch", 0, "holds", ""),
        ("kinds/reuse", 0, "property", "a new address"),
        ("kinds/failure-order", 0, "data-race", ""),
        ("kinds/failure-order", 1, "holds", ""),
        ("kinds/failure-order", 2, "holds", ""),
        ("kinds/speculate", 0, "data-race", "speculative read"),
        ("kinds/speculate", 1, "holds", ""),
        ("kinds/speculate-in-part", 0, "inconclusive", "a write of another size"),
        ("kinds/idle", 0, "inconclusive", "No operation took a step"),
    ],
)
def test_a_weak_machine_orders_only_what_the_hardware_does(heddle, name, way, wanted, words):
    expect(heddle, explore(heddle, name, way), wanted, words)


@pytest.mark.parametrize(
    ("name", "way", "wanted", "words"),
    [
        ("lanes/vote", 0, "holds", ""),
        ("lanes/widths", 0, "holds", ""),
        ("lanes/misuse", 0, "mismatch", "had finished without it (groups.cpp:"),
        ("lanes/misuse", 1, "mismatch", "at another line (groups.cpp:"),
        ("lanes/misuse", 2, "property", "a lane that its warp has' (groups.cpp:"),
        ("lanes/misuse", 3, "invalid-access", "block"),
        ("kinds/free", 0, "invalid-access", "had freed at memory_kinds.cpp:"),
        ("kinds/free", 1, "invalid-access", "tried to free blocks["),
        ("kinds/free", 2, "holds", ""),
        ("kinds/free", 3, "property", "an element of the pool"),
        ("kinds/wide", 0, "holds", ""),
        ("kinds/weak", 0, "property", "makes it fail"),
        ("kinds/weak", 1, "holds", ""),
    ],
)
def test_machines_and_backends_agree(heddle, name, way, wanted, words):
    expect(heddle, explore(heddle, name, way), wanted, words)
    expect(heddle, explore(heddle, name, way, "--machine", "sc"), wanted, words)
    for backend in (THREADS, ON_HOST) if name.startswith("lanes/") else (THREADS,):
        # None of these hangs, and a busy host may keep a lane waiting past the usual patience.
        patient = "--set", "patience-ms=2000"
        expect(heddle, stress(heddle, name, way, *backend, *patient), wanted, words)


def test_a_warp_in_lock_step_reconverges_after_a_branch(heddle):
    lockstep = "--machine", "gpu-lockstep"
    expect(heddle, explore(heddle, "lanes/branch", 0, *lockstep), "no-progress", "end of a branch")
    expect(heddle, explore(heddle, "lanes/branch", 1, *lockstep), "holds")
    expect(heddle, explore(heddle, "lanes/turns", 0, *lockstep), "holds")


def test_the_first_actor_makes_the_last_operations_even_after_its_crash(heddle, backend):
    expect(heddle, explore(heddle, "window/crash", 0, "--set", "crashes=0"), "holds")
    found = heddle("stress", "window/crash", "--backend", backend, *QUICK)
    expect(heddle, found, "property", "the words are equal")


def test_an_invariant_reads_floats(heddle):
    expect(heddle, explore(heddle, "kinds/sink", 0, "--machine", "sc"), "property", "above-zero")


def test_a_claim_or_a_usage_that_cannot_be_meant_is_an_error(heddle):
    for name, words in [
        ("misspelt", "'rnu', which is no operation"),
        ("false-at-first", "false of the initial memory"),
        ("too-late", "no scenario of that size"),
    ]:
        expect(heddle, heddle("explore", f"claims/{name}", "--actors", 2), "error", words)


@pytest.mark.parametrize("text", ["2", "2x", "0x2", "2x33", "2x2x2x2", "wrap", "1x1"])
def test_a_placement_that_makes_no_sense_or_has_no_room_is_refused(heddle, text):
    result = heddle("explore", "gpu-mutex/spin", "--actors", 2, "--set", f"placement={text}")
    assert result["verdict"] == "error" and "placement" in result["message"]


def test_odd_structs_do_not_look_torn(heddle):
    alone = "--actors", 1, "--ops", 2
    expect(heddle, heddle("explore", "kinds/bit-fields", *alone), "holds")
    expect(heddle, heddle("explore", "kinds/bit-fields", "--actors", 2), "property", "torn")
    result = heddle("explore", "kinds/left-out", *alone)
    assert result["verdict"] == "inconclusive" and "HEDDLE_FIELDS" in result["message"]


@pytest.mark.parametrize(
    "name",
    [
        "exclusion",
        "first-come-first-served",
        "bounded-overtaking",
        "always-answered",
        "nothing-leaked",
        "round-trips-of-run",
        "never-ahead",
    ],
)
@pytest.mark.parametrize("strategy", ["dpor", "states"])
def test_each_claim_holds_and_has_a_twin_that_breaks_it(heddle, name, strategy):
    words = (
        "explore",
        f"claims/{name}",
        "--machine",
        "sc",
        "--strategy",
        strategy,
        "--actors",
        3,
        *QUICK,
    )
    assert heddle(*words)["coverage"] == "exhaustive"
    broken = heddle(*words, "--set", "broken=1")
    assert broken["property"] == name
    expect(heddle, broken, "property")


def test_what_a_holds_has_not_checked_is_noted(heddle):
    for name, words in [
        ("no-domain", "has no domain"),
        ("channel", "no spec and no property"),
        ("never-ahead", "only at the end"),
        ("unmarked", "named enter, and no operation made one"),
        ("too-late", "No scenario had a call of receive"),
    ]:
        size = "--actors", 2, "--ops", 2
        expect(heddle, heddle("explore", f"claims/{name}", *size), "holds", words)
    heddle("stress", "claims/never-ahead", "--rounds", 1, "--keep", 1, "--out", "kept")
    expect(heddle, heddle("check", "kept"), "holds", "only at the end")


def test_a_receive_always_has_its_send(heddle):
    for words in ("--actors", 3, "--ops", 2), ("--strategy", "random", "--executions", 20_000):
        assert heddle("explore", "claims/channel", *words, *QUICK)["verdict"] == "holds"
    scenario = heddle.write("s.json", {"actors": [[{"op": "receive"}]]})
    assert heddle("explore", "claims/channel", "--scenario", scenario)["kind"] == "no-progress"


def test_a_structure_is_filled_beforehand_also_when_a_size_is_exhausted(heddle):
    words = "explore", "claims/prefill", "--actors", 2, "--set"
    assert heddle(*words, "prefill=4")["coverage"] == "exhaustive"
    assert heddle(*words, "prefill=6")["kind"] == "not-linearizable"
