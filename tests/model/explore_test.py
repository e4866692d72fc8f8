"""`explore` and `replay`, as a user types them."""

import json

import pytest


def insert(key, new):
    return {"op": "insert_after", "arg": [key, new]}


@pytest.mark.parametrize(
    ("variant", "on_sc", "on_rma"),
    [
        ("two-word", "violated", "violated"),
        ("link-late", "violated", "violated"),
        ("no-flush", "holds", "violated"),
        ("packed", "holds", "holds"),
        ("locked", "holds", "holds"),
    ],
)
@pytest.mark.parametrize("size", [(3, 1), (2, 2)])
def test_each_list_gets_its_verdict(heddle, variant, on_sc, on_rma, size):
    for machine, verdict in (("sc", on_sc), ("rma", on_rma)):
        flags = ["--machine", machine, "--actors", size[0], "--ops", size[1], "--time", "5m"]
        result = heddle("explore", f"rma-list/{variant}", *flags)
        assert (result["verdict"], result["as_expected"]) == (verdict, True)
        if verdict == "holds":
            assert result["coverage"] == "exhaustive"
            assert result["exhausted"] == ["{}x{}".format(*size)]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("bad-address", "invalid-access"),
        ("endless-wait", "no-progress"),
    ],
)
def test_a_scenario_file_says_what_runs(heddle, name, kind):
    scenario = heddle.root / f"examples/scenarios/{name}.json"
    assert heddle("explore", "rma-list/two-word", "--scenario", scenario)["kind"] == kind
    assert heddle("explore", "rma-list/packed", "--scenario", scenario)["verdict"] == "holds"


@pytest.mark.parametrize("strategy", ["auto", "dpor", "dfs", "pct", "random"])
def test_every_strategy_finds_a_lost_update(heddle, strategy):
    flags = ["--strategy", strategy, "--executions", 5000, "--actors", 2, "--ops", 1, "--seed", 1]
    assert heddle("explore", "counter/torn", *flags)["kind"] == "not-linearizable"
    coverage = heddle("explore", "counter/atomic", *flags)["coverage"]
    assert coverage == ("sampled" if strategy in ("pct", "random") else "exhaustive")


def test_the_default_says_which_sizes_it_exhausted(heddle):
    result = heddle("explore", "counter/atomic", "--executions", 20000, "--jobs", 1)
    assert (result["verdict"], result["coverage"]) == ("holds", "bounded")
    assert "1x4" in result["exhausted"]
    assert "4x4" not in result["exhausted"]


@pytest.mark.parametrize(("flag", "value"), [("--executions", 100), ("--time", "50ms")])
def test_a_size_that_is_not_exhausted_is_inconclusive(heddle, flag, value):
    result = heddle("explore", "rma-list/packed", "--actors", 4, "--ops", 3, flag, value)
    assert result["verdict"] == "inconclusive"
    assert flag in result["message"]


def test_jobs_change_neither_the_count_nor_the_failure(heddle):
    for words, field in (
        (["rma-list/packed", "--actors", 3], "executions"),
        (["rma-list/link-late"], "trace"),
    ):
        assert (
            len(
                {
                    heddle("explore", *words, "--seed", 1, "--jobs", jobs)[field]
                    for jobs in (1, 2, 5)
                }
            )
            == 1
        )


def test_many_jobs_can_generate_scenarios_at_once(heddle):
    result = heddle(
        "explore", "counter/atomic", "--strategy", "random", "--jobs", 8, "--executions", 400000
    )
    assert (result["verdict"], result["executions"]) == ("holds", 400000)


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        ("segfault", "violated", "segmentation fault"),
        ("abort", "violated", "aborted"),
        ("exit", "violated", "called exit"),
        ("raise", "violated", "threw an exception"),
        ("overflow", "violated", "segmentation fault"),
        ("loop", "violated", "without taking a step"),
        ("wait", "violated", "nothing will change words[1]"),
        ("fail", "violated", "nobody came first"),
        ("stray", "violated", "where nothing is allocated"),
        ("poll", "violated", "nothing will change words[1]"),
        ("remember", "error", "not deterministic"),
    ],
)
@pytest.mark.parametrize("memory", ["shared", "remote"])
def test_a_protocol_that_misbehaves_is_named_for_it(heddle, memory, fault, verdict, words):
    result = heddle("explore", f"{memory}/{fault}", "--actors", 2, "--set", "hang-ms=300")
    assert result["verdict"] == verdict
    assert words in result["message"]
    assert heddle("check", result["trace"])["message"] == result["message"]


@pytest.mark.parametrize(
    "protocol", ["rma-list/two-word", "rma-list/link-late", "remote/wait", "shared/abort"]
)
def test_replay_repeats_a_failure_exactly(heddle, protocol):
    found = heddle("explore", protocol, "--strategy", "random", "--seed", 3)
    again = heddle("replay", found["trace"])
    for field in ("verdict", "kind", "message", "witness"):
        assert again[field] == found[field]


def test_replay_says_when_the_protocol_has_changed(heddle):
    trace = heddle.folder / heddle("explore", "rma-list/link-late")["trace"]
    trace.write_text(trace.read_text().replace("rma-list/link-late", "rma-list/packed"))
    result = heddle("replay", trace)
    assert result["verdict"] == "error"
    assert "has changed" in result["message"]


def test_replay_finds_a_backends_results_on_the_model(heddle, backend):
    actors = [[insert(0, 1)], [insert(0, 2)]]
    scenario = heddle.write("two.json", {"actors": actors, "after": [{"op": "read"}]})
    real = heddle(
        "stress", "rma-list/two-word", "--backend", backend, "--scenario", scenario, "--time", "5m"
    )
    model = heddle("replay", real["trace"])
    assert (model["machine"], model["kind"]) == ("rma", real["kind"])
    assert f"has the results that {backend} gave" in model["notes"][0]
    assert heddle("replay", model["trace"])["message"] == model["message"]


def test_replay_says_when_hardware_did_what_the_model_forbids(heddle):
    heddle("stress", "counter/atomic", "--actors", 2, "--ops", 1, "--rounds", 1, "--keep", 1)
    (path,) = heddle.folder.glob("heddle-out/*.jsonl")
    assert heddle("replay", path)["verdict"] == "holds"
    lines = heddle.trace({"trace": path})
    lines[1]["result"] = lines[2]["result"] = 0
    result = heddle("replay", heddle.write("doctored.jsonl", "\n".join(map(json.dumps, lines))))
    assert result["kind"] == "mismatch"
    assert "what the model forbids" in result["message"]
