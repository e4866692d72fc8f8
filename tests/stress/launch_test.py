"""However a cluster starts heddle and its ranks, a pass means that the right thing was tested."""

import json
import os
import signal

import pytest
from surroundings import stalled

ON_HOST = "--backend", "cuda", "--set", "device=host"


def facts_of(heddle, *words, **options):
    done = heddle.run("doctor", "--backend", "mpi", "--json", *words, **options)
    return json.loads(done.stdout)["facts"]


def test_a_rank_that_mpi_does_not_know_is_an_error(heddle):
    heddle.need("mpi")
    environment = {**os.environ, "SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "4"}
    with open(os.devnull) as nothing:
        result = heddle("stress", "rma-list/two-word", env=environment, stdin=nothing)
    assert result["verdict"] == "error"
    assert "srun --mpi=pmix" in result["message"]


def test_a_slow_launcher_is_not_charged_to_the_time(heddle):
    heddle.need("mpi")
    heddle.write("slow", 'sleep 1.5; exec mpirun --oversubscribe --bind-to none "$@"')
    result = heddle("stress", "counter/remote", "--set", "launcher=sh slow", "--time", "1.5s")
    assert result["verdict"] == "holds"
    assert result["seconds"] >= 3


def test_every_placement_is_tried_however_slowly_cuda_starts(heddle):
    environment = stalled(heddle, 700, 1, "posix_fallocate", "worker")
    flags = "--time", "0.5s", "--keep", 24
    assert heddle("stress", "gpu-mutex/spin", *ON_HOST, *flags, env=environment)["seconds"] >= 1.2
    kept = [heddle.trace({"trace": path}) for path in (heddle.folder / "heddle-out").iterdir()]
    assert {lines[0]["settings"]["placement"] for lines in kept} == {"warp", "block", "grid"}


def test_a_launcher_that_sends_its_input_to_every_rank_does_not_stall(heddle):
    """Like srun, this one blocks when a rank's pipe is full. It sends more, to get there soon."""
    heddle.need("mpi")
    os.mkfifo(heddle.folder / "input")
    heddle.write("rank", 'test "$OMPI_COMM_WORLD_RANK" = 0 || exec <input; exec "$@"')
    heddle.write(
        "relay",
        """while read -r line; do head -c 16384 /dev/zero >&3; echo; done 3<>input |
            mpirun --oversubscribe --bind-to none "$1" "$2" sh rank "${@:3}"
        """,
    )
    flags = "--set", "launcher=bash relay", "--set", "hang-ms=1000", "--actors", 2
    result = heddle("stress", "counter/remote", *flags, "--rounds", 2000, "--time", "1m")
    assert (result["verdict"], result["rounds"]) == ("holds", 2000)


@pytest.mark.parametrize("closed", [[0], [0, 2]])
@pytest.mark.parametrize("where", [("--backend", "threads"), ON_HOST], ids=["threads", "cuda"])
def test_a_backend_starts_with_standard_streams_closed(heddle, where, closed):
    def close():
        for stream in closed:
            os.close(stream)

    result = heddle("stress", "counter/atomic", *where, "--rounds", 5, preexec_fn=close)
    assert result["verdict"] == "holds"


def test_a_launchers_end_is_seen_where_children_were_ignored(heddle):
    heddle.need("mpi")
    result = heddle(
        *("stress", "counter/remote", "--set", "launcher=false"),
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )
    assert "exited with status 1" in result["message"]


def test_a_limit_on_the_size_of_files_costs_no_verdict(heddle):
    under = "prlimit", "--fsize=2048"
    assert heddle("explore", "rma-list/link-late", under=under)["verdict"] == "violated"
    litmus = (heddle.root / "examples/litmus/block-scope.litmus").read_text()
    words = heddle.write("t.litmus", litmus.replace("exists", "~exists")), "--out", "out"
    assert heddle("litmus", *words, under=["prlimit", "--fsize=512"])["verdict"] == "violated"
    result = heddle("stress", "counter/atomic", "--rounds", 1000, under=under)
    assert result["verdict"] in ("error", "inconclusive")
    assert "File too large" in result["message"]


@pytest.mark.parametrize("flag", ["--html", "--perfetto"])
def test_an_export_without_room_costs_no_violation(heddle, flag):
    under = "prlimit", "--fsize=100"
    trace = heddle("explore", "rma-list/link-late")["trace"]
    result = heddle("show", trace, flag, "export", under=under)
    assert result["verdict"] == "violated"
    assert "cannot write export: File too large" in result["notes"][-1]
    for wrong in "missing/export", "heddle-out":
        assert heddle("show", trace, flag, wrong)["verdict"] == "error"
    heddle.write("a.jsonl", '{"actor":0,"op":"read","call":1,"return":2,"result":null}\n')
    passing = heddle("show", "a.jsonl", "--spec", "register", flag, "export", under=under)
    assert passing["verdict"] == "error"


def test_what_the_workers_really_use_is_recorded(heddle):
    heddle.need("mpi")
    assert (facts_of(heddle)["pml"], facts_of(heddle)["osc"]) == ("ob1", "pt2pt")
    allocated = "--set", "window=allocate"
    assert facts_of(heddle, *allocated)["osc"] == "sm"
    facts = facts_of(heddle, *allocated, "--set", "launcher-args=--mca osc pt2pt")
    assert (facts["OMPI_MCA_osc"], facts["osc"]) == ("pt2pt", "pt2pt")


def test_a_sites_choice_is_left_alone(heddle):
    heddle.need("mpi")
    (heddle.folder / ".openmpi").mkdir()
    heddle.write(".openmpi/mca-params.conf", "osc = pt2pt\npml = ob1,cm\n")
    environment = {**os.environ, "HOME": str(heddle.folder)}
    facts = facts_of(heddle, "--set", "window=allocate", env=environment)
    assert facts["osc"] == "pt2pt"
    assert not {"OMPI_MCA_osc", "OMPI_MCA_pml"} & set(facts)


def test_nothing_is_chosen_for_several_hosts(heddle, testbed):
    assert "OMPI_MCA_pml" not in facts_of(heddle, under=testbed("three-hosts"))


@pytest.mark.parametrize("setting", ["traffic-class=256", "service-level=16"])
def test_a_class_of_service_must_fit_its_field(heddle, setting):
    result = heddle("stress", "rdma-read/seqlock", "--backend", "verbs", "--set", setting)
    assert result["verdict"] == "error"
    assert str(int(setting.split("=")[1]) - 1) in result["message"]
