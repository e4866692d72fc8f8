"""The RDMA machines: the table of what each protocol needs, and a litmus test for each rule."""

import json

import pytest

MACHINES = ["rdma-word", "rdma-line", "rdma-ordered"]
# On how many of the machines, from the first, each is violated.
TABLE = {
    "rdma-read/aligned-word": 0,
    "rdma-read/split-word": 3,
    "rdma-read/line-fields": 3,
    "rdma-read/line-store": 1,
    "rdma-read/line-version": 1,
    "rdma-read/header-version": 3,
    "rdma-read/header-reread": 2,
    "rdma-read/front-rear": 3,
    "rdma-read/rear-front": 2,
    "rdma-read/seqlock-pipelined": 3,
    "rdma-read/seqlock": 0,
    "rdma-read/farm": 1,
    "rdma-read/farm-header-lock": 3,
    "rdma-read/checksum": 0,
    "rdma-counter/card-only": 0,
    "rdma-counter/mixed": 3,
}


def row(heddle, protocol, *words):
    results = heddle.results("explore", protocol, "--machine", "all", *words)
    assert [result["machine"] for result in results] == MACHINES
    assert all(result["as_expected"] for result in results), protocol
    assert all(result.get("coverage", "exhaustive") == "exhaustive" for result in results)
    return [result["verdict"] for result in results]


@pytest.mark.parametrize("protocol", TABLE)
@pytest.mark.parametrize(("actors", "ops"), [(2, 2), (3, 1)])
def test_the_table_comes_out_cell_for_cell(heddle, protocol, actors, ops):
    broken = TABLE[protocol]
    verdicts = row(heddle, protocol, "--actors", actors, "--ops", ops, "--time", "5m")
    assert verdicts == ["violated"] * broken + ["holds"] * (3 - broken)


def test_global_atomics_fix_the_mixed_counter(heddle):
    verdicts = row(heddle, "rdma-counter/mixed", "--ops", 2, "--set", "atomics=global")
    assert verdicts == ["holds"] * 3


def test_a_long_object_needs_the_same(heddle):
    verdicts = row(heddle, "rdma-read/rear-front", "--ops", 1, "--set", "bytes=4096")
    assert verdicts == ["violated", "violated", "holds"]


def test_each_rule_allows_and_forbids_what_it_should(heddle):
    names = [
        json.loads(line)["protocol"] for line in heddle.run("list", "--json").stdout.splitlines()
    ]
    rows = [row(heddle, name, "--ops", 1) for name in names if name.startswith("nic-rule/")]
    assert {verdicts.count("violated") for verdicts in rows} == {0, 1, 2, 3}


def test_all_machines_end_in_a_row(heddle):
    text = heddle.run("explore", "rdma-read/line-store", "--machine", "all", "--ops", 1).stdout
    assert [line.split() for line in text.splitlines()[-2:]] == [
        MACHINES,
        ["rdma-read/line-store", "violated", "holds", "holds"],
    ]


@pytest.mark.parametrize(("variant", "verdict"), [("packed", "holds"), ("link-late", "violated")])
def test_a_list_runs_on_a_nic(heddle, variant, verdict):
    result = heddle("explore", f"rma-list/{variant}", "--machine", "rdma-word", "--ops", 2)
    assert result["verdict"] == verdict


def test_a_torn_read_is_replayed_exactly(heddle):
    found = heddle("explore", "rdma-read/farm")
    assert heddle("replay", found["trace"])["message"] == found["message"]


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [("put-padding", "padding"), ("store-padding", "padding"), ("read-across-lines", "two lines")],
)
def test_what_a_machine_cannot_judge_does_not_hold(heddle, protocol, cause):
    words = ["--machine", "rdma-word", "--ops", 1, "--time", "1s"]
    result = heddle("explore", f"nic/{protocol}", *words)
    assert result["verdict"] == "inconclusive"
    assert cause in result["message"]
