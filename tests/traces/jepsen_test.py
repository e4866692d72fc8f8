"""Histories as the users of Jepsen, Maelstrom and Elle have them, and tables."""

import csv
import json
import pathlib

import pytest

SAMPLES = pathlib.Path(__file__).parent.parent / "samples/jepsen"
CASES = list(csv.DictReader((SAMPLES / "expected.tsv").open(), delimiter="\t"))


def events(*calls):
    """Each call is (function, the value of its :invoke, that of its end, and perhaps its type)."""
    lines = []
    for n, (function, asked, answered, *end) in enumerate(calls):
        lines.append((n, "invoke", function, asked))
        lines.append((n, end[0] if end else "ok", function, answered))
    return lines


def edn(*calls):
    form = "{{:process {}, :type :{}, :f :{}, :value {}}}\n"
    return "".join(form.format(*event) for event in events(*calls))


def log(*calls, prefix="INFO [worker] jepsen.util - "):
    return "".join(prefix + "{}\t:{}\t:{}\t{}\n".format(*event) for event in events(*calls))


def echo(function, value, *end):
    return (function, value, value, *end)


def read(value):
    return ("read", "nil", value)


def check(heddle, text, spec="register", *flags):
    return heddle("check", heddle.write("history", text), "--spec", spec, *flags)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_each_sample_gets_its_verdict(heddle, case):
    result = heddle("check", SAMPLES / case["file"], *case["arguments"].split())
    assert result["verdict"] == case["verdict"]
    assert len(result.get("witness", [])) <= 4


QUEUED = [echo("enqueue", n) for n in (1, 2, 3)]
TWINS = {
    "a value from the ok": ("register", [("write", "nil", 4)], read(4), read("nil")),
    "tuples": (
        "register",
        [echo("write", "[0 3]"), echo("write", "[1 4]")],
        ("read", "[0 nil]", "[0 3]"),
        ("read", "[0 nil]", "[0 4]"),
    ),
    "tuples without a read": (
        "register",
        [echo("write", "[8 1]"), echo("write", "[9 3]")],
        echo("cas", "[8 [1 2]]"),
        echo("cas", "[8 [3 2]]"),
    ),
    "a counter": ("counter", [echo("add", 2), echo("add", 3, "info")], read(5), read(3)),
    "a counter's gap": ("counter", [echo("add", 2), echo("add", 3, "info")], read(2), read(4)),
    "a lost element": ("set", [echo("add", 1), echo("add", 2)], read("#{2 1}"), read("#{2}")),
    "an invented element": ("set", [echo("add", 1, "info")], read("#{}"), read("#{2}")),
    "an element twice": ("set", [echo("add", 1)], read("[1]"), read("[1 1]")),
    "a drain's order": ("queue", QUEUED, ("drain", "nil", "[1 2 3]"), ("drain", "nil", "[1 3 2]")),
    "a short drain": ("queue", QUEUED, ("drain", "nil", "#{3 2 1}"), ("drain", "nil", "[1 2]")),
    "a drain that timed out": (
        "queue",
        [*QUEUED, echo("drain", "nil", "info")],
        ("drain", "nil", "[3]"),
        ("drain", "nil", "[3 2]"),
    ),
    "spaces in a value": (
        "register",
        [echo("write", '"a b"'), echo("write", '"a c"')],
        read('"a c"'),
        read('"a b"'),
    ),
}


@pytest.mark.parametrize("form", [edn, log])
@pytest.mark.parametrize("name", TWINS)
def test_a_right_ending_holds_and_its_wrong_twin_does_not(heddle, name, form):
    spec, start, right, wrong = TWINS[name]
    assert check(heddle, form(*start, right), spec)["verdict"] == "holds"
    assert check(heddle, form(*start, wrong), spec)["verdict"] == "violated"


@pytest.mark.parametrize("null", ["null", "nil"])
def test_a_read_of_nil_is_unset_only_where_keys_start_so(heddle, null):
    skew = edn(echo("txn", "[[:r 1 nil] [:w 2 5]]"), echo("txn", "[[:r 2 nil] [:w 1 6]]"))
    lenient = check(heddle, skew, "multi-register")
    strict = check(heddle, skew, "multi-register", "--set", f"init={null}")
    assert (lenient["verdict"], strict["verdict"]) == ("holds", "violated")
    assert "match any value" in lenient["notes"][0]
    assert "unset" in strict["notes"][0]


def test_pairs_that_could_be_tuples_need_a_flag_if_it_matters(heddle):
    writes = [echo("write", "[0 3]"), echo("write", "[1 4]")]
    assert check(heddle, edn(*writes, read("[1 4]")))["verdict"] == "holds"
    doubtful = edn(*writes, read("[0 3]"))
    assert "--independent" in check(heddle, doubtful)["message"]
    for flag, verdict in [("on", "holds"), ("off", "violated")]:
        assert check(heddle, doubtful, "register", "--independent", flag)["verdict"] == verdict


STALE = [echo("write", 12), echo("write", 13), read(12)]
AS_JSON = [
    {"process": n, "type": kind, "f": function, "value": None if value == "nil" else value}
    for n, kind, function, value in events(*STALE)
]
TABLE = "actor,op,arg,result,call,return\n0,write,12,,1,2\n1,write,13,,3,4\n2,read,,12,5,6\n"
SAVED = {
    "a time in brackets": log(*STALE, prefix="[ 2024-05-06 10:00:01 ] INFO jepsen.util - "),
    "only a time": log(*STALE, prefix="[ 10:00:01 ] "),
    "bare words": log(*STALE).replace("\t1", "\tsay 1"),
    "after a prompt": "(venv) $ lein run test\n" + log(*STALE),
    "after a comment": "# run 3\n" + log(*STALE),
    "after chatter in JSON": '{"level":"info"}\n' + log(*STALE),
    "a history.txt with a title": "Run 3\n" + log(*STALE, prefix=""),
    "a log line in a string": edn(*STALE).replace("}", ' :error "jepsen.util - 1 :invoke :read"}'),
    "a log line in a comment": "; jepsen.util - 1 :invoke :read nil\n" + edn(*STALE),
    "a regex": edn(*STALE).replace("}", r', :error #"\d+\""}'),
    "a JSON array": json.dumps(AS_JSON, indent=1),
    "JSON lines": "".join(json.dumps(event) + "\n" for event in AS_JSON),
    "a table": TABLE,
    "a spreadsheet's table": "\ufeffMy run;;\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n"),
    "decimals of three places": TABLE.replace("5,6", "5.125,6.125"),
    "decimals beside semicolons": TABLE.replace("5,6", "5.125,6.5").replace(",", ";"),
    "blanks in quotes": TABLE.replace(",12", '," a"').replace(",13", ',"a "'),
    "padded cells in quotes": "".join(
        '" ' + line.replace(",", ' "," ') + ' "\n' for line in TABLE.replace(",,", ",null,").split()
    ),
    "quoted cells": TABLE.replace(",12", ',"[1,""a\\n""]"'),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_stale_read_is_found_however_it_is_saved(heddle, name):
    result = check(heddle, SAVED[name])
    assert (result["verdict"], result["operations"]) == ("violated", 3)
    assert "had replaced it" in result["message"]


@pytest.mark.parametrize("null", ["", "null", "NULL", "None", "nil"])
def test_a_table_may_spell_null_as_its_exporter_does(heddle, null):
    header = TABLE.split()[0]
    empty = f"{header}\n0,dequeue,{null},{null},3,4\n"
    assert check(heddle, empty, "queue")["verdict"] == "holds"
    assert "returned null" in check(heddle, empty + "0,enqueue,7,,1,2\n", "queue")["message"]


REFUSED = {
    "may be cut short": log(echo("write", 12), read(12))[:-2],
    "list-append": edn(echo("txn", "[[:append 1 2]]")),
    "etcd": json.dumps([{"ClientId": 1, "Input": {}, "Call": 1, "Output": {}, "Return": 2}]),
    "line 4: the point in 1.500": TABLE.replace("5,6", "1.500,1.600").replace(",", ";"),
    "line 4: it has 5 cells": TABLE[:-3],
    "line 5: a quoted cell does not end": TABLE + '3,write,"a',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_named(heddle, cause):
    result = check(heddle, REFUSED[cause])
    assert result["verdict"] == "error"
    assert cause in result["message"]


def test_each_run_of_a_store_is_checked_once(heddle):
    for run, calls in [("1", STALE[:2]), ("2", STALE)]:
        folder = heddle.folder / "store/demo" / run
        (folder / "independent/0").mkdir(parents=True)
        (folder / "results.edn").write_text("{:valid? true}")
        (folder / "jepsen.log").write_text(log(*calls))
        for name in ("history.edn", "independent/0/history.edn"):
            (folder / name).write_text(edn(*calls))
    (heddle.folder / "store/current").symlink_to("demo/2")
    results = heddle.results("check", "store", "--spec", "register")
    assert [(result["file"], result["verdict"]) for result in results] == [
        ("store/demo/1/history.edn", "holds"),
        ("store/demo/2/history.edn", "violated"),
    ]


def two_locks(return_name):
    return [{"actor": n, "op": "lock", "call": 2 * n, return_name: 2 * n + 1} for n in range(2)]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (edn(echo("acquire", "nil", "info")), "inconclusive"),
        (edn(echo("acquire", "nil", "fail")), "inconclusive"),
        ("{:process :nemesis, :type :info, :f :start}", "inconclusive"),
        (two_locks("response"), "error"),
        (two_locks("t1"), "inconclusive"),
        (two_locks("return"), "violated"),
    ],
)
def test_nothing_checked_is_no_pass(heddle, text, verdict):
    assert check(heddle, text, "mutex")["verdict"] == verdict


@pytest.mark.parametrize("spec", ["set", "counter"])
def test_adds_that_were_never_read_are_no_pass(heddle, spec):
    unread = edn(echo("add", 1), echo("read", "nil", "info"))
    assert check(heddle, unread, spec)["verdict"] == "inconclusive"


def test_a_trace_that_has_lost_its_spec_does_not_hold(heddle):
    lines = heddle.trace(heddle("explore", "rdma-counter/mixed"))
    whole = "".join(json.dumps(line) + "\n" for line in lines)
    assert heddle("check", heddle.write("whole", whole))["kind"] == "not-linearizable"
    result = heddle("check", heddle.write("damaged", whole.replace('"spec"', '"spce"', 1)))
    assert result["verdict"] == "inconclusive"
    assert "--spec counter" in result["message"]
