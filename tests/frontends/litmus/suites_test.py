"""The public suites, on the engine and machines that protocols run on."""

import csv
import json


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def test_each_progress_test_gets_its_published_verdict(heddle, corpus):
    path = corpus / "progress/tests.jsonl"
    tests = [json.loads(line) for line in path.read_text().splitlines()]
    assert (len(tests), len(tests[0]["terminates"])) == (483, 10)
    for fairness in tests[0]["terminates"]:
        # Audits run to the step limit, and take most of the time.
        settings = "--set", f"fairness={fairness}", "--set", "max-steps=1000"
        lines = heddle.run("litmus", path, "--json", *settings).stdout.splitlines()
        results = [json.loads(line) for line in lines]
        assert {one["protocol"]: one.get("kind") or one["coverage"] for one in results} == {
            one["name"]: "exhaustive" if one["terminates"][fairness] else "no-progress"
            for one in tests
        }, fairness


def test_gpu_reaches_what_ptx_allows_and_nothing_else(heddle, corpus):
    rows = rows_of(corpus / "ptx/verdicts.tsv")
    results = heddle.results("litmus", *(corpus / "ptx" / row["file"] for row in rows))
    assert len(rows) == len(results) == 96
    for row, result in zip(rows, results, strict=True):
        is_incoherent = row["needs_incoherence"] == "1"
        is_beyond = is_incoherent or row["needs_load_buffering"] == "1"
        assert result["outcome"] == ("forbidden" if is_beyond else row["outcome"]), row
        assert "race" in result or not is_incoherent, row
        # What the machine cannot reach, it does not pass off as PTX's word.
        assert not is_beyond or any("PTX" in note for note in result["notes"]), row


def test_no_relaxed_progress_test_hangs_on_gpu(heddle, corpus):
    files = [corpus / "ptx" / row["file"] for row in rows_of(corpus / "ptx/liveness.tsv")]
    results = heddle.results("litmus", *files, "--set", "fairness=weak_fair")
    assert [result["verdict"] for result in results] == ["holds"] * 70
