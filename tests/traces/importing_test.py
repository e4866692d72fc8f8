"""Other tools' histories, other ways to hand one over, and the limits on input."""

import collections
import csv
import json
import re
import subprocess

import pytest

STALE = [
    {"actor": 0, "op": "write", "arg": 1, "call": 1, "return": 2},
    {"actor": 0, "op": "write", "arg": 2, "call": 3, "return": 4},
    {"actor": 1, "op": "read", "result": 1, "call": 5, "return": 6},
]
LINE = json.dumps(STALE[0]) + "\n"
INVOKE = "{:process 0, :type :invoke, :f :write, :value 1}\n"
LOGGED = "INFO  jepsen.util - 0\t:invoke\t:write\t1\n"
EMPTY = re.compile(r"mongodb-v0-ack-rollback-(9|10|11)?\.edn")


def sample(heddle, name):
    return (heddle.root / "tests/samples/histories" / name).read_text()


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


def test_each_public_history_gets_its_published_verdict(heddle, corpus):
    folder = corpus / "histories"
    by_spec = collections.defaultdict(dict)
    for case in csv.DictReader((folder / "verdicts.tsv").open(), delimiter="\t"):
        by_spec[case["spec"]][str(folder / case["file"])] = case["verdict"]
    assert by_spec
    for spec, right in by_spec.items():
        results = heddle.results("check", *right, "--spec", spec)
        # Four that were published as good have no operation.
        right |= {file: "inconclusive" for file in right if EMPTY.search(file)}
        assert {result["file"]: result["verdict"] for result in results} == right


@pytest.mark.parametrize("name", ["jepsen-stale.edn", "jepsen-stale.log"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\r"),
        lambda text: zstd(text[:90].encode()) + zstd(text[90:].encode()),
        lambda text: text.replace("jepsen.util - ", "[worker 0] jepsen.util: "),
        lambda text: text.split("\n", 1)[1].replace("INFO  jepsen.util - ", ""),
    ],
)
def test_how_an_import_is_saved_changes_nothing(heddle, name, saved):
    clean = heddle("check", heddle.write("a", sample(heddle, name)), "--spec", "register")
    other = heddle("check", heddle.write("b", saved(sample(heddle, name))), "--spec", "register")
    assert (other["verdict"], other["message"]) == ("violated", clean["message"])


@pytest.mark.parametrize(
    ("text", "witness"),
    [
        (json.dumps(STALE), [1, 2, 3]),
        (json.dumps(STALE, indent=1), [2, 9, 16]),
        ("\n".join(json.dumps(line, indent=1) for line in STALE), [1, 8, 15]),
    ],
)
def test_objects_may_be_in_an_array_or_indented(heddle, text, witness):
    assert heddle("check", heddle.write("a", text), "--spec", "register")["witness"] == witness


def test_a_dash_is_the_standard_input(heddle):
    with (heddle.root / "tests/samples/histories/jepsen-stale.edn").open() as file:
        assert heddle("check", "-", "--spec", "register", stdin=file)["verdict"] == "violated"


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_folder_is_checked_in_order_past_a_bad_file(heddle, jobs):
    (heddle.folder / "all/inner").mkdir(parents=True)
    for name, text in [("a.edn", INVOKE), ("b.log", ""), ("inner/c.json", STALE), ("d.png", "")]:
        heddle.write(f"all/{name}", text)
    results = heddle.results("check", "all", "--spec", "register", "--jobs", jobs)
    assert [(result["file"], result["verdict"]) for result in results] == [
        ("all/a.edn", "inconclusive"),
        ("all/b.log", "error"),
        ("all/inner/c.json", "violated"),
    ]


def test_the_format_can_be_overruled(heddle):
    name = heddle.write("a", "chatter\n" * 20_000 + LOGGED)
    words = ["check", name, "--spec", "register"]
    assert "line 1: expected a JSON object" in heddle(*words)["message"]
    assert heddle(*words, "--format", "jepsen-log")["operations"] == 1
    assert "did you mean 'edn'" in heddle(*words, "--format", "end")["message"]


BAD = {
    "line 2: the text ends where a value should be": INVOKE + INVOKE[:-4],
    "line 2: the list of events does not end": "[" + INVOKE,
    "line 2: process 0 invokes again": INVOKE * 2,
    "line 1: process 0 has no :invoke": INVOKE.replace("invoke", "ok"),
    "line 2: it ends a :read": INVOKE + "{:process 0 :type :ok :f :read}",
    "line 1: :type must be": INVOKE.replace("invoke", "begin"),
    "line 1: :f must be": INVOKE.replace(":f :write", ""),
    "line 1: a string does not end": '{:value "a\\',
    "line 2: the text is not UTF-8": INVOKE.encode() + b'{:value "\xe9"}',
    "line 3: the text is not UTF-8": (LINE * 2).encode() + b'{"op":"\xe9"}',
    "line 1: values nest more than 64 deep": "{:value " + "[" * 100_000,
    "line 2: values nest more than 64 deep": INVOKE + "#_" * 100_000,
    "line 3: values nest more than 64 deep": LINE * 2 + '{"arg":' + "[" * 65 + "]" * 65 + "}",
    "line 3: the text ends where a value should be": LOGGED + "\n" + LOGGED[:-10],
    "line 2: an event starts in the middle": LOGGED + LOGGED[:-1] + LOGGED,
    "line 2: the array does not end": "[" + LINE,
    "line 2: expected ',' or ']'": "[" + LINE + LINE + "]",
    "the compressed data is cut short": zstd(LINE.encode())[:-2],
    "there are no operations": "[]",
    "there are no events": "; nothing\n[]",
    "there are no events in it": "INFO  jepsen.core - Worker 0 starting\n",
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named_with_its_line(heddle, message):
    result = heddle("check", heddle.write("a", BAD[message]), "--spec", "register")
    assert result["verdict"] == "error"
    assert result["message"].startswith("a: " + message)


def test_an_endless_line_is_refused(heddle):
    assert "limit of 16 MiB" in heddle("check", "/dev/zero", "--spec", "register")["message"]
