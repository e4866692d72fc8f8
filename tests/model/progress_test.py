"""Livelock and starvation, under each fairness."""

RULES = "fair", "obe", "hsa", "hsa_obe", "lobe"


def explore(heddle, protocol, machine, fairness="weak_fair", *words, actors=2):
    size = "--actors", actors, "--ops", 1, "--time", "500s"
    setting = "--set", f"fairness={fairness}"
    return heddle("explore", protocol, "--machine", machine, *setting, *size, *words)


def outcome(*words, **options):
    result = explore(*words, **options)
    return result.get("kind") or result.get("coverage") or result["verdict"]


def test_a_barrier_over_blocks_needs_all_of_them_run(heddle):
    for rule in RULES:
        wanted = "exhaustive" if rule == "fair" else "no-progress"
        for fairness in "weak_" + rule, "strong_" + rule:
            assert outcome(heddle, "gpu-barrier/all-blocks", "gpu", fairness, actors=3) == wanted
    in_one_block = "--set", "placement=block"
    assert (
        outcome(heddle, "gpu-barrier/all-blocks", "gpu", "weak_obe", *in_one_block) == "exhaustive"
    )


def test_a_lock_needs_only_its_holder_run(heddle):
    assert outcome(heddle, "gpu-mutex/spin", "gpu", "weak_obe", actors=3) == "exhaustive"
    assert outcome(heddle, "gpu-mutex/spin", "gpu", "weak_hsa") == "no-progress"


def test_politeness_is_a_livelock_unless_fairness_is_strong(heddle):
    for machine in "sc", "cpu", "gpu", "gpu-lockstep":
        result = explore(heddle, "gpu-mutex/polite", machine)
        assert result["kind"] == "no-progress" and result["as_expected"]
    assert outcome(heddle, "gpu-mutex/polite", "sc", "strong_fair", actors=3) == "exhaustive"


def test_a_report_shows_the_cycle_and_the_starved_and_replays(heddle, golden):
    for name, protocol, fairness in (
        ("livelock", "gpu-mutex/polite", "weak_fair"),
        ("starved", "gpu-barrier/all-blocks", "weak_obe"),
    ):
        result = explore(heddle, protocol, "gpu", fairness)
        for command in "check", "replay":
            assert heddle(command, result["trace"])["message"] == result["message"]
        text = heddle.run("check", result["trace"]).stdout
        golden(name + ".txt", text[: text.index("\n  trace ")])


def test_a_spin_may_carry_state_whether_or_not_it_declares_it(heddle):
    assert outcome(heddle, "spins/time-out", "cpu") == "property"
    assert "same 3 steps" in explore(heddle, "spins/circles", "cpu", actors=1)["message"]
    assert outcome(heddle, "spins/secret", "sc", actors=1) == "exhaustive"


def test_states_without_end_are_inconclusive(heddle):
    limit = "--set", "max-steps=200"
    assert outcome(heddle, "spins/growing", "sc", "weak_fair", *limit) == "inconclusive"


def test_only_strong_fairness_makes_a_choice_fair(heddle):
    assert outcome(heddle, "spins/toss", "sc") == "no-progress"
    assert outcome(heddle, "spins/toss", "sc", "strong_fair") == "exhaustive"


def test_starvation_is_found_behind_a_stale_load(heddle):
    assert outcome(heddle, "spins/stale", "sc", "weak_obe", actors=3) == "exhaustive"
    assert outcome(heddle, "spins/stale", "cpu", "weak_obe", actors=3) == "no-progress"


def test_a_livelock_is_found_in_remote_memory(heddle):
    for machine in "sc", "rma", "rdma-line":
        result = explore(heddle, "spins/remote", machine)
        assert "livelock" in result["message"]
        assert heddle("replay", result["trace"])["message"] == result["message"]
