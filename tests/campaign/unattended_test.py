"""A nightly run that nobody watches loses no finding, and skips only what is missing."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest
from surroundings import can_mount, small_disk

PASSING = '[[explore]]\nprotocols = "rma-list/packed"\nsizes = 2\n'
CANARY = '[[explore]]\nprotocols = "rma-list/link-late"\n'
BROKEN = '[[explore]]\nprotocols = "shared/witnessed"\n'


def cells_of(heddle, *words, **options):
    done = heddle.run("nightly", "--json", *words, **options)
    lines = map(json.loads, done.stdout.splitlines())
    return done.returncode, [line for line in lines if "cell" in line]


def test_an_optional_cell_that_fails_to_start_is_not_skipped(heddle):
    heddle.need("mpi")
    plan = PASSING + '[[stress]]\nprotocols = "rma-list/packed"\noptional = true\n'
    heddle.write("plan.toml", plan + 'set.launcher-args = "--map-bye node"')
    code, cells = cells_of(heddle, "plan.toml")
    assert (code, cells[1]["status"]) == (2, "error")


def test_an_optional_cell_without_room_for_its_journals_is_not_skipped(heddle):
    if not can_mount(heddle):
        pytest.skip("needs a mount namespace")
    plan = PASSING + '[[stress]]\nprotocols = "counter/atomic"\noptional = true\n'
    heddle.write("plan.toml", plan)
    code, cells = cells_of(heddle, "plan.toml", "--out", "disk", under=small_disk(80))
    assert (code, cells[1]["status"]) == (2, "error")
    assert "No space left" in cells[1]["message"]


def test_a_violation_is_printed_whenever_the_disk_fills(heddle):
    if not can_mount(heddle):
        pytest.skip("needs a mount namespace")
    heddle.write("plan.toml", BROKEN)
    findings = 0
    for kilobytes in range(12, 40, 4):
        witness = heddle.folder / f"witness-{kilobytes}"
        environment = {**os.environ, "WITNESS": str(witness)}
        under = small_disk(kilobytes)
        done = heddle.run("nightly", "plan.toml", "--out", "disk", under=under, env=environment)
        assert done.returncode == (1 if witness.exists() else 2)
        assert ("Property never is false" in done.stdout) == witness.exists()
        findings += witness.exists()
    assert findings > 0


def test_a_result_that_cannot_be_saved_is_still_printed(heddle):
    heddle.need("mpi")
    heddle.write(
        "launch", 'rm heddle-out/latest/cells/0000/.room; exec mpirun --oversubscribe "$@"'
    )
    plan = '[[stress]]\nprotocols = "remote/witnessed"\nset.launcher = "sh launch"\n'
    done = heddle.run("nightly", heddle.write("plan.toml", plan))
    assert done.returncode == 1
    assert "Property never is false" in done.stdout
    assert "cannot write" in done.stderr


def test_resuming_makes_the_page_that_an_interrupt_left_out(heddle):
    _, (cell,) = cells_of(heddle, heddle.write("plan.toml", CANARY))
    os.remove(cell["page"])
    _, (again,) = cells_of(heddle, "--resume", "heddle-out/latest")
    assert again["page"] == cell["page"]


def test_the_junit_suite_has_one_name_in_every_run(heddle):
    heddle.write("plan.toml", PASSING)
    for _ in range(2):
        heddle.run("nightly", "plan.toml")
    reports = list(heddle.folder.glob("heddle-out/night-*/junit.xml"))
    assert [ElementTree.parse(one).find("testsuite").get("name") for one in reports] == [
        "heddle"
    ] * 2


def test_the_users_filters_hide_no_cell_from_squeue(heddle, testbed):
    heddle.write("plan.toml", PASSING + 'slurm.prologue = "sleep 1"')
    under = [*testbed("one-node-slurm"), "env", "SQUEUE_PARTITION=other", "SQUEUE_USERS=nobody"]
    code, cells = cells_of(heddle, "plan.toml", "--slurm", under=under)
    assert (code, cells[0]["status"]) == (0, "passed")


def test_a_prologue_has_module_from_cron_too(heddle):
    heddle.write("plan.toml", PASSING + 'slurm.prologue = "module load mpi; exit"')
    text = heddle.run("nightly", "plan.toml", "--slurm", "--dry-run").stdout
    heddle.write("job", text.split("<<'END'\n")[1].removesuffix("END\n"))
    heddle.write(".bash_profile", 'module() { echo "$2 on ${PATH%%:*}"; }')
    as_from_cron = {"HOME": str(heddle.folder), "PATH": "/own:/usr/bin:/bin"}
    printed = subprocess.check_output(
        ["bash", "job"], cwd=heddle.folder, env=as_from_cron, text=True
    )
    assert printed.splitlines()[-1] == "mpi on /own"


@pytest.mark.parametrize(("status", "code"), [(127, 4), (1, 2)])
def test_slurm_is_unavailable_only_if_sbatchs_wrapper_finds_none(heddle, status, code):
    for name, script in ("sbatch", f"echo no Slurm >&2; exit {status}"), ("scancel", ""):
        (heddle.folder / heddle.write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
    plan = heddle.write("plan.toml", PASSING)
    done = heddle.run("nightly", plan, "--slurm", env={"PATH": str(heddle.folder)})
    assert done.returncode == code
    assert "no Slurm" in done.stderr
