"""Each part of the protocol API means the same on every runner."""


def test_atomics_do_their_arithmetic(heddle, backend):
    assert (
        heddle("stress", "arithmetic", "--backend", backend, "--rounds", 20)["verdict"] == "holds"
    )
    for machine in ("sc", "rma"):
        assert (
            heddle("explore", "arithmetic", "--machine", machine, "--actors", 2)["verdict"]
            == "holds"
        )


def test_a_barrier_waits_for_everyone(heddle, backend):
    for words, enough in (
        (["stress", "census", "--backend", backend], ["--rounds", 300]),
        (["explore", "census"], ["--actors", 3]),
    ):
        assert heddle(*words, *enough)["verdict"] == "holds"
        broken = heddle(*words, "--time", "5m", "--set", "barrier=off")
        assert (broken["kind"], broken["property"]) == ("property", "check")


def test_a_property_sees_the_final_memory(heddle):
    assert heddle("stress", "counter/atomic", "--rounds", 200)["verdict"] == "holds"
    for command in ("stress", "explore"):
        lost = heddle(command, "counter/lossy", "--time", "5m")
        assert lost["property"] == "nothing-is-lost"
        assert lost["message"].startswith("The total is ")
        assert heddle("check", lost["trace"])["message"] == lost["message"]


def test_a_sometimes_that_is_never_met_is_inconclusive(heddle):
    for words in (["stress", "--rounds", 50], ["explore", "--actors", 2]):
        result = heddle(*words, "counter/never-swaps")
        assert (result["verdict"], result["property"]) == ("inconclusive", "swap-is-lost")


def test_a_property_of_steps_needs_them_recorded(heddle):
    assert heddle("stress", "counter/one-step", "--rounds", 20)["verdict"] == "holds"
    result = heddle("stress", "counter/one-step", "--rounds", 20, "--steps", "off")
    assert result["verdict"] == "inconclusive"
    assert "--steps on" in result["message"]


def test_a_binary_without_the_property_says_unavailable(heddle):
    trace = heddle("explore", "counter/lossy")["trace"]
    heddle.program = heddle.program.with_name("heddle")
    for command in ("check", "replay"):
        assert heddle(command, trace)["verdict"] == "unavailable"
