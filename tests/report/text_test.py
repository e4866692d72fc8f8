"""The reports, word for word."""

import json
import re

import pytest


def steady(text, heddle):
    """Without what differs between runs and builds."""
    text = text.replace(str(heddle.program), "heddle")
    text = re.sub(r"\.[0-9a-f]{12}\.jsonl", ".HASH.jsonl", text)
    return re.sub(r"[\d,]+ executions?, [\d.]+ s", "N executions, T s", text)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("link-late", ["rma-list/link-late"]),
        ("no-flush", ["rma-list/no-flush"]),
        ("bad-address", ["rma-list/two-word"]),
        ("endless-wait", ["rma-list/two-word", "--scenario", "endless-wait.json"]),
        ("lost-update", ["counter/torn"]),
        ("weak-relaxed-flag", ["weak/relaxed-flag"]),
        ("weak-mailbox", ["weak/mailbox"]),
        ("holds", ["rma-list/packed", "--actors", 2]),
    ],
)
def test_a_report_reads_as_it_should(heddle, golden, name, words):
    heddle.write(
        "endless-wait.json", (heddle.root / "examples/scenarios/endless-wait.json").read_text()
    )
    golden(f"{name}.txt", steady(heddle.run("explore", *words, "--seed", 1).stdout, heddle))


def test_show_all_has_every_step(heddle):
    found = heddle("explore", "rma-list/link-late")
    steps = [line for line in heddle.trace(found) if "step" in line]
    source_lines = re.compile(r"\.[ch]pp:\d+$", re.MULTILINE)
    assert len(source_lines.findall(heddle.run("show", found["trace"], "--all").stdout)) == len(
        steps
    )
    assert len(source_lines.findall(heddle.run("show", found["trace"]).stdout)) < len(steps) / 2


def test_on_hardware_a_load_comes_after_the_write_that_it_read(heddle):
    words = "--backend", "threads", "--ops", 1, "--time", "5m", "--shrink-time", 0
    lines = heddle.trace(heddle("stress", "stressed/overtaken", *words))
    # The writer's flush takes its timestamp only after all that the reader does.
    writer = next(line for line in lines if "op" in line and line["actor"] == 1)
    last = max(line.get("time", line.get("ended") or 0) for line in lines)
    for line in lines:
        if "step" in line and line["of"] == writer["id"]:
            line["ended"] = last + 1
    writer["return"] = last + 2
    late = heddle.write("late.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    for flags in (), ("--all",):
        text = heddle.run("show", late, *flags).stdout
        seen = re.search(r"fetch flag.* -> 1", text).start()
        assert text.index("replace flag") < seen < text.index("replace data")


def test_terminal_escapes_stay_text(heddle):
    history = (
        r'{"actor":"\u001b[2J","op":"read","result":"\u009b2J\u001b]0;x\u0007","call":1,"return":2}'
    )
    shown = heddle.run("show", heddle.write("a\x1b[1m.jsonl", history), "--spec", "register")
    thrown = heddle.run("explore", "shared/raise")
    missing = heddle.run("check", "no\x1b[2Jfile")
    for done in (shown, thrown, missing):
        assert "2J" in done.stdout + done.stderr
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)
