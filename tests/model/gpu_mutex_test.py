"""The GPU mutexes on each machine and placement, and on threads."""

import json

import pytest

HOLDS = {"holds"}
HANGS = {"no-progress"}
RACES = {"data-race"}
TABLE = {
    "spin": {"sc": HOLDS, "gpu-lockstep": HANGS, "gpu": HOLDS, "cpu": HOLDS},
    "unfenced": {"sc": HOLDS, "gpu-lockstep": HANGS | RACES, "gpu": RACES, "cpu": RACES},
    "in-loop": {"sc": HOLDS, "gpu-lockstep": HOLDS, "gpu": HOLDS, "cpu": HOLDS},
    "block-scope": {"sc": HOLDS, "gpu-lockstep": RACES, "gpu": RACES, "cpu": HOLDS},
    "plain-unlock": {"sc": HOLDS, "gpu-lockstep": RACES, "gpu": RACES, "cpu": RACES},
    "ticket": {"sc": HOLDS, "gpu-lockstep": HANGS, "gpu": HOLDS, "cpu": HOLDS},
    "mcs": {"sc": HOLDS, "gpu-lockstep": HANGS, "gpu": HOLDS, "cpu": HOLDS},
}


def explore(heddle, variant, machine, *words):
    return heddle("explore", f"gpu-mutex/{variant}", "--machine", machine, *words)


def exhaust(heddle, variant, machine, *words):
    """The results at 2 x 2 and at 3 x 1."""
    for actors, ops in (2, 2), (3, 1):
        size = "--actors", actors, "--ops", ops, "--time", "500s"
        result = explore(heddle, variant, machine, *size, *words)
        assert result["verdict"] == "violated" or result["coverage"] == "exhaustive"
        yield result


@pytest.mark.parametrize("variant", TABLE)
def test_the_table_comes_out_cell_for_cell(heddle, variant):
    for machine, wanted in TABLE[variant].items():
        for result in exhaust(heddle, variant, machine):
            assert result.get("kind", result["verdict"]) in wanted, result
            assert result["as_expected"]


def test_placement_decides_the_hang_and_the_scope(heddle):
    cells = [
        (lock, "gpu-lockstep", at) for lock in ("spin", "ticket", "mcs") for at in ("block", "grid")
    ]
    cells += [("block-scope", on, at) for on in ("gpu", "gpu-lockstep") for at in ("warp", "block")]
    for variant, machine, placement in cells:
        for result in exhaust(heddle, variant, machine, "--set", f"placement={placement}"):
            assert result["verdict"] == "holds", result
    result = explore(heddle, "mcs", "gpu-lockstep", "--actors", 2, "--ops", 1)
    assert result["verdict"] == "holds" and "not ruled out" in result["notes"][0]


def test_a_report_names_what_is_missing_and_replays_in_its_placement(heddle):
    cases = [
        ("spin", "gpu-lockstep", "warp", ["has left a loop", "until lock changes", "spin.cpp:"]),
        ("unfenced", "gpu", "warp", ["lacks release", "lacks acquire", "write of counter (mutex"]),
        ("block-scope", "gpu", "grid", ["has block scope", "need device scope"]),
        ("plain-unlock", "gpu", "warp", ["the write is plain", "write of lock", "swap of lock"]),
    ]
    for variant, machine, placement, phrases in cases:
        result = explore(heddle, variant, machine)
        for phrase in phrases:
            assert phrase in result["message"]
        assert heddle.trace(result)[0]["settings"]["placement"] == placement
        for command in "check", "replay":
            assert heddle(command, result["trace"])["message"] == result["message"]


def test_the_correct_locks_hold_on_threads(heddle):
    listed = [json.loads(line) for line in heddle.run("list", "--json").stdout.splitlines()]
    expected = {one["protocol"]: one["expected"] for one in listed}
    for variant in "spin", "in-loop", "block-scope", "ticket", "mcs":
        name = f"gpu-mutex/{variant}"
        assert expected[name]["threads"] == "holds"
        result = heddle("stress", name, "--backend", "threads", "--rounds", 300)
        assert (result["verdict"], result["emulated"]) == ("holds", True)
