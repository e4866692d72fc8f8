"""The families with removal, crashes, groups of lanes and queue pairs, on machines and backends."""

import pytest

ON_HOST = "--backend", "cuda", "--set", "device=host"
PATIENT = "--time", "5m", "--shrink-time", "1s"
RDMA = "rdma-word", "rdma-line", "rdma-ordered"
RIGHT = {
    "rma-set/tagged": ("--actors", 2),
    "rma-set/hazard": ("--actors", 2),
    "rma-lock/robust": ("--actors", 2, "--ops", 2),
    "gpu-scan/look-back": ("--actors", 8),
    "gpu-hash/ballot": ("--actors", 4),
    "rdma-ring/write-then-flag": ("--actors", 2, "--ops", 3),
}


@pytest.mark.parametrize(
    ("protocol", "kinds"),
    [
        ("rma-set/untagged", {"not-linearizable", "no-progress"}),
        ("rma-set/unmarked", {"not-linearizable"}),
        ("rma-set/freed", {"invalid-access"}),
        ("rma-lock/no-repair", {"property"}),
        ("rma-lock/no-steal", {"no-progress"}),
        ("gpu-scan/by-block-number", {"no-progress"}),
        ("gpu-scan/no-fence", {"data-race"}),
        ("gpu-scan/no-block-barrier", {"data-race"}),
        ("gpu-hash/moves-on", {"not-linearizable"}),
        ("rdma-ring/header-only", {"property"}),
        ("rdma-ring/two-queues", {"property"}),
    ],
)
def test_a_broken_variant_is_caught_and_its_trace_stands_alone(heddle, protocol, kinds):
    found = heddle("explore", protocol, *PATIENT)
    assert found["kind"] in kinds and found["as_expected"]
    assert heddle.trace(found)[0]["protocol"] == protocol
    for command in "check", "replay":
        assert heddle(command, found["trace"])["message"] == found["message"]
    assert heddle.run("show", found["trace"], "--html", "page.html").stderr == ""


@pytest.mark.parametrize("protocol", RIGHT)
def test_a_right_variant_is_exhausted(heddle, protocol):
    result = heddle("explore", protocol, *RIGHT[protocol], *PATIENT)
    assert (result["verdict"], result["coverage"]) == ("holds", "exhaustive")


@pytest.mark.parametrize("machine", RDMA)
def test_a_ring_needs_its_writes_to_land_in_order(heddle, machine):
    def verdict(variant, *words):
        flags = "--machine", machine, "--actors", 2, "--ops", 2, *PATIENT
        return heddle("explore", f"rdma-ring/{variant}", *flags, *words)["verdict"]

    assert verdict("write-then-flag") == "holds"
    assert verdict("write-then-flag", "--set", "relaxed-ordering=on") == "violated"
    assert verdict("header-only") == verdict("two-queues") == "violated"


def test_a_lock_that_ignores_crashes_holds_without_them(heddle):
    for variant in "no-repair", "no-steal":
        flags = "--actors", 2, "--set", "crashes=0"
        assert heddle("explore", f"rma-lock/{variant}", *flags)["verdict"] == "holds"


def test_the_sets_and_the_robust_lock_hold_on_a_backend(heddle, backend):
    for protocol in "rma-set/tagged", "rma-set/hazard", "rma-lock/robust":
        result = heddle("stress", protocol, "--backend", backend, "--rounds", 300)
        assert result["verdict"] == "holds", result


def test_a_backend_stops_an_actor_and_leaves_its_operation_pending(heddle, backend):
    for variant, kind in ("no-repair", "property"), ("no-steal", "no-progress"):
        found = heddle("stress", f"rma-lock/{variant}", "--backend", backend, *PATIENT)
        assert found["kind"] == kind
        lines = heddle.trace(found)
        (crash,) = [line for line in lines if line.get("mark") == "crashed"]
        (stopped,) = [line for line in lines if "op" in line and line["id"] == crash["of"]]
        assert stopped.get("return") is None


@pytest.mark.parametrize("backend", [("--backend", "threads"), ON_HOST])
def test_groups_of_lanes_work_on_a_backend(heddle, backend):
    for protocol in "gpu-scan/look-back", "gpu-hash/ballot":
        result = heddle("stress", protocol, *backend, "--rounds", 60, "--set", "patience-ms=2000")
        assert result["verdict"] == "holds"
    assert heddle("stress", "gpu-hash/moves-on", *backend, *PATIENT)["kind"] == "not-linearizable"


def test_an_emulated_nic_keeps_no_order_between_queue_pairs(heddle):
    on_nic = "--backend", "threads", "--machine", "rdma-line"
    right = heddle("stress", "rdma-ring/write-then-flag", *on_nic, "--rounds", 200)
    assert right["verdict"] == "holds"
    assert heddle("stress", "rdma-ring/two-queues", *on_nic, *PATIENT)["kind"] == "property"
