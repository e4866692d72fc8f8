"""Drives a page in a real browser. HEDDLE_SCREENSHOTS=DIR keeps a picture of each."""

import json
import os

import pytest


def resize(browser, width=1280, height=800):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def photograph(browser, name):
    if folder := os.environ.get("HEDDLE_SCREENSHOTS"):
        browser.save_screenshot(f"{folder}/{name}.png")


class Page:
    """A page that `show` wrote. Leaving it checks that it logged no error and fetched nothing."""

    def __init__(self, heddle, browser, file, *words):
        self.browser = browser
        self.path = heddle.folder / "page.html"
        self.result = heddle("show", file, "--html", self.path, *words)
        resize(browser)
        browser.get_log("performance")
        browser.get(self.path.as_uri())
        photograph(browser, heddle.folder.name)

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

    def sees(self, selector):
        """Whether there are such elements, and each is on the screen and not scrolled away."""
        script = """const all = [...document.querySelectorAll(arguments[0])];
            return all.length > 0 && all.every((one) => {
              const own = one.getBoundingClientRect();
              const box = one.closest("#lanes, #steps, #cells, .quote") ?? document.body;
              const { top, bottom, left, right } = box.getBoundingClientRect();
              return own.height > 0 && own.right > left && own.left < right &&
                own.top >= Math.max(top, 0) - 1 && own.bottom <= Math.min(bottom, innerHeight) + 1;
            });"""
        return self.browser.execute_script(script, selector)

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

    def step_to(self, words, key="ARROW_UP"):
        for _ in self.texts("#steps li"):
            if words in self.text("#steps [aria-current]"):
                return
            self.press(key)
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
