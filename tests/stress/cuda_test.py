"""The cuda backend without a GPU: its kernels' machine code, and their logic on the host."""

import itertools
import os
import re
import shutil
import subprocess

import pytest

ON_HOST = "--backend", "cuda", "--set", "device=host"
VARIANTS = "spin", "unfenced", "in_loop", "block_scope", "plain_unlock", "ticket", "mcs"


@pytest.fixture
def steps(heddle):
    """Runs every-step on the host, with these operations for each actor."""
    heddle.program = heddle.program.with_name("heddle-gpu-fixtures")

    def run(actors, *words, **phases):
        scenario = heddle.write("scenario.json", {"actors": actors, **phases})
        flags = "--scenario", scenario, "--shrink-time", "1ms"
        return heddle("stress", "every-step", *ON_HOST, *flags, *words)

    return run


@pytest.fixture
def image(heddle):
    folder = heddle.program.parent.parent / "protocols/heddle_protocols.kernels"
    if not folder.exists() or not shutil.which("cuobjdump"):
        pytest.skip("needs nvcc and cuobjdump")

    def dump(variant, mode, *flags):
        """Of a variant's PTX or machine code, only its own kernel's."""
        families = {"all_blocks": "gpu-barrier", "message_passing": "gpu-litmus"}
        (fatbin,) = folder.glob(f"{families.get(variant, 'gpu-mutex')}-*.{mode}.fatbin")
        text = subprocess.check_output(["cuobjdump", *flags, fatbin], text=True)
        head, *kernels = re.split(r"(?=\.entry |Function : )", text)
        own = rf"(\.entry|Function :) heddle_kernel_{variant}_\d"
        return head + "".join(kernel for kernel in kernels if re.match(own, kernel))

    return dump


def instructions(sass):
    return [(int(at, 16), text) for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/ +(.*?) *;", sass)]


def test_each_kernel_is_built_for_two_gpus_and_yields_unless_in_lock_step(heddle, image):
    binary = heddle.program.read_bytes()
    for variant in VARIANTS:
        for mode, target in ("independent", "sm_75"), ("lockstep", "sm_60"):
            ptx = image(variant, mode, "-ptx")
            assert f".target {target}" in ptx
            # The host's compilation of the file asks for the kernel by this name.
            (name,) = re.findall(r"\.entry (heddle_kernel_\w+)", ptx)
            assert f"\0{name}\0".encode() in binary
            assert re.findall(r"sm_\d+", image(variant, mode, "-lelf")) == ["sm_75", "sm_90"]
            for gpu in ("sm_75", "sm_90") if variant == "spin" else ("sm_90",):
                code = image(variant, mode, "-sass", "-arch", gpu)
                assert ("YIELD" in code) == (mode == "independent"), (variant, mode, gpu)


def test_the_optimiser_leaves_the_unlock_where_the_protocol_put_it(image):
    for variant, is_inside in ("spin", False), ("in_loop", True):
        for gpu in "sm_75", "sm_90":
            code = instructions(image(variant, "lockstep", "-sass", "-arch", gpu))
            (swap,) = [at for at, text in code if "CAS.STRONG" in text]
            (unlock,) = [at for at, text in code if "EXCH" in text]
            jumps = [(at, re.search(r"BRA 0x(\w+)", text)) for at, text in code]
            loops = [range(int(to[1], 16), at) for at, to in jumps if to]
            spin = min((loop for loop in loops if swap in loop), key=len)
            assert (unlock in spin) == is_inside, (variant, gpu)


def test_recording_adds_no_fence_and_a_return_timestamp_waits_for_the_result(image):
    fence = r"\b(fence|membar)\."
    assert re.search(fence, image("spin", "independent", "-ptx"))
    assert not re.search(fence, image("unfenced", "independent", "-ptx"))
    assert re.search(r"atom\.cas\.relaxed\.cta", image("block_scope", "independent", "-ptx"))
    for mode in "independent", "lockstep":
        code = instructions(image("unfenced", mode, "-sass", "-arch", "sm_90"))
        (trap,) = [at for at, text in code if "BPT.TRAP" in text]
        after = [text for at, text in code if at >= next(a for a, t in code if "EXCH" in t)]
        timestamp = next(n for n, text in enumerate(after) if "GLOBALTIMER" in text)
        assert any(text.endswith(f"BRA {trap:#x}") for text in after[:timestamp])
        assert not any("MEMBAR" in text for text in after[:timestamp])


@pytest.mark.parametrize("gpu", ["sm_75", "sm_90"])
def test_the_traffic_keeps_its_loads_and_two_loads_of_a_protocol_can_reorder(image, gpu):
    sass = image("message_passing", "independent", "-sass", "-arch", gpu)
    code = [text for _, text in instructions(sass)]
    loads = [n for n, text in enumerate(code) if re.search(r"\bLD[GL]?\.", text)]
    # The traffic's pattern is known only at run time, so each of its loads has a predicate.
    assert sum(code[n].startswith("@") and "STRONG" in code[n] for n in loads) >= 2 * 15

    def needs(text, load):
        return re.search(r"\b" + re.search(r"\bR\d+", code[load])[0] + r"\b", text)

    def are_the_protocols(flag, data):
        """Bounds are checked between them, and then the two are compared."""
        return any("LDC" in text for text in code[flag:data]) and any(
            "ISETP" in text and needs(text, flag) and needs(text, data) for text in code[data:][:8]
        )

    # So no other load lies between them.
    ((flag, data),) = [pair for pair in itertools.pairwise(loads) if are_the_protocols(*pair)]
    assert not any(needs(text, flag) or "MEMBAR" in text for text in code[flag + 1 : data])


def test_without_a_gpu_the_backend_is_unavailable(heddle):
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    result = heddle("stress", "gpu-mutex/spin", env=hidden)
    assert result["verdict"] == "unavailable"
    assert re.search("cannot find a GPU|built without cuda", result["message"])
    assert heddle.run("doctor", "--backend", "cuda", env=hidden).returncode == 4
    for bad in ["device=first"], ["device=-1"], ["device=host", "--set", "scheduling=lockstep"]:
        assert heddle("stress", "gpu-mutex/spin", "--set", *bad)["verdict"] == "error"


def test_the_locks_hold_in_each_placement_and_say_that_it_was_no_gpu(heddle):
    for variant in "spin", "in-loop", "ticket", "mcs":
        flags = "--rounds", 1200, "--keep", 24, "--out", variant, "--set", "patience-ms=2000"
        result = heddle("stress", f"gpu-mutex/{variant}", *ON_HOST, *flags)
        assert (result["verdict"], result["rounds"], result["emulated"]) == ("holds", 1200, True)
    kept = [heddle.trace({"trace": path}) for path in (heddle.folder / "mcs").iterdir()]
    assert {lines[0]["settings"]["placement"] for lines in kept} == {"warp", "block", "grid"}
    flags = "--actors", 200, "--ops", 3, "--rounds", 3, "--set", "patience-ms=2000"
    assert heddle("stress", "gpu-mutex/in-loop", *ON_HOST, *flags)["operations"] == 1800


def test_a_lost_update_is_caught(heddle):
    result = heddle("stress", "counter/torn", *ON_HOST, "--time", "300s", "--shrink-time", "1s")
    assert result["kind"] == "not-linearizable"
    assert heddle("check", result["trace"])["kind"] == "not-linearizable"


def test_every_kind_of_step_and_result_comes_back(heddle, steps):
    script = [{"op": "compute"}, {"op": "compute"}, {"op": "gather"}]
    phases = {"before": [{"op": "open"}], "after": [{"op": "close"}]}
    assert steps([script] * 3, "--rounds", 6, "--keep", "all", **phases)["verdict"] == "holds"
    paths = list((heddle.folder / "heddle-out").iterdir())
    assert len(paths) == 6
    for path in paths:
        lines = heddle.trace({"trace": path})
        results = {n: [] for n in range(3)}
        for line in sorted((line for line in lines if "op" in line), key=lambda line: line["seq"]):
            results[line["actor"]].append(line.get("result", "none"))
        during = [1, None, [10, 11, 12]]
        assert results == {0: ["none", *during, 7], 1: during, 2: during}
        marks = sorted((line["mark"], line["value"]) for line in lines if "mark" in line)
        assert marks == [("computed", 1)] * 3 + [("computed", 2)] * 3


@pytest.mark.parametrize(
    ("how", "outcome", "words"),
    [
        (0, "property", "failed the check 'it behaves' (every_step.cpp:"),
        (1, "invalid-access", "null pointer"),
        (2, "invalid-access", "outside what is allocated"),
        (3, "invalid-access", "not aligned"),
        (4, "inconclusive", "16-byte atomic"),
        (5, "no-progress", "gave up waiting after 100 ms"),
        (6, "no-progress", "The kernel had not ended"),
        (7, "inconclusive", "--set notes"),
    ],
)
def test_a_lane_that_misbehaves_is_a_finding(steps, how, outcome, words):
    limits = "--set", "patience-ms=1", "--set", f"hang-ms={200 if how == 6 else 60000}"
    result = steps([[{"op": "misbehave", "arg": how}], [{"op": "compute"}]], "--rounds", 3, *limits)
    assert result.get("kind", result["verdict"]) == outcome
    assert words in result["message"]


def test_a_long_launch_that_misses_its_deadline_may_only_have_been_slow(steps):
    script = [{"op": "compute"}] * 100 + [{"op": "misbehave", "arg": 6}]
    result = steps([script], "--rounds", 1, "--set", "hang-ms=100")
    assert result["verdict"] == "inconclusive" and "--set hang-ms" in result["message"]


def test_gpu_check_packs_itself_and_writes_its_table(heddle):
    def run(script, *words, **more):
        environment = {**os.environ, "HEDDLE_BIN": str(heddle.program.parent), **more}
        return subprocess.run(
            [script, *words], cwd=heddle.folder, env=environment, text=True, capture_output=True
        )

    assert run(heddle.root / "scripts/gpu-check", "--pack", "pack").returncode == 0
    pack = heddle.folder / "pack"
    assert sum(path.stat().st_size for path in pack.rglob("*")) < 40 << 20
    assert list(pack.glob("lib/libfmt*"))
    assert run(pack / "gpu-check", CUDA_VISIBLE_DEVICES="", HEDDLE_BIN="").returncode == 4
    flags = "--time", "1s", "--contenders", "40", "--set", "device=host"
    done = run(pack / "gpu-check", *flags, HEDDLE_BIN="")
    table = (heddle.folder / "gpu-results/table.md").read_text()
    assert table == done.stdout and "the host's threads" in table
    # On a busy host, a second may be too short for some row to get through its rounds.
    assert re.search(r"\| independent \| \d+ \| holds \| holds \| \d+ \| \d+ \|", table)
    assert re.search(r"/mcs \| independent \| 3 \| holds \| (holds|inconclusive) \|", table)
    assert "| gpu-mutex/unfenced | independent | 3 | data-race |" in table
    assert "| gpu-litmus/message-passing | independent | 2 | property |" in table
    assert re.search(r"/look-back \| independent \| 8 \| holds \| (holds|inconclusive) \|", table)


def test_a_wait_in_a_round_that_the_device_cannot_hold_is_not_blamed(steps):
    words = "--rounds", 1, "--set", "placement=grid", "--set", "patience-ms=1"
    waiter = [{"op": "misbehave", "arg": 5}]
    assert steps([waiter] + 31 * [[{"op": "compute"}]], *words)["kind"] == "no-progress"
    oversized = steps([waiter] + 32 * [[{"op": "compute"}]], *words)
    assert oversized["verdict"] == "error" and "33 blocks" in oversized["message"]
    assert steps(33 * [[{"op": "compute"}]], *words)["verdict"] == "holds"
