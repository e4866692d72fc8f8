"""The page, in a real browser."""

import json

from pages import Page, explored, history

HOSTILE = "</script><!--<script>\"'&amp;<img src=x onerror=alert(1)>\x1b[2J"


def test_the_list_page_shows_the_half_written_pointer(heddle, browser):
    with explored(heddle, browser, "rma-list/two-word") as page:
        assert page.text("#verdict") == "violated"
        assert page.text("#message") == page.result["message"]
        assert "replay heddle-out/rma-list.two-word" in page.text("#replay")
        page.step_to("outside that rank's memory", "ARROW_DOWN")
        memory = page.memory()
        assert {memory["head.next.disp"][1], memory["head.next.rank"][1]} == {
            "by rank 0",
            "by rank 1",
        }
        page.step_to("replace head.next.disp = 128")
        assert page.memory()["head.next.disp"] == ["128", "by rank 0", "● was 192"]
        assert "memory.replace(" in page.text("#source .here")
        page.use_the_timeline()


def test_the_lock_step_page_shows_the_lane_that_waits_with_the_lock(heddle, browser):
    with explored(heddle, browser, "gpu-mutex/spin", "--machine", "gpu-lockstep") as page:
        assert page.texts("#steps [aria-current] span") == ["actor 0", "✕ waits for ever"]
        assert page.memory()["lock"][:2] == ["1", "by actor 0"]
        assert "spin_until" in page.text("#source .here")
        assert len(page.all(".pending")) == 2
        page.press("ARROW_UP")
        assert "compare_swap lock fails" in page.text("#steps [aria-current]")
        page.use_the_timeline()


def test_the_race_page_leads_back_to_the_other_access(heddle, browser):
    with explored(heddle, browser, "gpu-mutex/unfenced") as page:
        page.press("ARROW_DOWN")
        assert page.texts("#steps [aria-current] span") == ["actor 1", "✕ data race"]
        page.step_to("write counter = 1")
        assert page.memory()["counter"] == ["1", "by actor 0", "● was 0"]
        page.use_the_timeline()


def test_the_torn_read_page_shows_the_words_of_two_lines(heddle, browser):
    with explored(heddle, browser, "rdma-read/header-version", "--machine", "rdma-line") as page:
        assert "is torn" in page.text("#torn")
        assert len(page.all("#memory th")) == 2
        remarks = [page.memory()[f"object.payload.{word}"][2] for word in ("first", "second")]
        assert sorted(remarks) == ["≠ read as 0", "○ read"]
        page.press("ARROW_UP")
        assert "get is in flight" in page.text("#memory")
        page.use_the_timeline()


def test_an_imported_history_opens_on_its_witness(heddle, browser, corpus):
    log = corpus / "histories/porcupine/etcd/etcd_000.log"
    with Page(heddle, browser, log, "--spec", "register") as page:
        assert len(page.all("#timeline .witness")) == len(page.result["witness"])
        assert page.view()[1] < page.all("#overview")[0].size["width"]
        assert not page.all("#stepper")[0].is_displayed()
        selected = page.text("#selection")
        page.press("ARROW_DOWN")
        assert page.text("#selection") != selected
        page.use_the_timeline()


def test_an_access_is_in_flight_until_it_takes_effect(heddle, browser):
    with explored(heddle, browser, "rma-list/no-flush") as page:
        assert "get is in flight" in page.text("#memory")


def test_an_ordering_that_cannot_be_true_is_an_arrow(heddle, browser):
    with explored(heddle, browser, "rma-list/link-late") as page:
        assert len(page.all(".arrow")) == len(page.result["witness"]) - 1
        assert len(page.all("#timeline .witness")) == len(page.result["witness"])


def test_a_history_that_holds_shows_its_order(heddle, browser):
    file = history(
        heddle,
        [
            {"actor": 0, "op": "read", "result": 2, "call": 1, "return": 9},
            {"actor": 1, "op": "write", "arg": 1, "call": 2, "return": 3},
            {"actor": 1, "op": "write", "arg": 2, "call": 4},
        ],
    )
    with Page(heddle, browser, file, "--spec", "register") as page:
        places = {point.text: point.rect for point in page.all(".point")}
        assert places["1"]["x"] < places["2"]["x"] < places["3"]["x"]
        assert places["3"]["y"] < places["1"]["y"] == places["2"]["y"]
        assert len(page.all(".pending")) == 1


def test_a_large_history_gets_a_window_with_exact_timestamps(heddle, browser):
    start, count = 2**62 + 1, 50_000
    operations = [
        {"actor": n % 4096, "op": "add", "arg": 1, "result": n - (n == 30_000)}
        | {"call": start + 10 * n, "return": start + 10 * n + 3}
        for n in range(count)
    ]
    with Page(heddle, browser, history(heddle, operations), "--spec", "counter") as page:
        assert page.path.stat().st_size < 500_000
        assert "of 50,000 operations, by 16 of 4,096 actors" in page.text("#extent")
        assert f"called at {start + 300_000}, returned at {start + 300_003}" in page.text(
            "#selection"
        )


def test_what_a_file_says_stays_text(heddle, browser):
    read = {"actor": HOSTILE[:20], "op": "read", "result": HOSTILE[:50], "call": 1, "return": 2}
    file = heddle.write('<b>"x".jsonl', json.dumps(read))
    with Page(heddle, browser, file, "--spec", "register") as page:
        assert page.text("#subject").startswith(file)
        assert page.text("#message") == page.result["message"]
        assert HOSTILE[:20] in page.text("#selection")
        assert len(page.all("script")) == 2
        assert not page.all("img, header b")
