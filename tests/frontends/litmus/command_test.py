"""What `heddle litmus` answers, and what it refuses."""

import pytest


@pytest.fixture
def sample(heddle):
    return (heddle.root / "examples/litmus/block-scope.litmus").read_text()


def answer(heddle, text, *words):
    return heddle("litmus", heddle.write("test.litmus", text), *words)


def alone(*instructions, condition):
    rows = "".join(f"{one};\n" for one in instructions)
    return f"PTX alone\n{{ x=6; 0:r1=-2; }}\nP0@cta 0,gpu 0;\n{rows}{condition}"


def test_scopes_and_placements_decide_the_outcome(heddle, sample):
    wide = sample.replace(".cta", ".gpu")
    cases = [
        (sample, "allowed"),
        (sample.replace("cta 1", "cta 0"), "forbidden"),
        (wide, "forbidden"),
        (wide.replace("cta 1,gpu 0", "cta 0,gpu 1"), "allowed"),
    ]
    for text, outcome in cases:
        result = answer(heddle, text)
        assert (result["verdict"], result["outcome"]) == ("holds", outcome)
        assert ("race" in result) == (outcome == "allowed")


def test_an_outcome_comes_with_its_trace_and_breaks_a_claim(heddle, sample):
    result = answer(heddle, sample.replace("exists", "~exists"), "--out", "out")
    assert (result["verdict"], result["outcome"]) == ("violated", "allowed")
    assert [1, 0] in [line.get("result") for line in heddle.trace(result)]
    text = heddle.run("litmus", "test.litmus").stdout
    assert "read data -> 0" in text and "test.litmus:10" in text and "replay" not in text
    assert answer(heddle, sample.replace("exists", "forall"))["verdict"] == "violated"


def test_a_trace_replays_until_its_test_changes(heddle, sample):
    spin = alone("L0:", "ld.relaxed.gpu r0, x", "bne r0, 0, L0", condition="exists (x = 0)")
    for text, words in (
        (spin, ("--set", "fairness=weak_fair")),
        (sample.replace("exists", "~exists"), ()),
        (sample, ()),
    ):
        found = answer(heddle, text, "--out", "out", *words)
        again = heddle("replay", found["trace"])
        assert (again["verdict"], again["message"]) == (found["verdict"], found["message"])
    heddle.write("test.litmus", sample.replace(".cta", ".gpu"))
    assert "has changed" in heddle("replay", found["trace"])["message"]


def test_each_instruction_does_its_arithmetic(heddle):
    left = {"add": 4, "sub": 8, "and": 6, "or": -2, "xor": -8, "min": -2, "max": 6, "exch": -2}
    cases = {f"atom.relaxed.gpu.{op} r0, x, r1": f"x = {x} /\\ 0:r0 = 6" for op, x in left.items()}
    cases |= {
        "atom.acq_rel.sys.cas r0, x, 6, 0x10": "x = 16",
        "atom.acq_rel.sys.cas r0, x, 5, 7": "x = 6",
        "red.release.cta.sub x, 1": "x = 5",
        "sub r0, 5, r1": "~(0:r0 != 7) \\/ x = 0",
        "L: add r1, r1, 1; bne r1, 20, L": "P0:r1 = 20",
    }
    for code, condition in cases.items():
        for claim, outcome in ("forall", "forbidden"), ("exists", "allowed"):
            result = answer(heddle, alone(code, condition=f"{claim} {condition}"))
            assert result["outcome"] == outcome, code


def test_a_file_may_be_saved_in_other_ways(heddle, sample):
    for text in "\ufeff" + sample.replace("\n", "\r\n\r\n"), sample.upper(), sample.expandtabs():
        assert answer(heddle, text)["outcome"] == "allowed"


def test_what_is_wrong_or_not_modelled_is_named(heddle, sample):
    cases = [
        ("ld.weak r1, data", "bar.cta.sync 0", "line 10: the instruction 'bar.cta.sync' is not"),
        ("st.release", "st.acquire", "line 8: the instruction 'st.acquire.cta' is not"),
        ("flag=0;", "flag @ generic aliases data;", "line 4: aliases"),
        ("r1, data", "r1, r0", "addresses are not modelled"),
        ("0, WAIT", "0, WIAT", "line 9: P1 has no label 'WIAT'"),
        ("P1:r1 == 0", "dat == 0", "did you mean 'data'"),
        ("P1:r1 == 0", "P2:r1 == 0", "no thread 'P2'"),
        ("data, 1", "data, 1.5", "not '1.5'"),
        ("exists", "exists " + "(" * 10_000, "nested too deeply"),
        (sample, sample[: sample.index("exists")], "the file ends"),
        (sample, "", "'PTX'"),
        (sample, '{"name":"a","threads":[[{"op":"wait"}]]}', "line 1: no instruction named 'wait'"),
    ]
    for old, new, cause in cases:
        result = answer(heddle, sample.replace(old, new))
        assert result["verdict"] == "error" and cause in result["message"], result


@pytest.mark.parametrize("flag", ["--set=speed=1", "--set=fairness=some", "--out=/dev/null/out"])
def test_a_bad_flag_is_one_error_that_blames_no_file(heddle, sample, flag):
    result = answer(heddle, sample, heddle.write("other.litmus", sample), flag)
    assert result["verdict"] == "error"
    assert ".litmus" not in result["message"]


def test_a_search_that_does_not_end_has_no_outcome(heddle):
    result = answer(heddle, alone("L: add r1, r1, 1", "goto L", condition="exists x = 0"))
    assert result["verdict"] == "inconclusive" and "outcome" not in result


def test_fairness_asks_whether_it_must_end(heddle, sample):
    verdicts = {"weak_fair": "holds", "weak_hsa": "holds", "strong_obe": "violated"}
    for fairness, verdict in verdicts.items():
        assert answer(heddle, sample, "--set", f"fairness={fairness}")["verdict"] == verdict


STARVING = """PTX starving
{}
P0@cta %d,gpu 0 | P1@cta %d,gpu 0;
st.relaxed.gpu %s, 1 | L: ld.relaxed.gpu r0, x;
| beq r0, 0, L;
%s"""


def test_a_condition_that_no_execution_reaches_does_not_hold(heddle):
    assert (
        answer(heddle, STARVING % (0, 1, "y", "forall (P1:r0 == 7)"))["verdict"] == "inconclusive"
    )


def test_a_saved_violation_is_one_offline_too(heddle):
    result = answer(heddle, STARVING % (0, 1, "x", "~exists (P1:r0 == 1)"), "--out", "out")
    assert heddle("check", result["trace"])["message"] == result["message"]


def test_blocks_keep_the_order_of_their_numbers(heddle):
    for blocks, verdict in (((0, 1), "holds"), ((1, 0), "violated")):
        text = STARVING % (*blocks, "x", "exists (x == 1)")
        assert answer(heddle, text, "--set", "fairness=weak_hsa")["verdict"] == verdict
