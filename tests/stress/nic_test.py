"""The emulated NIC, which the machines test and which tests them, and the probe."""

import json
import os

import pytest

MACHINES = ["rdma-word", "rdma-line", "rdma-ordered"]
has_no_nic = pytest.mark.skipif(
    os.path.isdir("/dev/infiniband"), reason="this host has an RDMA device"
)


def expectations(heddle, *families):
    listed = map(json.loads, heddle.run("list", "--json").stdout.splitlines())
    return {
        one["protocol"]: one["expected"] for one in listed if one["protocol"].startswith(families)
    }


def stress_as_expected(heddle, protocol, machine, expected, *words):
    budget = ["--time", "5m"] if expected == "violated" else ["--rounds", 300]
    result = heddle("stress", protocol, "--machine", machine, "--shrink-time", 0, *budget, *words)
    assert (result["verdict"], result["as_expected"]) == (expected, True), result
    assert (result["backend"], result["machine"], result["emulated"]) == ("threads", machine, True)


@pytest.mark.parametrize("machine", MACHINES)
def test_the_nic_agrees_with_the_table(heddle, machine):
    for protocol, expected in expectations(heddle, "rdma-read/", "rdma-counter/").items():
        stress_as_expected(heddle, protocol, machine, expected[machine])


@pytest.mark.parametrize("machine", MACHINES)
def test_the_nic_keeps_each_rule_and_uses_each_freedom(heddle, machine):
    # Its pauses must outlast the waking of a thread, for one access to overtake another.
    words = ["--ops", 1, "--set", "card-pause-us=1000"]
    for protocol, expected in expectations(heddle, "nic-rule/").items():
        if protocol != "nic-rule/nic-misses-a-store":
            stress_as_expected(heddle, protocol, machine, expected[machine], *words)


def test_the_emulated_nic_never_misses_a_store_since_its_lock_drains_the_store_buffer(heddle):
    words = ["nic-rule/nic-misses-a-store", "--machine", "rdma-line", "--ops", 1]
    assert heddle("explore", *words)["kind"] == "property"
    assert heddle("stress", *words, "--rounds", 2000)["verdict"] == "holds"


def test_every_kind_of_access_gives_what_it_should(heddle):
    words = ["nic/every-access", "--machine", "rdma-word"]
    assert heddle("stress", *words, "--rounds", 5)["verdict"] == "holds"
    assert (
        heddle("explore", *words, "--strategy", "random", "--executions", 50)["verdict"] == "holds"
    )


def test_global_atomics_fix_the_mixed_counter(heddle):
    words = ["--backend", "threads", "--set", "atomics=global", "--rounds", 1000]
    assert heddle("stress", "rdma-counter/mixed", *words)["verdict"] == "holds"


def test_the_model_finds_what_the_nic_did(heddle):
    words = ["--machine", "rdma-line", "--actors", 2, "--ops", 1, "--time", "5m"]
    found = heddle("stress", "rdma-read/header-reread", *words)
    assert heddle("check", found["trace"])["message"] == found["message"]
    again = heddle("replay", found["trace"])
    assert (again["verdict"], again["machine"]) == ("violated", "rdma-line")
    rerun = heddle("replay", found["trace"], "--backend", "threads", "--rounds", 1)
    assert rerun["machine"] == "rdma-line"


def test_a_register_runs_on_mpi(heddle):
    heddle.need("mpi")
    result = heddle("stress", "rdma-read/checksum", "--backend", "mpi", "--rounds", 1000)
    assert (result["verdict"], result["emulated"]) == ("holds", True)


@pytest.mark.parametrize("index", range(3))
def test_the_probe_tells_the_nics_apart(heddle, index):
    atomics = "global" if index == 2 else "hca"
    words = ["probe", "--machine", MACHINES[index], "--set", f"atomics={atomics}", "--json"]
    for time in ("1s", "10s", "100s"):
        done = heddle.run(*words, "--time", time)
        survey = json.loads(done.stdout)
        # However short the survey, it accuses the NIC of nothing that the NIC does not do.
        assert set(survey["contradicted"]) <= set(MACHINES[index + 1 :])
        assert survey["torn_words"]["seen"] == 0
        if done.returncode == 0:
            break
        assert (done.returncode, survey["verdict"]) == (3, "inconclusive")
    assert done.returncode == 0
    assert survey["emulated"]
    assert survey["contradicted"] == MACHINES[index + 1 :]
    assert survey["torn_words"]["under_one_in"] >= 100
    assert (survey["torn_lines"]["seen"] > 0) == (index == 0)
    assert (survey["lost_adds"]["seen"] > 0) == (atomics == "hca")
    table = expectations(heddle, "rdma-read/", "rdma-counter/")
    assert list(survey["safe"]) == MACHINES[: index + 1]
    for machine, safe in survey["safe"].items():
        assert table.keys() & safe == {name for name in table if table[name][machine] == "holds"}


def test_the_probes_time_binds_its_first_pass_too(heddle):
    crowd = "--backend", "threads", "--actors", 32, "--set", "hang-ms=600000"
    done = heddle.run("probe", *crowd, "--time", "0.05s", "--json")
    survey = json.loads(done.stdout)
    assert survey["verdict"] == "inconclusive"
    assert "before every shape had been tried" in survey["message"]


@has_no_nic
def test_without_a_device_verbs_says_so_and_threads_stands_in(heddle):
    heddle.need("verbs")
    words = ["stress", "rdma-read/seqlock", "--rounds", 300]
    for asked in (["--backend", "verbs"], ["--set", "gid=1"]):
        result = heddle(*words, *asked)
        assert result["verdict"] == "unavailable"
        assert result["message"].endswith("has no RDMA device")
    assert heddle(*words)["backend"] == "threads"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--backend", "mpi", "--machine", "rdma-line"], "mpi cannot emulate"),
        (["--machine", "rma"], "cannot emulate machine rma"),
        (["--machine", "rdma-lin"], "did you mean 'rdma-line'"),
        (["--backend", "threads", "--set", "card-pause-us=0"], "card-pause-us must be from"),
        (["--backend", "verbs", "--set", "gid=-1"], "gid must be from"),
        (["--backend", "verbs", "--set", "port=first"], "port must be an integer"),
    ],
)
def test_a_mistake_is_named(heddle, words, message):
    result = heddle("stress", "rdma-read/seqlock", *words)
    assert result["verdict"] == "error"
    assert message in result["message"]


@has_no_nic
def test_a_launcher_that_outlives_its_workers_is_not_waited_for(heddle):
    heddle.need("verbs")
    heddle.write("linger", 'mpirun --oversubscribe "$@"; sleep 3000\n')
    words = ["--set", "launcher=sh linger", "--set", "start-ms=3000000"]
    assert heddle("stress", "rdma-read/seqlock", *words)["message"].endswith("has no RDMA device")
