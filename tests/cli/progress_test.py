"""On a terminal, a long command says how far along it is."""

import contextlib
import os
import pty
import re

CLEAR = "\x1b[K"


@contextlib.contextmanager
def on_terminal(heddle, *words):
    """Gives a function that reads stderr until it has shown a line like the pattern."""
    screen, terminal = pty.openpty()
    with heddle.start(*words, stderr=terminal) as run, open(screen, "rb", buffering=0) as shown:
        os.close(terminal)

        def await_line(pattern):
            text = ""
            while not re.search(f"\r{pattern}{re.escape(CLEAR)}", text):
                text += shown.read(4096).decode()

        try:
            yield await_line
        finally:
            run.terminate()
        await_line("")
        assert CLEAR not in run.stdout.read()


def test_stress_shows_its_rounds_and_the_time_left(heddle):
    with on_terminal(heddle, "stress", "counter/atomic", "--time", "90m") as await_line:
        await_line(r"[\d,]+ rounds, \d+ s, about 1 h \d\d min left")
    with on_terminal(heddle, "stress", "counter/atomic", "--rounds", 10**9) as await_line:
        await_line(r"[\d,]+ of 1,000,000,000 rounds, \d+ s, about .* left")


def test_check_counts_its_files_even_while_one_takes_long(heddle):
    heddle.write("a.jsonl", '{"actor":0,"op":"read","call":1,"return":2,"result":null}\n')
    os.mkfifo(heddle.folder / "b.jsonl")
    words = "check", "a.jsonl", "b.jsonl", "--spec", "register", "--jobs", 1
    with on_terminal(heddle, *words) as await_line:
        await_line(r"1 of 2 files, 1 s.*")
        heddle.write("b.jsonl", "")


def test_nightly_counts_its_cells_and_their_budget(heddle):
    plan = '[[explore]]\nprotocols = "rma-list/packed"\nsizes = 2\n'
    plan += '[[stress]]\nprotocols = ["counter/atomic", "marked"]\ntime = "10m"\n'
    with on_terminal(heddle, "nightly", heddle.write("plan.toml", plan)) as await_line:
        await_line(r"1 of 3 cells, \d+ s, about (19|20) min \d+ s left")


def test_nothing_is_shown_without_a_terminal(heddle):
    assert heddle.run("stress", "counter/atomic", "--time", "0.5s").stderr == ""
