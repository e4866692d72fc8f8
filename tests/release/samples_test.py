"""What a release stored, or was written against, keeps working.

expected.json has the answers that the release itself gave. Neither it nor a sample is ever edited.
"""

import json
import shutil

import pytest
from conftest import ROOT

FORMAT_1 = ROOT / "tests/samples/format-1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())


def fields_of(result, expected):
    return {name: result.get(name) for name in expected}


def test_every_stored_trace_has_an_expected_answer():
    assert {path.name for path in FORMAT_1.glob("*.jsonl")} <= EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_is_checked_and_shown_as_it_was(heddle, name):
    words, expected = [FORMAT_1 / name, *EXPECTED[name].get("flags", [])], EXPECTED[name]["check"]
    assert fields_of(heddle("check", *words), expected) == expected
    shown = heddle("show", *words, "--html", "page.html", "--perfetto", "all.json")
    assert fields_of(shown, expected) == expected
    assert expected["verdict"] in (heddle.folder / "page.html").read_text()
    assert len(json.loads((heddle.folder / "all.json").read_text())["traceEvents"]) > 0
    assert heddle.run("show", *words, "--all").stdout.startswith(expected["verdict"].upper())


@pytest.mark.parametrize("name", [name for name in EXPECTED if "replay" in EXPECTED[name]])
def test_a_trace_replays_as_it_did(heddle, name):
    expected = EXPECTED[name]["replay"]
    assert fields_of(heddle("replay", FORMAT_1 / name, "--time", "5m"), expected) == expected


def test_a_nightly_folder_gives_the_report_that_it_holds(heddle):
    def lines_of(text):
        moved = ("night", "page")
        return [
            {name: value for name, value in json.loads(line).items() if name not in moved}
            for line in text.splitlines()
        ]

    shutil.copytree(FORMAT_1 / "nightly", heddle.folder / "old")
    stored = lines_of((FORMAT_1 / "nightly/report.jsonl").read_text())
    assert lines_of(heddle.run("nightly", "--report", "old", "--json").stdout) == stored
    assert heddle("check", "old")["signature"] == stored[0]["signature"]
    later = heddle.run("nightly", "old/plan.toml", "--baseline", "old", "--json")
    assert [line.get("status") for line in lines_of(later.stdout)] == [
        line.get("status") for line in stored
    ]


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("threads", "data-race", "mailbox.cpp:11"),
        ("mpi", "data-race", "MPI_Put"),
        ("cuda", "data-race", "warp_lock.cu:7"),
        ("changed", "invalid-access", "add a flush"),
    ],
)
def test_traces_of_programs_and_of_changed_code_still_open(heddle, name, kind, words):
    trace = ROOT / f"tests/samples/format-1-programs/{name}.jsonl"
    assert heddle("check", trace)["kind"] == kind
    assert words in " ".join(heddle.run("show", trace).stdout.split())
    if name == "changed":
        assert heddle("replay", trace)["kind"] == kind
