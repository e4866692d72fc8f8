"""Histories, traces and scenarios, as users really save them."""

import csv
import json
import subprocess

import pytest

STALE = [
    {"actor": 0, "op": "write", "arg": 1, "call": 1, "return": 2},
    {"actor": 0, "op": "write", "arg": 2, "call": 3, "return": 4},
    {"actor": 1, "op": "read", "result": 1, "call": 5, "return": 6},
]


def jsonl(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def test_each_case_gets_its_verdict(heddle):
    folder = heddle.root / "tests/samples/histories"
    cases = list(csv.DictReader((folder / "expected.tsv").open(), delimiter="\t"))
    assert len(cases) == len(list(folder.iterdir())) - 1
    for case in cases:
        assert (
            heddle("check", folder / case["file"], "--spec", case["spec"])["verdict"]
            == case["verdict"]
        ), case


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace('"op"', '"Op"').replace("write", "WRITE"),
        lambda text: text.replace(": 1,", ": 1.0e0,"),
        lambda text: (
            subprocess.run(["zstd"], input=text.encode(), capture_output=True, check=True).stdout
        ),
    ],
)
def test_how_a_history_is_saved_changes_nothing(heddle, saved):
    result = heddle("check", heddle.write("a.jsonl", saved(jsonl(STALE))), "--spec", "register")
    assert (result["verdict"], result["operations"]) == ("violated", 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"call": "soon"}, '"call"'),
        ({"call": 9}, "returns before its call"),
        ({"op": "wirte"}, "did you mean 'write'"),
        ({"op": "cas"}, "an array of two"),
        ({"seq": -1}, '"seq"'),
    ],
)
def test_a_bad_line_is_named(heddle, change, message):
    name = heddle.write("a.jsonl", jsonl([STALE[0], {**STALE[1], **change}]))
    result = heddle("check", name, "--spec", "register")
    assert result["verdict"] == "error"
    assert result["message"].startswith("a.jsonl: line 2: ")
    assert message in result["message"]


def test_a_misnamed_return_does_not_excuse_a_result(heddle):
    name = heddle.write("a.jsonl", jsonl(STALE).replace('"return"', '"ret"'))
    assert (
        'line 1: it has "ret" but no "return"'
        in heddle("check", name, "--spec", "register")["message"]
    )


def test_a_null_key_is_no_key(heddle):
    name = heddle.write("a.jsonl", jsonl([STALE[0], {**STALE[2], "result": None, "key": None}]))
    assert heddle("check", name, "--spec", "register")["verdict"] == "violated"


def test_a_trace_that_is_cut_anywhere_is_an_error(heddle):
    whole = (heddle.folder / heddle("explore", "rma-list/link-late")["trace"]).read_text()
    line_ends = [at + 1 for at, letter in enumerate(whole[:-1]) if letter == "\n"]
    cuts = [*line_ends, *range(1, len(whole) - 1, 499)]
    done = heddle.run("check", *[heddle.write(f"{at}.jsonl", whole[:at]) for at in cuts])
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count(".jsonl: line ") == len(cuts)


def test_a_trace_that_lacks_operations_does_not_hold(heddle):
    header = heddle.trace(heddle("explore", "rma-list/link-late"))[0]
    assert (
        heddle("check", heddle.write("a.jsonl", jsonl([header, {"end": 0}])))["verdict"] == "error"
    )


def test_a_later_format_is_unavailable(heddle):
    assert (
        heddle("check", heddle.write("a.jsonl", '{"heddle":99}\n{"end":0}\n'))["verdict"]
        == "unavailable"
    )


def test_a_large_trace_is_compressed_and_opens_whole(heddle):
    heddle("stress", "counter/atomic", "--actors", 2, "--ops", 5000, "--rounds", 1, "--keep", 1)
    result = heddle("check", "heddle-out")
    assert result["file"].endswith(".jsonl.zst")
    assert (result["verdict"], result["operations"]) == ("holds", 10000)


def test_the_gravest_of_several_files_gives_the_exit_code(heddle):
    files = [
        heddle.write("good.jsonl", jsonl(STALE[:2])),
        "missing.jsonl",
        heddle.write("bad.jsonl", jsonl(STALE)),
    ]
    results = heddle.results("check", *files, "--spec", "register")
    assert [result["verdict"] for result in results] == ["holds", "error", "violated"]
    assert [result["file"] for result in results] == files


@pytest.mark.parametrize(("flag", "value"), [("--time", "10ms"), ("--memory", "100k")])
def test_a_search_that_reaches_a_limit_is_inconclusive(heddle, flag, value):
    # An id that is inserted twice rules the direct check out.
    inserts = [
        {
            "actor": n,
            "op": "insert_after",
            "arg": [0, 1 + n % 15],
            "result": True,
            "call": 0,
            "return": 1,
        }
        for n in range(16)
    ]
    name = heddle.write(
        "a.jsonl",
        jsonl([*inserts, {"actor": 0, "op": "read", "result": [], "call": 2, "return": 3}]),
    )
    result = heddle("check", name, "--spec", "list", flag, value)
    assert result["verdict"] == "inconclusive"
    assert flag in result["message"]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ('{"actors": [[{"op": "insert", "arg": [0, 1]}]]}', "insert_after"),
        ('{"actors": [[{"op": "contains"}]]}', "takes 1 argument"),
        ('{"actors": [[{"op": "read"}]]}', "in that phase"),
        ('{"actors": [[', "a.json: line 1"),
        ('{"actors": [\n[{"op": "contains", "arg": 0},],\n[]\n]\n}', "a.json: line 2"),
        ('{"actors": [[], [{"op": "contains", "arg": "x"}]]}', "actors[1][0]"),
    ],
)
def test_a_bad_scenario_is_named(heddle, scenario, message):
    result = heddle("explore", "rma-list/packed", "--scenario", heddle.write("a.json", scenario))
    assert result["verdict"] == "error"
    assert message in result["message"]
