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
        assert result["outcome"] == ("forbidden" if is_incoherent else row["outcome"]), row
        if is_incoherent:
            # What the machine cannot reach, it does not pass off as PTX's word.
            assert "race" in result, row
            assert any("PTX" in note for note in result["notes"]), row


def test_without_load_buffering_gpu_misses_just_the_tests_that_need_it(heddle, corpus):
    rows = [row for row in rows_of(corpus / "ptx/verdicts.tsv") if row["needs_incoherence"] == "0"]
    files = [corpus / "ptx" / row["file"] for row in rows]
    results = heddle.results("litmus", *files, "--set", "load-buffering=off")
    for row, result in zip(rows, results, strict=True):
        is_missed = row["needs_load_buffering"] == "1"
        assert result["outcome"] == ("forbidden" if is_missed else row["outcome"]), row
        assert not is_missed or any("PTX" in note for note in result["notes"]), row


def test_no_relaxed_progress_test_hangs_on_gpu(heddle, corpus):
    files = [corpus / "ptx" / row["file"] for row in rows_of(corpus / "ptx/liveness.tsv")]
    results = heddle.results("litmus", *files, "--set", "fairness=weak_fair")
    assert [result["verdict"] for result in results] == ["holds"] * 70
