"""The filters, widths and exports of `show`."""

import json
import os
import re

import pytest


@pytest.fixture
def shown(heddle):
    """Shows 60 adds by 12 actors on two keys, of which one has a wrong result."""
    operations = [
        {"actor": f"a{n % 12}", "key": n % 2, "op": "add", "arg": 1, "result": n // 2 - (n == 40)}
        | {"call": n + 0.25, "return": n + 0.75}
        for n in range(60)
    ]
    file = heddle.write("adds.jsonl", "\n".join(map(json.dumps, operations)))
    return lambda *words, **options: heddle.run(
        "show", file, "--spec", "counter", *words, **options
    )


def lines_in(done):
    return [int(n) for n in re.findall(r"  line (\d+)$", done.stdout, re.MULTILINE)]


def test_filters_choose_operations(shown):
    assert lines_in(shown("--actor", "a3")) == [4, 16, 28, 40, 52]
    assert lines_in(shown("--actor", "a3", "--actor", "a4", "--to", "16")) == [4, 5, 16]
    assert lines_in(shown("--key", "1.0", "--from", "5.5e1")) == [56, 58, 60]
    assert lines_in(shown("--from", "3.75", "--to", "4.25")) == [4, 5]
    witness = json.loads(shown("--json").stdout)["witness"]
    assert lines_in(shown("--around", 0)) == sorted(witness)
    assert set(lines_in(shown("--around", 1))) == {n + d for n in witness for d in (-1, 0, 1)} - {0}
    assert shown("--actor", "a3").returncode == 1


def test_a_filter_that_makes_no_sense_is_named(shown):
    for words in (["--actor", "b"], ["--key", 2], ["--from", "noon"], ["--to", 1, "--from", 2]):
        done = shown(*words)
        assert done.returncode == 2
        assert words[0] in done.stderr


def test_uninvolved_actors_are_folded(shown):
    done = shown(env={**os.environ, "COLUMNS": "60"})
    assert "uninvolved actor" in done.stdout
    assert set(json.loads(shown("--json").stdout)["witness"]) <= set(lines_in(done))


def test_a_report_fits_the_width_and_loses_no_word(heddle):
    found = heddle("explore", "rma-list/two-word")["trace"]
    wide = heddle.run("show", found, "--all").stdout
    for width in (60, 80, 100):
        text = heddle.run("show", found, "--all", env={**os.environ, "COLUMNS": str(width)}).stdout
        assert text.split() == wide.split()
        assert max(len(line) for line in text.splitlines()[1:] if found not in line) <= width


def test_all_combines_with_a_filter(heddle):
    found = heddle("explore", "rma-list/two-word")["trace"]
    assert "flush" in heddle.run("show", found, "--all", "--actor", 1).stdout
    assert "flush" not in heddle.run("show", found, "--actor", 1).stdout


def test_perfetto_gets_every_operation_and_step(heddle):
    found = heddle("explore", "rma-list/link-late")
    heddle("show", found["trace"], "--perfetto", "out.json")
    events = json.loads((heddle.folder / "out.json").read_text())["traceEvents"]
    kinds = [event.get("cat") for event in events]
    lines = heddle.trace(found)
    assert kinds.count("step") == sum("step" in line for line in lines)
    assert kinds.count("witness") == len(found["witness"])
    assert kinds.count("witness") + kinds.count("operation") == sum(
        "call" in line for line in lines
    )


def test_an_export_harms_no_other_file(heddle, shown):
    assert "would overwrite" in shown("--html", "./adds.jsonl").stderr
    assert "cannot write" in shown("--html", "missing/page.html").stderr
    (heddle.folder / "link").symlink_to("page.html")
    shown("--html", "link")
    assert (heddle.folder / "link").is_symlink()
    assert (heddle.folder / "page.html").read_text().startswith("<!doctype html>")
