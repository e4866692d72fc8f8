"""What `check` says of each kind of violation, and of operations that fit no spec."""

import json

import pytest


def in_turn(*calls, key=None):
    """Each call is (op, arg, result), and ends before the next begins."""
    return [
        {"actor": n % 2, "op": op, "call": 2 * n, "return": 2 * n + 1, "key": key}
        | ({} if arg is None else {"arg": arg})
        | ({"result": result[0]} if result else {})
        for n, (op, arg, *result) in enumerate(calls)
    ]


def check(heddle, spec, lines, *flags):
    return heddle("check", heddle.write("a.json", lines), "--spec", spec, *flags)


SENTENCES = [
    (
        "queue",
        [("enqueue", 3), ("enqueue", 7), ("dequeue", None, 7)],
        "dequeue() on actor 0 returned 7, but 3 was enqueued earlier and is still there; "
        "nobody dequeued 3.",
    ),
    (
        "queue",
        [("enqueue", 3), ("dequeue", None, None), ("dequeue", None, 3)],
        "dequeue() on actor 1 returned null, but 3 was in the queue all the while.",
    ),
    (
        "stack",
        [("push", 3), ("push", 7), ("pop", None, 3), ("pop", None, 7)],
        "pop() on actor 0 returned 3, but 7 was pushed later and is still there.",
    ),
    (
        "stack",
        [("push", 3), ("pop", None, 3), ("pop", None, 3)],
        "pop() on actor 0 returned 3, and so did pop() on actor 1, but it was pushed once.",
    ),
    ("register", [("read", None, 4)], "read() on actor 0 returned 4, but nobody wrote it."),
    (
        "register",
        [("write", 1), ("cas", [1, 2], True), ("read", None, 1)],
        "read() on actor 0 returned 1, but could only have returned 2, "
        "given cas(1, 2) -> true on actor 1.",
    ),
    (
        "counter",
        [("add", 1, 0), ("add", 1, 2)],
        "add(1) on actor 1 returned 2, but no add took the counter there from 1.",
    ),
    (
        "mutex",
        [("lock", None), ("lock", None)],
        "actor 1 got the mutex while actor 0 held it: no unlock by the holder came between.",
    ),
    (
        "rwlock",
        [("lock_shared", None), ("lock", None)],
        "lock() on actor 1 returned while actor 0 held the lock from lock_shared(): "
        "no unlock by the holder came between.",
    ),
    (
        "set",
        [("add", 5, True), ("contains", 5, False)],
        "contains(5) on actor 1 returned false, but could only have returned true, "
        "given add(5) -> true on actor 0.",
    ),
    (
        "map",
        [("insert", 1, True), ("insert", 2, False), ("find", None, 2)],
        "find[9]() on actor 0 returned 2, but could only have returned 1, "
        "given insert[9](2) -> false on actor 1.",
    ),
]


@pytest.mark.parametrize(("spec", "calls", "sentence"), SENTENCES)
def test_a_violation_is_told_in_the_terms_of_its_spec(heddle, spec, calls, sentence):
    lines = in_turn(*calls, key=9 if spec == "map" else None)
    assert check(heddle, spec, lines)["message"] == sentence


def test_a_long_past_of_repeated_values_is_stated_as_an_absence(heddle):
    calls = [("write", 1 + n % 2) for n in range(100)]
    result = check(heddle, "register", in_turn(*calls, ("read", None, 1)))
    assert result["witness"] == [100, 101]
    assert result["message"].endswith(
        "write(2) on actor 1; no other operation ran at a time to excuse it."
    )


def test_a_pending_write_is_spent_once_however_long_the_search(heddle):
    calls = [call for n in range(40) for call in [("write", 0), ("read", None, 1 + n % 4)]]
    pending = [{"actor": 2 + n, "op": "write", "arg": 1 + n % 4, "call": 0} for n in range(40)]
    assert check(heddle, "register", in_turn(*calls) + pending)["verdict"] == "holds"
    assert check(heddle, "register", in_turn(*calls) + pending[1:])["verdict"] == "violated"


def test_a_bounded_queue_refuses_only_when_full(heddle):
    lines = in_turn(("enqueue", 1, True), ("enqueue", 2, False))
    assert check(heddle, "queue", lines, "--set", "capacity=1")["verdict"] == "holds"
    assert check(heddle, "queue", lines, "--set", "capacity=2")["verdict"] == "violated"
    assert "--set capacity=N" in check(heddle, "queue", lines)["message"]


TURNS = [("acquire", None), ("release", None)] * 300
PAIRS = [call for n in range(300) for call in [("enqueue", n, True), ("dequeue", None, n)]]


@pytest.mark.parametrize(
    ("calls", "sentence", "witness"),
    [
        (
            [*TURNS, ("acquire", None), ("acquire", None)],
            "acquire() on actor 1 succeeded, but the mutex was held: by its return at least "
            "302 acquires had taken effect, and at most 300 releases.",
            [601, 602],
        ),
        (
            [*TURNS, ("release", None)],
            "release() on actor 0 succeeded, but the mutex was free: by its return at least "
            "301 releases had taken effect, and at most 300 acquires.",
            [600, 601],
        ),
        (
            [*PAIRS, *[("enqueue", -n, True) for n in (1, 2, 3)]],
            "enqueue(-3) on actor 0 succeeded, but the queue was full: by its return at least "
            "303 enqueues had taken effect, and at most 300 dequeues.",
            [601, 602, 603],
        ),
        (
            [*PAIRS, ("enqueue", -1, True), ("enqueue", -2, False)],
            "enqueue(-2) on actor 1 returned false, but the queue was not full: by the count of "
            "enqueues and dequeues, it held at most 1 value all the while.",
            [602],
        ),
    ],
)
def test_a_long_history_is_explained_by_its_totals(heddle, calls, sentence, witness):
    spec, *flags = ["mutex"] if calls[0] in TURNS else ["queue", "--set", "capacity=2"]
    result = check(heddle, spec, in_turn(*calls), *flags)
    assert (result["message"], result["witness"]) == (sentence, witness)


@pytest.mark.parametrize(
    ("spec", "call", "cause"),
    [
        ("map", ("find", None, 1), 'needs a "key"'),
        ("stack", ("push", 1, False), "no capacity"),
        ("multi-register", ("txn", [["inc", "x", 1]], []), "each step"),
        ("multi-register", ("txn", [["read", "x", None]], []), "must repeat its steps"),
    ],
)
def test_an_operation_that_cannot_be_judged_is_an_error(heddle, spec, call, cause):
    result = check(heddle, spec, in_turn(call))
    assert result["verdict"] == "error"
    assert cause in result["message"]


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_hard_key_hides_no_easy_violation(heddle, jobs):
    # No choice among the even amounts gives an odd total.
    adds = [{"actor": 2 + n, "op": "add", "arg": (-2) ** (n + 1), "call": 0} for n in range(40)]
    hard = adds + in_turn(("read", None, 1))
    easy = in_turn(("add", -1, 0), ("read", None, 0), key="easy")
    name = heddle.write("a.jsonl", "".join(json.dumps(line) + "\n" for line in hard + easy))
    result = heddle("check", name, "--spec", "counter", "--jobs", jobs)
    assert result["verdict"] == "violated"
    assert min(result["witness"]) > len(hard)
