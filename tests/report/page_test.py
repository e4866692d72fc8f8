"""The page, in a real browser."""

import json

import pytest

HOSTILE = "</script><!--<script>\"'&amp;<img src=x onerror=alert(1)>\x1b[2J"


class Page:
    """A page that `show` wrote. Leaving it checks that it logged no error and fetched nothing."""

    def __init__(self, heddle, browser, file, *words):
        self.browser = browser
        self.path = heddle.folder / "page.html"
        self.result = heddle("show", file, "--html", self.path, *words)
        browser.get_log("performance")
        browser.get(self.path.as_uri())

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        assert self.browser.get_log("browser") == []
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        requests = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        urls = {r["request"]["url"] for r in requests if r["documentURL"] == self.path.as_uri()}
        assert urls - {"data:,"} == {self.path.as_uri()}

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def hands(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def press(self, key):
        from selenium.webdriver import Keys

        self.hands().send_keys(getattr(Keys, key, key)).perform()

    def view(self):
        """Where the overview says that the timeline looks, and how widely."""
        (view,) = self.all("#overview .view")
        return [float(view.get_attribute(name)) for name in ("x", "width")]

    def memory(self):
        script = """return [...document.querySelectorAll("#memory tr")]
                    .map(row => [...row.children].map(cell => cell.textContent))"""
        return {name: rest for name, *rest in self.browser.execute_script(script)}

    def step_back_to(self, words):
        for _ in self.texts("#steps li"):
            if words in self.text("#steps [aria-current]"):
                return
            self.press("ARROW_UP")
        pytest.fail(f"no step has {words}")

    def use_the_timeline(self):
        x, width = self.view()
        self.press("+")
        assert self.view()[1] < width
        self.all("#out")[0].click()
        assert self.view()[1] == pytest.approx(width)
        x, _ = self.view()
        self.hands().drag_and_drop_by_offset(self.all("#lanes")[0], -80, 0).perform()
        assert self.view()[0] > x
        self.press("w")
        self.hands().click(self.all(".operation.witness text")[0]).perform()
        (chosen,) = self.texts(".operation.witness.selected title")
        assert chosen.split(" -> ")[0] in self.text("#selection")


def explored(heddle, browser, *words):
    return Page(heddle, browser, heddle("explore", *words, "--seed", 1)["trace"])


def history(heddle, operations):
    return heddle.write("history.jsonl", "\n".join(map(json.dumps, operations)))


def test_the_list_page_shows_the_half_written_pointer(heddle, browser):
    with explored(heddle, browser, "rma-list/two-word") as page:
        assert page.text("#verdict") == "violated"
        assert page.text("#message") == page.result["message"]
        assert "replay heddle-out/rma-list.two-word" in page.text("#replay")
        assert "outside that rank's memory" in page.text("#steps [aria-current]")
        memory = page.memory()
        assert {memory["head.next.disp"][1], memory["head.next.rank"][1]} == {
            "by rank 0",
            "by rank 1",
        }
        page.step_back_to("replace head.next.disp = 128")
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
        assert page.texts("#steps [aria-current] span") == ["actor 1", "✕ data race"]
        page.step_back_to("write counter = 1")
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
