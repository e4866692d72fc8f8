"""Input that could be taken for a history that it is not."""

import pytest

READ = '{"actor":0,"op":"read","result":9,"call":1,'
INVOKE = "INFO jepsen.util - 1 :invoke :read nil\n"
EDN = "{:process 0 :type :invoke :f :read :key 1 :value %s}\n{:process 0 :type :ok :f :read %s}\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (READ + '"retrn":4}', 'no "return"'),
        ('{"actor":0,"op":"write","arg":1,"result":false,"call":1,"return":2}', "cannot fail"),
        (INVOKE + "INFO jepsen.util - 1 ok :read 7\n", "damaged"),
        (INVOKE + "INFO jepsen.core - Running1 :ok :read 7\n", "damaged"),
        (EDN % ("[1 nil]", ":value [2 3]"), "jepsen.independent"),
        (EDN % ("nil", ":val 3"), ":value must be given"),
        (EDN % ("nil", ":key 2 :value nil"), ":key must be"),
    ],
)
def test_it_is_refused_with_its_cause(heddle, text, cause):
    result = heddle("check", heddle.write("history", text), "--spec", "register")
    assert result["verdict"] == "error"
    assert cause in result["message"]


def test_a_linked_folder_is_checked_once(heddle):
    for name in ("top", "elsewhere"):
        (heddle.folder / name).mkdir()
    heddle.write("elsewhere/wrong.jsonl", READ + '"return":2}')
    (heddle.folder / "top/link").symlink_to("../elsewhere")
    (heddle.folder / "elsewhere/back").symlink_to("../top")
    assert heddle("check", "top", "--spec", "register")["verdict"] == "violated"
