"""The lists on real ranks and threads. Budgets are far above what a failure needs."""

import json

import pytest


@pytest.mark.parametrize(
    ("variant", "kinds"),
    [
        ("two-word", {"not-linearizable", "invalid-access"}),
        ("link-late", {"not-linearizable"}),
        ("no-flush", {"invalid-access"}),
    ],
)
def test_a_broken_list_is_caught_for_its_own_mistake(heddle, backend, variant, kinds):
    found = heddle(
        "stress", f"rma-list/{variant}", "--backend", backend, "--time", "5m", "--seed", 1
    )
    assert found["kind"] in kinds
    assert ("before a wait or flush" in found["message"]) == (variant == "no-flush")
    assert found["as_expected"]
    # The scenario is not at fault: the correct list passes it on the same backend.
    twin = ["--backend", backend, "--scenario", found["trace"], "--rounds", 20]
    passed = heddle("stress", "rma-list/packed", *twin)
    # So small a scenario may never meet one of the `sometimes` properties.
    verdict = "holds" if all(passed["sometimes"].values()) else "inconclusive"
    assert (passed["verdict"], passed["rounds"]) == (verdict, 20)
    assert found["emulated"] == (backend == "threads")
    header = heddle.trace(found)[0]
    assert header["backend"] == backend
    assert all(rank["host"] for rank in header["ranks"])

    checked = heddle("check", found["trace"], env={"PATH": ""})
    for field in ("verdict", "kind", "message", "witness", "signature"):
        assert checked[field] == found[field]
    assert [path.name for path in (heddle.folder / "heddle-out").iterdir()] == [
        found["trace"].split("/")[1]
    ]


@pytest.mark.parametrize("variant", ["packed", "locked"])
@pytest.mark.parametrize("window", ["dynamic", "allocate"])
def test_a_correct_list_holds_on_mpi(heddle, variant, window):
    heddle.need("mpi")
    result = heddle("stress", f"rma-list/{variant}", "--rounds", 400, "--set", f"window={window}")
    assert (result["verdict"], result["coverage"], result["rounds"]) == ("holds", "sampled", 400)
    assert result["sometimes"]["swap-is-lost"] > 0


def test_every_round_that_is_counted_made_all_its_operations(heddle, backend):
    scenario = heddle.root / "examples/scenarios/eight-ranks.json"
    result = heddle(
        "stress", "rma-list/packed", "--backend", backend, "--scenario", scenario, "--rounds", 30
    )
    assert (result["verdict"], result["operations"]) == ("holds", 30 * 81)


def test_one_seed_gives_the_same_scenarios(heddle):
    def scenarios(seed, folder):
        heddle(
            "stress",
            "counter/atomic",
            "--rounds",
            40,
            "--keep",
            "all",
            "--seed",
            seed,
            "--out",
            folder,
        )
        files = list((heddle.folder / folder).iterdir())
        assert len(files) == 40
        return sorted(json.dumps(json.loads(file.open().readline())["scenario"]) for file in files)

    assert scenarios(7, "a") == scenarios(7, "b") != scenarios(8, "c")


def test_replay_on_a_backend_counts_the_failures(heddle, backend):
    found = heddle("explore", "rma-list/no-flush")
    again = heddle("replay", found["trace"], "--backend", backend, "--rounds", 25)
    assert (again["verdict"], again["failures"], again["rounds"]) == ("violated", 25, 25)


def test_replay_takes_no_command_from_a_trace(heddle):
    heddle.need("mpi")
    lines = heddle.trace(heddle("stress", "rma-list/no-flush"))
    lines[0]["settings"]["launcher"] = lines[0]["settings"]["launcher-args"] = "; touch planted;"
    heddle.write("theirs.jsonl", "\n".join(map(json.dumps, lines)))
    assert heddle("replay", "theirs.jsonl", "--backend", "mpi", "--rounds", 1)["failures"] == 1
    assert not (heddle.folder / "planted").exists()
