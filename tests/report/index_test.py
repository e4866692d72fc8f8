"""The index of a nightly run, and the pages that it leads to, in real browsers."""

import json
import pathlib
import shlex
import shutil

import pytest
from pages import photograph, resize

PASSING = '[[explore]]\nprotocols = "rma-list/packed"\nmachines = "rma"\nsizes = 2\n'
LOSSY = '[[explore]]\nprotocols = "counter/lossy"\nmachines = "sc"\n'
STRESSED = '[[stress]]\nprotocols = "rma-list/two-word"\ntime = "5m"\n'


def night(heddle, plan, *words, **options):
    done = heddle.run("nightly", heddle.write("plan.toml", plan), "--json", *words, **options)
    return pathlib.Path(json.loads(done.stdout.splitlines()[-1])["night"])


def rewrite(heddle, folder, cell, **fields):
    """Makes a cell's result what a slower or luckier run would have left."""
    file = folder / f"cells/{cell:04}/result.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))
    heddle.run("nightly", "--report", folder)


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def visit(browser, folder):
    browser.get((folder / "index.html").as_uri())


def follow(browser, words):
    browser.find_element("partial link text", words).click()


def test_a_new_failure_comes_first_and_looks_different(heddle, browser):
    plan = LOSSY + PASSING
    resize(browser)
    # Whichever way the signatures sort.
    for signature in ("0" * 16, "f" * 16):
        folder = night(heddle, plan, "--baseline", night(heddle, plan))
        rewrite(heddle, folder, 1, verdict="violated", kind="crash", signature=signature)
        visit(browser, folder)
        new, known = find(browser, ".cause")
        assert "(new)" in new.text
        assert "(known)" in known.text
    assert len({one.value_of_css_property("border-left-color") for one in (new, known)}) == 2
    photograph(browser, "index-new")


def test_a_missed_canary_that_is_required_is_the_reason_for_the_verdict(heddle, browser):
    canary = '[[explore]]\nprotocols = "rma-list/link-late"\nrequire-canaries = true\n'
    resize(browser)
    folder = night(heddle, PASSING + canary)
    rewrite(heddle, folder, 1, verdict="holds", message="")
    visit(browser, folder)
    reason = find(browser, "section")[0].text
    assert "A required canary was missed" in reason
    assert "the verdict is inconclusive" in reason
    assert "rma-list/link-late" in reason
    photograph(browser, "index-canary")


def test_the_last_runs_show_a_rare_failure_and_a_falling_rate_on_a_phone_too(heddle, browser):
    for executions in (1000, 1100, 0, 900, 400):
        folder = night(heddle, PASSING)
        failure = {} if executions else {"verdict": "violated", "kind": "crash"}
        rewrite(heddle, folder, 0, executions=executions, seconds=2, **failure)
    for other in set(folder.parent.glob("night-*")) - {folder}:
        shutil.rmtree(other)
    with (folder / "history.jsonl").open("a") as history:
        history.write('\n{"cell": "cut sh')
    heddle.run("nightly", "--report", folder)
    for width in (1280, 375):
        resize(browser, width)
        visit(browser, folder)
        bars = find(browser, ".runs i")
        assert [bar.get_attribute("class") for bar in bars].index("failed") == 2
        assert len(bars) == 5
        assert bars[4].size["height"] < bars[0].size["height"] / 2
        assert find(browser, ".remark")[0].text == "failed in 1 of 5\nrate down 60%"
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert find(browser, ".name")[0].size["width"] > 180
        photograph(browser, f"index-{width}")


@pytest.fixture
def firefox():
    if not shutil.which("geckodriver"):
        pytest.skip("needs firefox, geckodriver and python3-selenium")
    from selenium import webdriver
    from selenium.webdriver.firefox.service import Service

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    service = Service(shutil.which("geckodriver"), log_path="/dev/null")
    with webdriver.Firefox(service=service, options=options) as driver:
        driver.set_window_size(1280, 886)
        yield driver


@pytest.mark.parametrize("which", ["browser", "firefox"])
def test_a_folder_that_was_moved_leads_to_its_pages_logs_and_replays(heddle, request, which):
    browser = request.getfixturevalue(which)
    plan = '[[explore]]\nprotocols = "rma-list/two-word"\n'
    moved = night(heddle, plan).rename(heddle.folder / "it's 100% #1 é")
    visit(browser, moved)
    follow(browser, "page")
    photograph(browser, f"moved-{which}")
    assert "replace head.next.disp" in find(browser, "#steps [aria-current]")[0].text
    find(browser, "#forth")[0].click()
    assert not find(browser, "#steps .cause[aria-current]")
    assert find(browser, "#steps")[0].size["height"] > 200
    _, *words = shlex.split(find(browser, "#replay")[0].text)
    assert heddle(*words)["kind"] == "invalid-access"
    follow(browser, "The nightly run")
    follow(browser, "log")
    assert " explore rma-list/two-word" in find(browser, "pre")[0].text


def facts_of_the_page(browser, folder):
    resize(browser)
    visit(browser, folder)
    follow(browser, "page")
    assert browser.get_log("browser") == []
    assert find(browser, "#steps [aria-current]")
    facts = [one.get_attribute("textContent") for one in find(browser, "#facts > *")]
    return dict(zip(facts[::2], facts[1::2], strict=True))


def test_a_page_from_several_hosts_shows_their_uncertain_clocks(heddle, browser, testbed):
    facts = facts_of_the_page(browser, night(heddle, STRESSED, under=testbed("three-hosts")))
    photograph(browser, "three-hosts")
    assert facts["rank 1"].startswith("host2, clock ±")
    assert find(browser, "#timeline .blurred")
    assert "the clock's uncertainty" in find(browser, "#legend")[0].text


def test_a_page_from_slurm_names_its_job(heddle, browser, testbed):
    plan = '[[explore]]\nprotocols = "rma-list/two-word"\n'
    facts = facts_of_the_page(
        browser, night(heddle, plan, "--slurm", under=testbed("one-node-slurm"))
    )
    assert facts["job"].isdigit()
    follow(browser, "The nightly run")
    assert find(browser, "h1 .badge")[0].text == "HOLDS"
