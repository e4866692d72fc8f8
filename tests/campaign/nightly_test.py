"""Plans, nights, baselines, and what a kill leaves of them."""

import json
import os
import pathlib
import re
import shutil
import signal
import tomllib
from xml.etree import ElementTree

import pytest
from conftest import validator

PASSING = '[[explore]]\nprotocols = "rma-list/packed"\nmachines = ["sc", "rma"]\nsizes = 2\n'
FAILING = '[[explore]]\nprotocols = "counter/lossy"\nmachines = "sc"\n'
NO_LAUNCHER = '[[stress]]\nprotocols = "rma-list/packed"\nset = { launcher = "no-such-mpirun" }\n'


class NightlyRun:
    def __init__(self, heddle, *words, **options):
        done = heddle.run("nightly", "--json", *words, **options)
        *cells, self.summary = lines = [json.loads(line) for line in done.stdout.splitlines()]
        for line in lines:
            validator("result.schema.json").validate(line)
        self.code = done.returncode
        self.cells = {cell["cell"]: cell for cell in cells}
        self.statuses = [cell["status"] for cell in cells]
        self.folder = pathlib.Path(self.summary.get("night", ""))


def night(heddle, plan, *words, **options):
    return NightlyRun(heddle, heddle.write("plan.toml", plan), *words, **options)


def cells_of(heddle, plan):
    done = heddle.run(
        "nightly", heddle.write("plan.toml", plan), "--dry-run", "--json", "--seed", 1
    )
    assert done.returncode == 0, done
    return {cell["cell"]: cell["command"] for cell in map(json.loads, done.stdout.splitlines())}


def test_a_plan_crosses_what_fits_and_shares_its_time(heddle):
    plan = """time = "1m"
        [[stress]]
        protocols = ["rma-list/p*", "counter/atomic"]
        backends = ["mpi", "threads"]
        sizes = "3x2"
        set = { window = ["dynamic", "allocate"] }
        [[explore]]
        protocols = "rma-list/locked"
        time = 20
    """
    cells = cells_of(heddle, plan)
    assert list(cells) == [
        "counter/atomic threads 3x2",
        "rma-list/packed threads 3x2",
        "rma-list/packed mpi 3x2 window=dynamic",
        "rma-list/packed mpi 3x2 window=allocate",
        "rma-list/locked rma",
    ]
    assert [command[-2] for command in cells.values()] == ["--time=10s"] * 4 + ["--time=20s"]
    assert len({command[-1] for command in cells.values()}) == len(cells)
    assert (
        cells_of(heddle, "\ufeff" + plan.replace("\n", "\r\n\r\n").replace("mpi", "MPI")) == cells
    )
    assert not (heddle.folder / "heddle-out").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('machines = "rmaa"', "did you mean 'rma'"),
        ('machine = "rma"', "did you mean 'machines'"),
        ("machines = []", "at least one"),
        ('sizes = "two"', "a size is like"),
        ('sizes = "2x0"', "whole number"),
        ('strategy = "dfss"', "did you mean 'dfs'"),
        ("set = { windw = 1 }", "no parameter named 'windw'"),
        ('time = "soon"', "a time such as"),
        ('optional = "yes"', "true or false"),
        ("slurm = { time = 30 }", "with its unit"),
        ("executions = -1", "whole number"),
        ("sizes = [2,, 3]", "array"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_anything_runs(heddle, line, cause):
    plan = f'{PASSING}\n[[explore]]\nprotocols = "rma-list/locked"\n{line}\n'
    result = heddle("nightly", heddle.write("plan.toml", plan))
    assert result["message"].startswith("plan.toml: line 8: ")
    assert cause in result["message"]
    assert not (heddle.folder / "heddle-out").exists()


def test_a_plan_that_cannot_do_what_it_says_is_refused(heddle):
    for more, cause in (
        ("require-canaries = true", "has no broken variant"),
        ('time = "3h"\nslurm.time = "1:00:00"', "would cut off"),
        ('[[waive]]\ncell = "other*"\nreason = "known"', "no cell is like"),
    ):
        assert cause in heddle("nightly", heddle.write("plan.toml", PASSING + more))["message"]


def test_the_shipped_plans_are_valid(heddle):
    for plan in (heddle.root / "plans").glob("*.toml"):
        validator("plan.schema.json").validate(tomllib.loads(plan.read_text()))
        assert len(cells_of(heddle, plan.read_text())) > 8


def test_a_failure_fails_the_nightly_run_in_every_report(heddle):
    canary = '[[explore]]\nlabel = "<a>\\u001b&\\uffff"\nprotocols = "rma-list/link-late"\n'
    ran = night(heddle, PASSING + FAILING + 'strategy = ["dpor", "dfs"]\n' + canary)
    assert (ran.code, ran.statuses) == (1, ["passed", "passed", "failed", "failed", "caught"])
    suite = ElementTree.parse(ran.folder / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("5", "2", "0")
    assert suite[4].get("name").startswith("<a>\\x1b&")
    index = ElementTree.fromstring((ran.folder / "index.html").read_text().split("\n", 1)[1])
    (cause,) = index.findall(".//section[@class='cause']")
    links = [ran.folder / link.get("href") for link in cause.iter("a")]
    assert [link.name for link in links].count("page.html") == 2
    assert all(link.is_file() for link in links)
    text = heddle.run("nightly", "--report", "heddle-out/latest").stdout
    assert text.count("signature") == 1
    assert "machine rma caught 1 of 1" in text


def test_a_waiver_covers_only_its_failure(heddle):
    (failure,) = night(heddle, FAILING).cells.values()
    for waiver, code in (
        (f'signature = "{failure["signature"]}"', 0),
        ('cell = "counter/*"', 0),
        ('cell = "counter/*"\nkind = "crash"', 1),
        ('signature = "0123456789abcdef"', 1),
    ):
        assert night(heddle, f'{FAILING}[[waive]]\n{waiver}\nreason = "known"').code == code


def test_what_did_not_run_is_never_green(heddle):
    assert night(heddle, PASSING + NO_LAUNCHER).code == 4
    assert night(heddle, NO_LAUNCHER + "optional = true").code == 4
    ran = night(heddle, PASSING + NO_LAUNCHER + "optional = true")
    assert (ran.code, ran.statuses[-1]) == (0, "skipped")
    (ran.folder / "cells/0000/result.json").write_text('{"verdict":"hol')
    (ran.folder / "cells/0001/result.json").unlink()
    lost = NightlyRun(heddle, "--report", ran.folder)
    assert (lost.code, lost.statuses) == (3, ["lost", "lost", "skipped"])
    assert ElementTree.parse(ran.folder / "junit.xml").find("testsuite").get("errors") == "2"


def test_a_missed_canary_fails_only_a_nightly_run_that_requires_it(heddle):
    plan = '[[explore]]\nprotocols = "gpu-mutex/mcs"\nmachines = "gpu-lockstep"\nsizes = "2x1"\n'
    for more, code in (("", 0), ("require-canaries = true", 3)):
        ran = night(heddle, plan + more)
        assert (ran.code, ran.statuses) == (code, ["missed"])


def test_a_mistake_that_hardware_may_hide_is_a_canary(heddle):
    plan = '[[stress]]\nprotocols = "gpu-mutex/unfenced"\nbackends = "threads"\nrounds = 9\n'
    text = heddle.run("nightly", heddle.write("plan.toml", plan)).stdout
    assert re.search(r"backend threads .* caught [01] of 1", text)


def test_a_nightly_run_that_did_not_run_hands_on_its_baseline(heddle):
    lost = night(heddle, FAILING, "--baseline", night(heddle, FAILING).folder)
    (lost.folder / "cells/0000/result.json").unlink()
    third = night(heddle, FAILING, "--baseline", lost.folder)
    assert [cell["baseline"] for cell in third.cells.values()] == ["known"]
    assert "--scenario" in (third.folder / "cells/0000/log").read_text()


def test_a_baseline_tells_new_from_known_from_gone(heddle):
    def census(barrier):
        block = '[[explore]]\nprotocols = "census"\nsizes = 2\nshrink-time = 0\n'
        return f'{block}set.barrier = "{barrier}"\n'

    torn = FAILING.replace("lossy", "torn")
    first = night(
        heddle, FAILING + census("off") + FAILING.replace("counter/lossy", "shared/raise")
    )
    # As if the census had been fixed since.
    stored = first.folder / "night.json"
    stored.write_text(stored.read_text().replace("barrier=off", "barrier=on"))
    moved = first.folder.rename(heddle.folder / "moved")

    plan = heddle.write("plan.toml", torn + census("on") + FAILING)
    order = heddle.run("nightly", plan, "--baseline", moved, "--dry-run").stdout
    assert order.index("counter/lossy") < order.index("counter/torn")
    second = NightlyRun(heddle, plan, "--baseline", moved)
    assert [cell.get("baseline") for cell in second.cells.values()] == ["new", None, "known"]
    past = {one["cells"][0].split()[0]: one["baseline"] for one in second.summary["past"]}
    assert past == {"census": "gone", "shared/raise": "untested"}
    commands = (second.folder / "cells/0001/log").read_text().splitlines()
    assert ["--scenario" in command for command in commands] == [True, False]


def gated_plan(heddle):
    """Its third cell stays in its launcher, which notes that, until the file `open` exists."""
    heddle.write(
        "gate",
        'echo >>starts; until test -e open; do sleep 0.05; done; exec mpirun --oversubscribe "$@"',
    )
    gated = '[[stress]]\nprotocols = "rma-list/packed"\nrounds = 200\ntime = "5m"\n'
    gated += 'set.launcher = "sh gate"\n'
    return heddle.write("plan.toml", PASSING + gated + PASSING.replace("packed", "locked"))


def cell_process(heddle):
    for pid in heddle.processes():
        if pathlib.Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[1:2] == [b"stress"]:
            return pid
    raise AssertionError("no cell is running")


@pytest.mark.parametrize("victim", ["runner", "cell", "interrupt"])
def test_a_resumed_nightly_run_has_every_cell_exactly_once(heddle, victim):
    heddle.need("mpi")
    with heddle.start("nightly", gated_plan(heddle)) as runner:
        heddle.eventually((heddle.folder / "starts").exists)
        assert "another heddle" in heddle("nightly", "--resume", "heddle-out/latest")["message"]
        how = signal.SIGINT if victim == "interrupt" else signal.SIGKILL
        os.kill(cell_process(heddle) if victim == "cell" else runner.pid, how)
        runner.communicate()
    assert runner.returncode == (-signal.SIGKILL if victim == "runner" else 3)
    heddle.write("open", "")
    heddle.eventually(lambda: not heddle.processes())

    resumed = NightlyRun(heddle, "plan.toml", "--resume", "heddle-out/latest")
    assert (resumed.code, resumed.statuses) == (0, ["passed"] * 5)
    logs = [log.read_text() for log in sorted(resumed.folder.glob("cells/*/log"))]
    assert [log.count("--seed=") for log in logs] == [1, 1, 2, 1, 1]


def test_a_failure_that_a_killed_cell_saved_is_not_lost(heddle):
    ran = night(heddle, FAILING)
    (ran.folder / "cells/0000/result.json").unlink()
    (ran.folder / "cells/0000/log").unlink()
    resumed = NightlyRun(heddle, "--resume", ran.folder)
    assert resumed.statuses == ["failed"]
    assert " explore " not in (ran.folder / "cells/0000/log").read_text()


def test_resume_refuses_a_changed_plan_or_binary(heddle):
    ran = night(heddle, PASSING)
    heddle.write("plan.toml", PASSING + FAILING)
    assert "is not the plan" in heddle("nightly", "--resume", ran.folder)["message"]
    assert NightlyRun(heddle, ran.folder / "plan.toml", "--resume", ran.folder).code == 0
    heddle.program = heddle.program.with_name("heddle")
    assert "is not the binary" in heddle("nightly", "--resume", ran.folder)["message"]


def test_a_stored_nightly_run_still_opens(heddle):
    shutil.copytree(heddle.root / "tests/samples/format-1/night", heddle.folder / "old")
    old = NightlyRun(heddle, "--report", "old")
    assert old.statuses == ["waived", "lost", "caught"]
    assert [one["baseline"] for one in old.summary["past"]] == ["untested"]


SLURM = """
environment.GREETING = "it's $HOME"
[slurm]
throttle = 2
args = ["--comment=a b"]
prologue = 'echo "$SLURM_JOB_NAME" >>jobs'
[[stress]]
protocols = ["rma-list/two-word", "rma-list/packed"]
rounds = 300
time = "5m"
slurm = { nodes = 1, ranks-per-node = 3, time = "20m" }
set.launcher = "sh greet"
"""


def test_a_dry_run_prints_the_scripts(heddle):
    plan = heddle.write("plan.toml", SLURM + PASSING)
    text = heddle.run("nightly", plan, "--slurm", "--no-wait", "--dry-run").stdout
    stress, explore, report = text.split("\nsbatch ")[1:]
    assert "--array=0-1%2" in stress
    assert "--time=20 --nodes=1 --ntasks-per-node=3 '--comment=a b'" in stress
    assert "cells=(2 3)" in explore
    assert "--nodes" not in explore + report
    assert "--dependency=afterany:" in report


def test_a_plan_runs_on_slurm(heddle, testbed):
    heddle.write("greet", 'echo "$GREETING" >greeting; exec mpirun --bind-to none "$@"')
    ran = night(
        heddle, SLURM + PASSING, "--slurm", "--out", "100%a b", under=testbed("one-node-slurm")
    )
    assert (ran.code, ran.statuses) == (0, ["passed", "caught", "passed", "passed"])
    assert len((heddle.folder / "jobs").read_text().splitlines()) == 4
    assert (heddle.folder / "greeting").read_text() == "it's $HOME\n"
    assert len(list(ran.folder.glob("slurm/*_*.log"))) == 4


def test_slurm_writes_the_report_of_a_nightly_run_that_lost_cells(heddle, testbed):
    plan = heddle.write("plan.toml", PASSING + FAILING + 'slurm.prologue = "test -e fixed"')
    script = """"$@" && until test -e heddle-out/latest/index.html; do sleep 0.2; done
        cp heddle-out/latest/report.jsonl first; touch fixed
        "$1" nightly --slurm --resume heddle-out/latest"""
    under = [*testbed("one-node-slurm"), "timeout", "300", "sh", "-c", script, "sh"]
    done = heddle.run("nightly", plan, "--slurm", "--no-wait", under=under)
    *first, _ = map(json.loads, (heddle.folder / "first").read_text().splitlines())
    assert [cell["status"] for cell in first] == ["passed", "passed", "lost"]
    assert "1 cell submitted" in done.stdout
    assert done.returncode == 1


def test_three_hosts_with_clocks_of_their_own(heddle, testbed):
    plan = '[[stress]]\nprotocols = ["rma-list/two-word", "rma-list/packed"]\n'
    plan += 'rounds = 200\ntime = "5m"\nkeep = 1'
    ran = night(heddle, plan, under=testbed("three-hosts"))
    assert ran.statuses == ["passed", "caught"]
    (kept,) = ran.folder.glob("cells/0000/traces/*.jsonl")
    ranks = heddle.trace({"trace": kept})[0]["ranks"]
    assert [rank["host"] for rank in ranks] == ["host1", "host2", "host3"]
    for n, rank in enumerate(ranks):
        assert abs(rank["clock_offset"] + n * 7 * 10**9) <= rank["clock_uncertainty"]
    assert "clocks are known to" in heddle.run("show", kept).stdout
