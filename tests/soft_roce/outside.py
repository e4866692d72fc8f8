"""Judges what inside.sh did with the verbs backend. scripts/soft-roce runs both."""

import json
import os
import pathlib

import pytest

RESULTS = pathlib.Path(os.environ["HEDDLE_RESULTS"])


def result_of(name):
    return json.loads((RESULTS / f"{name}.json").read_text())


def test_a_torn_read_is_caught_and_confirmed_without_the_nic(heddle):
    found = result_of("header-version")
    assert (found["verdict"], found["kind"]) == ("violated", "not-linearizable")
    trace = RESULTS / found["trace"]
    checked = heddle("check", trace)
    for field in ("verdict", "kind", "message", "witness", "backend", "emulated"):
        assert checked[field] == found[field]
    assert "rxe0" in heddle.trace({"trace": trace})[0]["facts"]["devices"]


@pytest.mark.parametrize(
    "name", ["seqlock", "checksum", "packed", "ring", "robust", "every-access"]
)
def test_a_correct_protocol_holds(name):
    result = result_of(name)
    assert (result["verdict"], result["backend"], result["emulated"]) == ("holds", "verbs", True)


def test_a_second_queue_pair_delivers():
    result = result_of("two-queues")
    assert result.get("kind", result["verdict"]) in ("holds", "property")


def test_the_probe_finds_torn_lines():
    survey = result_of("probe")
    assert survey["emulated"]
    assert 0 < survey["torn_lines"]["seen"] <= survey["torn_lines"]["overlapped"]
    assert survey["contradicted"][-2:] == ["rdma-line", "rdma-ordered"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-such-device", "no RDMA device named 'rxe9'"),
        ("no-such-gid", "has no GID 9"),
        ("locked-memory", "locked-memory limit there is 16 KiB"),
        ("port-down", "port 1 of rxe0 is down"),
    ],
)
def test_what_keeps_it_from_starting_is_named(name, cause):
    result = result_of(name)
    assert not result["available"]
    assert cause in result["message"]


def test_the_device_takes_the_traffic_class():
    assert result_of("classes")["facts"]["traffic-class"] == "104"


def test_a_dead_peer_is_named_and_is_no_finding():
    result = result_of("dead-peer")
    assert result["verdict"] == "inconclusive"
    assert "rank 0" in result["message"]
