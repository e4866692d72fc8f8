"""Loops, claims, states, symmetry, jobs and shards, as a user of `explore` meets them."""

import pytest


def adds(heddle, actors, each):
    script = [{"op": "add", "arg": 1}] * each
    return "--scenario", heddle.write(f"{actors}x{each}.json", {"actors": [script] * actors})


def size(actors, each):
    return "--actors", actors, "--ops", each, "--time", "5m"


@pytest.mark.parametrize("machine", ["sc", "cpu", "gpu"])
@pytest.mark.parametrize(
    ("name", "actors", "each"),
    [("carried-guess", 3, 1), ("plain", 2, 2), ("back-out", 2, 2), ("back-out", 3, 1)],
)
def test_a_loop_is_exhausted_however_it_is_written(heddle, name, actors, each, machine):
    result = heddle("explore", f"loops/{name}", "--machine", machine, *size(actors, each))
    assert (result["verdict"], result["coverage"]) == ("holds", "exhaustive")


def test_a_loop_that_counts_without_end_is_bounded_and_a_note_says_so(heddle):
    result = heddle("explore", "loops/counting", *size(3, 1))
    assert (result["verdict"], result["coverage"]) == ("holds", "bounded")
    assert "more than 4 of its tries" in result["notes"][0]


@pytest.mark.parametrize("machine", ["sc", "cpu"])
@pytest.mark.parametrize("form", ["declared", "plain"])
def test_the_first_tries_of_such_a_loop_are_ordinary_code(heddle, form, machine):
    def explore(name, raises, *words):
        scripts = [{"op": "raise"}] * raises, [{"op": "wait"}]
        words += "--machine", machine, "--scenario", heddle.write("s.json", {"actors": scripts})
        return heddle("explore", f"retries/{name}-{form}", *words)

    fourth = explore("fourth", 1)
    assert "not four tries" in fourth["message"]
    assert heddle("replay", fourth["trace"])["message"] == fourth["message"]
    if machine == "sc":
        assert explore("fourth", 1, "--set", "max-tries=1")["coverage"] == "bounded"
    assert "no timeout" in explore("timeout", 2)["message"]
    long = explore("long", 1, "--shrink-time", "1ms")
    assert long["verdict"] == "inconclusive" and "unless its loop gives up" in long["message"]
    assert explore("long", 1, "--set", "max-tries=0")["kind"] == "no-progress"


@pytest.mark.parametrize("result", ["012", "112"])
def test_a_sequence_that_a_spin_builds_is_part_of_the_state(heddle, result):
    words = "--machine", "sc", "--strategy", "states", *size(2, 2)
    assert heddle("explore", f"retries/collect-{result}", *words)["kind"] == "property"


@pytest.mark.parametrize("machine", ["sc", "cpu"])
def test_a_spin_whose_first_try_alone_changes_memory_hangs(heddle, machine):
    scenario = heddle.write("s.json", {"actors": [[], [{"op": "wait"}]]})
    result = heddle("explore", "retries/hang", "--machine", machine, "--scenario", scenario)
    assert result["kind"] == "no-progress"


def test_a_monitor_that_changes_an_unlisted_member_is_refused(heddle):
    result = heddle("explore", "retries/forgetful", *size(2, 1))
    assert result["verdict"] == "error" and "HEDDLE_FIELDS(calls)" in result["message"]


def test_jobs_share_the_states_of_a_protocol_whose_members_have_padding(heddle):
    inserts = [[{"op": "insert_after", "arg": [0, n]}] for n in (1, 2, 3)]
    words = "explore", "rma-list/packed", "--machine", "sc", "--strategy", "states", "--scenario"
    path = heddle.write("s.json", {"actors": inserts})
    assert len({heddle(*words, path, "--jobs", jobs)["states"] for jobs in (1, 3)}) == 1


@pytest.mark.parametrize(
    "words", [["--machine", "cpu"], ["--machine", "sc", "--strategy", "states"]]
)
def test_a_monitor_sees_the_call_of_an_operation_that_had_to_wait(heddle, words):
    result = heddle("explore", "loops/unfair", *words, *size(3, 1))
    assert (result["property"], len(result["witness"])) == ("in-order", 2)
    for command in "check", "replay":
        assert heddle(command, result["trace"])["message"] == "A later caller was served first."


def test_a_false_promise_of_symmetry_hides_nothing(heddle):
    result = heddle("explore", "loops/falsely-symmetric", *size(2, 1))
    assert result["kind"] == "not-linearizable"
    assert "promises symmetric()" in result["notes"][0]


def test_twins_are_ordered_only_if_that_is_promised(heddle):
    for name, executions in ("reloading", 120), ("symmetric", 1):
        result = heddle("explore", f"loops/{name}", *adds(heddle, 5, 1))
        assert (result["verdict"], result["executions"]) == ("holds", executions)


def test_the_locks_take_as_few_executions_as_their_graphs(heddle):
    grid = "--set", "placement=grid"
    assert heddle("explore", "gpu-mutex/mcs", *grid, *adds(heddle, 4, 1))["executions"] == 336
    ticket = heddle("explore", "gpu-mutex/ticket", *grid, *adds(heddle, 8, 1))
    assert (ticket["verdict"], ticket["executions"]) == ("holds", 1)
    assert ticket["sometimes"]["overlap"] > 0


def test_states_are_searched_where_executions_are_too_many(heddle):
    words = "explore", "gpu-mutex/mcs", "--machine", "sc", *adds(heddle, 3, 3), "--time", "5m"
    results = [heddle(*words, "--jobs", jobs) for jobs in (1, 3)]
    assert [one["coverage"] for one in results] == ["exhaustive"] * 2
    assert results[0]["states"] == results[1]["states"] > 10_000


def test_a_search_by_states_is_refused_where_it_would_lose_a_verdict(heddle):
    weak = heddle("explore", "loops/plain", "--strategy", "states", "--machine", "cpu")
    assert weak["verdict"] == "error" and "graphs" in weak["message"]
    timed = heddle("explore", "marked", "--strategy", "states", "--machine", "sc")
    assert timed["verdict"] == "error" and "monitor" in timed["message"]


@pytest.mark.parametrize("words", [["cpu"], ["sc"], ["sc", "--strategy", "dpor"]])
def test_the_failure_in_one_scenario_does_not_depend_on_the_jobs(heddle, words):
    flags = *adds(heddle, 3, 3), "--shrink-time", "1ms", "--time", "5m", "--seed", 1
    messages = set()
    for jobs in 1, 2, 5:
        result = heddle(
            "explore", "loops/rarely-wrong", "--machine", *words, *flags, "--jobs", jobs
        )
        messages.add((result["verdict"], result["message"]))
    assert [verdict for verdict, _ in messages] == ["violated"]


@pytest.mark.parametrize(
    ("words", "actors", "each"),
    [
        (["loops/reloading"], 3, 4),
        (["loops/carried-guess", "--machine", "sc", "--strategy", "dpor"], 5, 1),
    ],
)
def test_jobs_and_shards_cover_one_scenario_once(heddle, words, actors, each):
    words = "explore", *words, *adds(heddle, actors, each), "--time", "5m"
    whole = heddle(*words, "--jobs", 1)["executions"]
    assert heddle(*words, "--jobs", 3)["executions"] == whole
    shards = [heddle(*words, "--shard", f"{n}/4", "--jobs", n) for n in (1, 2, 3, 4)]
    assert sum(one["executions"] for one in shards) == whole
    assert max(one["executions"] for one in shards) < whole / 2
    assert len({one["shard"]["cut"] for one in shards}) == 1
    assert "only if all of them do" in shards[0]["notes"][-1]


def test_shards_deal_out_many_scenarios_and_one_of_them_finds_a_failure(heddle):
    words = "explore", "rma-list/packed", *size(2, 2)
    shards = [heddle(*words, "--shard", f"{n}/2")["executions"] for n in (1, 2)]
    assert sum(shards) == heddle(*words)["executions"] and min(shards) > 0
    torn = [heddle("explore", "counter/torn", *size(2, 1), "--shard", f"{n}/3") for n in (1, 2, 3)]
    assert "violated" in {one["verdict"] for one in torn}


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "1/0", "a/b", "1/1000"])
def test_a_shard_that_makes_no_sense_is_refused(heddle, text):
    assert "--shard takes I/N" in heddle("explore", "loops/plain", "--shard", text)["message"]


def test_a_plan_holds_only_if_each_shard_does(heddle):
    plan = '[[explore]]\nprotocols = ["{}"]\nsizes = "3x1"\nshards = 3\n'
    for protocol, code in ("loops/plain", 0), ("loops/unfair", 1), ("rma-list/two-word", 0):
        path = heddle.write("plan.toml", plan.format(protocol))
        done = heddle.run("nightly", path, "--out", protocol.replace("/", "-"))
        assert (done.returncode, "shard=3/3" in done.stdout + done.stderr) == (code, True)


def test_a_search_that_meets_a_limit_says_how_far_it_got(heddle):
    words = "explore", "loops/reloading", *adds(heddle, 3, 4), "--jobs", 1
    result = heddle(*words, "--executions", 20_000)
    assert result["verdict"] == "inconclusive" and "of the scenario" in result["message"]
    part = 20_000 / 34_650  # The orders of twelve increments.
    assert part / 10 < result["explored"] < 1
    words = "explore", "gpu-mutex/mcs", "--machine", "sc", *adds(heddle, 3, 8), "--time", "5m"
    result = heddle(*words, "--strategy", "states", "--memory", "4M")
    assert result["verdict"] == "inconclusive" and "(--memory)" in result["message"]
    assert result["states"] > 10_000 and 0 < result["explored"] < 1
