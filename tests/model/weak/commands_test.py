"""Weak memory, as a user of `explore`, `check` and `replay` meets it."""

import pytest

ONE_EACH = "--actors", 2, "--ops", 1
TWO_EACH = "--actors", 2, "--ops", 2


@pytest.mark.parametrize("machine", ["cpu", "gpu"])
@pytest.mark.parametrize("name", ["relaxed-flag", "mailbox", "load-buffering", "stale-retry"])
def test_a_reordering_is_found_and_replays(heddle, name, machine):
    result = heddle("explore", f"weak/{name}", *ONE_EACH, "--machine", machine)
    assert result["kind"] == "property"
    assert any("stale" in line or "early" in line for line in heddle.trace(result))
    for command in ("check", "replay"):
        assert heddle(command, result["trace"])["message"] == result["message"]
    assert heddle("explore", f"weak/{name}", *ONE_EACH, "--machine", "sc")["verdict"] == "holds"


@pytest.mark.parametrize("name", ["mailbox", "load-buffering"])
def test_rc11_has_no_load_buffering(heddle, name):
    result = heddle("explore", f"weak/{name}", *ONE_EACH, "--set", "load-buffering=off")
    assert (result["verdict"], result["coverage"]) == ("holds", "exhaustive")


@pytest.mark.parametrize("strategy", ["pct", "random"])
def test_sampling_buffers_loads_too(heddle, strategy):
    flags = "--strategy", strategy, "--executions", 2000, "--seed", 1
    assert heddle("explore", "weak/mailbox", *ONE_EACH, *flags)["kind"] == "property"


def test_release_and_acquire_keep_happens_before_but_not_real_time(heddle):
    result = heddle("explore", "weak/release-acquire", *TWO_EACH)
    assert result["kind"] == "not-linearizable"
    assert "Only real time is broken" in result["message"]
    assert "--set order=happens-before" in result["message"]
    relaxed = "--set", "order=happens-before"
    assert heddle("check", result["trace"], *relaxed)["verdict"] == "holds"
    assert heddle("explore", "weak/release-acquire", *TWO_EACH, *relaxed)["verdict"] == "holds"


def test_a_lost_update_breaks_happens_before_too(heddle):
    result = heddle("explore", "counter/torn", *ONE_EACH, "--set", "order=happens-before")
    assert result["kind"] == "not-linearizable"
    assert "real time" not in heddle("explore", "counter/torn", *ONE_EACH)["message"]


def test_a_ring_holds_only_if_its_calls_may_fail_spuriously(heddle):
    size = "--actors", 2, "--ops", 3
    result = heddle("explore", "weak/ring", *size)
    assert result["kind"] == "not-linearizable"
    assert "--set spurious-failure=on" in result["message"]
    spurious = "--set", "spurious-failure=on"
    assert heddle("explore", "weak/ring", *size, *spurious)["verdict"] == "holds"
    broken = heddle("explore", "weak/ring", *size, *spurious, "--set", "forgets=yes")
    assert broken["kind"] == "not-linearizable"


def test_stress_says_that_it_knows_only_each_actors_own_order(heddle):
    flags = "--rounds", 2000, "--set", "order=happens-before", "--seed", 1
    result = heddle("stress", "weak/release-acquire", *flags)
    assert result["verdict"] == "holds"
    assert any("each actor's own order" in note for note in result["notes"])
