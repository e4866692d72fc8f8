"""Protocols that call MPI themselves."""

import pytest


@pytest.fixture(autouse=True)
def mpi(heddle):
    heddle.need("mpi")


def test_the_right_scatter_holds_on_any_grid(heddle):
    assert (
        heddle("stress", "scatterv/two-level", "--actors", 4, "--rounds", 200)["verdict"] == "holds"
    )
    grid = heddle.root / "examples/scenarios/grid.json"
    result = heddle("stress", "scatterv/two-level", "--scenario", grid, "--rounds", 3)
    assert (result["verdict"], result["actors"]) == ("holds", 9)


@pytest.mark.parametrize("variant", ["short-buffer", "stale-counts"])
def test_a_broken_scatter_shrinks_to_the_smallest_grid(heddle, variant):
    flags = ["--actors", 4, "--seed", 1, "--time", "5m", "--shrink-time", "5m"]
    result = heddle("stress", f"scatterv/{variant}", *flags)
    assert (
        heddle.trace(result)[0]["scenario"]["actors"] == [[{"op": "scatter", "arg": [1, 1, 1]}]] * 2
    )


def test_a_native_protocol_runs_nowhere_else(heddle):
    for words in (["explore"], ["stress", "--backend", "threads"]):
        assert "calls MPI itself" in heddle(*words, "scatterv/two-level")["message"]
    uneven = {"actors": [[{"op": "scatter", "arg": [n, 1, 1]}] for n in (1, 2)]}
    result = heddle("stress", "scatterv/two-level", "--scenario", heddle.write("s.json", uneven))
    assert "the same operations" in result["message"]
