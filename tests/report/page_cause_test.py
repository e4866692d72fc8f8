"""A failure's page points at the cause, on a screen of 1280 by 800."""

import itertools
import json
import re
import shlex

import pytest
from conftest import BIN, ROOT
from pages import Page, explored, history
from surroundings import MPI_SETTINGS

SAMPLES = ROOT / "tests/samples/format-1"


def test_a_cycle_is_marked_where_the_text_marks_it(heddle, browser):
    with explored(heddle, browser, "gpu-mutex/polite") as page:
        after = heddle.run("show", page.result["file"]).stdout.split("a cycle --\n")[1]
        first = page.text("#steps .cycle + li .what")
        assert first.startswith("load wants")
        assert first in after.splitlines()[0]
        assert page.sees("#steps .cycle")
        assert len(page.all("#timeline .cycle")) == 1


def test_both_accesses_of_a_race_stand_out(heddle, browser):
    with explored(heddle, browser, "gpu-mutex/unfenced") as page:
        assert page.texts("#steps .cause .what") == [
            "★ write counter = 1races with actor 1's read",
            "★ read counter -> 1races with actor 0's write",
        ]
        assert page.sees("#steps .cause")


def test_a_stressed_torn_pointer_opens_on_its_writes(heddle, browser):
    with Page(heddle, browser, ROOT / "tests/samples/stressed-two-word.jsonl") as page:
        causes = page.texts("#steps .cause .what")
        fields = [re.match(r"★ \w+ (\S+)\.(disp|rank)\b", cause).groups() for cause in causes]
        assert len({pointer for pointer, _ in fields}) == 1
        assert len({field for _, field in fields}) == len(fields) == 2
        assert page.sees("#steps .cause[aria-current]")
        assert "insert_after" in page.text("#timeline .selected title")
        assert len(page.all("#timeline .guilty")) == 2


def test_a_pointer_of_one_word_is_never_called_torn(heddle, browser):
    with explored(heddle, browser, "rma-list/no-flush") as page:
        assert "torn pointer" not in page.text("#steps")


def test_a_torn_pointer_has_a_write_of_each_insert(heddle, browser):
    with explored(heddle, browser, "rma-list/two-word") as page:
        rank, disp = page.texts("#steps .cause")
        assert rank.startswith("rank 1★ compare_swap head.next.rank on rank 0: 0 -> 1")
        assert disp.startswith("rank 0★ replace head.next.disp = 128")
        assert len(page.all("#timeline .guilty")) == 2


@pytest.mark.parametrize("mistake", ["deadlock", "crash", "member-order"])
def test_each_watched_ranks_line_is_quoted(heddle, browser, monkeypatch, mistake):
    heddle.need("mpi")
    for name, value in MPI_SETTINGS.items():
        monkeypatch.setenv(name, value)
    flags = ["--set", "hang-ms=2000"] * (mistake == "deadlock")
    done = heddle.run(
        "watch", "--json", *flags, "--", "mpirun", "-n", 3, BIN / "program-calls", mistake
    )
    trace = json.loads(done.stdout.splitlines()[-1])["trace"]
    with Page(heddle, browser, trace, "--source", ROOT / "tests/programs") as page:
        ranks = re.findall(
            r"rank \d", " ".join(t.split("·")[0] for t in page.texts("#calls .title"))
        )
        assert len(set(ranks)) == len(page.result["witness"]) > 1
        assert len(page.all("#calls .here")) == len(page.all("#calls .quote"))
        assert all("MPI_" in line for line in page.texts("#calls .here"))
        assert page.sees("#calls .quote:first-child .here")
        if mistake != "deadlock":
            assert "rank 1:" in page.text("#selection")


def test_a_long_history_shows_what_spans_the_witness_and_marks_what_it_lacks(heddle, browser):
    operations = [
        {"actor": n % 3, "key": "ab"[n % 2]}
        | ({"op": "get", "result": "x"} if n == 9000 else {"op": "put", "arg": f"v{n}"})
        | {"call": 10 * n + 10**9 * (n > 9002), "return": 10 * n + 10**9 * (n > 9002) + 3}
        for n in range(1, 12_000)
    ]
    operations += [
        {"actor": "slow", "op": "put", "key": "a", "arg": "z", "call": 1, "return": 10**10},
        {"actor": "stuck", "op": "put", "key": "a", "arg": "y", "call": 2},
    ]
    with Page(heddle, browser, history(heddle, operations), "--spec", "kv") as page:
        assert {"slow", "stuck"} <= set(page.texts("#timeline .name text"))
        assert 'put["a"]("y")' in page.text("#timeline .operation text")
        assert 'Only key "a" is drawn, and not the 6,000 operations' in page.text("#extent")
        omitted = [int(t.split()[0].replace(",", "")) for t in page.texts("#timeline .omitted")]
        assert sum(omitted) == len(operations) - 1500
        assert "9,999,909,977 ticks" in page.text("#timeline .pause")
        assert page.sees("#timeline .blamed text")


def test_the_blamed_rank_of_many_is_selected(heddle, browser):
    header = json.loads((SAMPLES / "watch-mismatch.jsonl").read_text().split("\n")[0])
    header["scenario"]["actors"], header["ranks"] = [[]] * 16, header["ranks"][:1] * 16
    calls = [
        {"id": n, "actor": n, "op": "MPI_Recv", "arg": {"at": "a.c:3"}, "call": n}
        for n in range(16)
    ]
    crash = {"fault": "crash", "message": "Rank 14 called MPI_Abort with 1", "time": 20}
    with Page(heddle, browser, history(heddle, [header, *calls, crash, {"end": 17}])) as page:
        assert "rank 14:" in page.text("#selection")
        for _ in range(14):
            assert page.sees("#timeline :is(.blamed, .selected) .span")
            page.press("ARROW_UP")
        assert "rank 0:" in page.text("#selection")


def unshrunk(heddle, browser):
    flags = "--strategy random --actors 16 --ops 2 --shrink-time 0 --time 5m"
    return explored(heddle, browser, "rma-list/two-word", *flags.split())


def test_the_fault_and_the_current_step_stay_in_view_among_many_actors(heddle, browser):
    with unshrunk(heddle, browser) as page:
        assert len(set(page.texts("#timeline .name text"))) == 16
        visited = set()
        for key in ["j" * 19] * 10 + ["k" * 47] * 5:
            assert page.sees("#timeline :is(.blamed, .selected) .span")
            assert page.sees("#steps [aria-current]")
            visited.add(page.text("#steps [aria-current] .who"))
            page.press(key)
        assert len(visited) > 5


def test_the_memory_that_the_sentence_names_comes_first(heddle, browser):
    with unshrunk(heddle, browser) as page:
        (named,) = re.findall(r"offset of (\S+) on", page.result["message"])
        assert named in list(page.memory())[:5]
        shown, total = map(int, re.search(r"(\d+) of (\d+) loc", page.text("#memory")).groups())
        assert shown == len(page.all("#memory td:first-child")) < total
        page.all("#memory button")[0].click()
        assert len(page.all("#memory td:first-child")) == total


def test_a_write_comes_before_the_get_that_saw_it(heddle, browser):
    with explored(heddle, browser, "rdma-read/split-word") as page:
        steps = page.texts("#steps li:not([hidden]) .what")
        (get,) = (n for n, step in enumerate(steps) if "get object.word" in step)
        assert any("write object.word" in step for step in steps[:get])


def test_a_store_that_reaches_memory_in_halves_has_the_get_between_them(heddle, browser):
    with Page(heddle, browser, ROOT / "tests/samples/split-word-store.jsonl") as page:
        low, get, high = page.texts("#steps li:not([hidden]) .what")
        assert "reaches object.word.low" in low
        assert "get object.word on rank 0 -> {1 | 0}" in get
        assert "reaches object.word.high" in high
        assert [page.memory()[f"object.word.{w}"][2][0] for w in ("low", "high")] == ["○", "○"]
        page.press("ARROW_UP")
        assert page.memory()["object.word.low"][2] == "● was 0\n⋯ rank 1's get is in flight"
        page.step_to("object.word.high", "ARROW_DOWN")
        assert page.memory()["object.word.high"] == ["1", "by rank 0", "● was 0"]


def test_each_label_is_on_its_own_bar_and_long_names_differ(heddle, browser):
    names = [
        f"worker-of-the-storage-cluster-in-the-west-{n}-of-the-second-generation-{m}"
        for n in "ab"
        for m in "12"
    ]
    spans = [
        (0, 1, 2),
        (0, 3, 30),
        (0, 4, 9),
        (0, 31, 32),
        (1, 5, 6),
        (1, 7, 20),
        (2, 8, 10),
        (3, 11, 12),
    ]
    operations = [
        {"actor": names[n], "op": "write", "arg": 10**15 + call, "call": call, "return": end}
        for n, call, end in spans
    ]
    with Page(heddle, browser, history(heddle, operations), "--spec", "register") as page:
        assert set(page.texts("#timeline .name text")) == {
            f"worker-…{n}-…{m}" for n in "ab" for m in "12"
        }
        assert set(page.texts("#timeline .name title")) == set(names)
        script = """return [...document.querySelectorAll("#timeline .operation")].map((one) =>
            [".span", "text"].map((part) => one.querySelector(part).getBoundingClientRect()))"""
        drawn = browser.execute_script(script)
        assert len(drawn) == len(spans)

        def stands_over(label, bar):
            is_in_its_row = 0 < bar["bottom"] - label["top"] < 44
            return (
                is_in_its_row
                and label["left"] < bar["right"] - 2
                and bar["left"] < label["right"] - 2
            )

        assert all(stands_over(label, bar) for bar, label in drawn)
        for (_, label), (bar, _) in itertools.permutations(drawn, 2):
            assert not stands_over(label, bar)


def test_the_replay_command_of_a_protocol_that_calls_mpi_replays(heddle, browser):
    heddle.need("mpi")
    failure = heddle(
        "stress", "scatterv/short-buffer", "--actors", 3, "--shrink-time", 0, "--time", "5m"
    )
    with Page(heddle, browser, failure["trace"]) as page:
        _, *words = shlex.split(page.text("#replay"))
        assert heddle(*words, "--rounds", 3)["kind"] == failure["kind"]
