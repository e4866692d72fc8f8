"""Runs heddle as a user does, and holds every JSON result to its schema."""

import json
import os
import pathlib
import shutil
import subprocess
import time

import jsonschema
import pytest

ROOT = pathlib.Path(__file__).parent.parent
BIN = pathlib.Path(os.environ.get("HEDDLE_BIN", ROOT / "build/bin"))
EXIT_CODES = {"holds": 0, "violated": 1, "error": 2, "inconclusive": 3, "unavailable": 4}


def validator(name):
    return jsonschema.Draft202012Validator(json.loads((ROOT / "docs" / name).read_text()))


class Heddle:
    """The binary with the test fixtures, working in a folder of the test's own."""

    root = ROOT
    program = BIN / "heddle-fixtures"

    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, under=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        command = [*under, self.program, *map(str, words)]
        return subprocess.Popen(command, cwd=self.folder, **options)

    def run(self, *words, **options):
        with self.start(*words, **options) as process:
            out, err = process.communicate()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def results(self, command, *words, **options):
        done = self.run(command, "--json", *words, **options)
        results = [json.loads(line) for line in done.stdout.splitlines()]
        for result in results:
            validator("result.schema.json").validate(result)
        codes = {EXIT_CODES[result["verdict"]] for result in results}
        assert done.returncode == min(codes - {0}, default=0), done
        return results

    def __call__(self, *words, **options):
        (result,) = self.results(*words, **options)
        return result

    def write(self, name, content):
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def trace(self, result):
        """The lines of the trace that a result saved."""
        text = subprocess.check_output(["zstdcat", "-f", self.folder / result["trace"]])
        lines = [json.loads(line) for line in text.splitlines()]
        for line in lines[:100] + lines[100:][-100:]:
            validator("trace.schema.json").validate(line)
        return lines

    def processes(self):
        """The ids of the live processes that work in this test's folder."""
        found = []
        for entry in pathlib.Path("/proc").glob("[0-9]*"):
            try:
                if (entry / "cwd").readlink() == self.folder:
                    found.append(int(entry.name))
            except OSError:
                pass
        return found

    @staticmethod
    def eventually(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def need(self, backend):
        if "built without" in self.run("doctor", "--backend", backend).stdout:
            pytest.skip(f"built without {backend}")


@pytest.fixture(autouse=True)
def no_terminal_width(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture
def heddle(tmp_path):
    runner = Heddle(tmp_path.resolve())
    yield runner
    runner.eventually(lambda: not runner.processes())


@pytest.fixture(params=["threads", "mpi"])
def backend(request, heddle):
    heddle.need(request.param)
    return request.param


@pytest.fixture
def browser():
    """Headless Chromium, which logs its console and its requests."""
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium, chromium-driver and python3-selenium")
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1300,1000"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def testbed():
    """Gives the script of that name, to run heddle under. HEDDLE_TESTBEDS=1 allows them."""
    if not os.environ.get("HEDDLE_TESTBEDS"):
        pytest.skip("HEDDLE_TESTBEDS is not set")
    return lambda name: [ROOT / "scripts" / name]


@pytest.fixture
def corpus():
    folder = os.environ.get("HEDDLE_CORPUS_DIR")
    if not folder:
        pytest.skip("HEDDLE_CORPUS_DIR is not set")
    return pathlib.Path(folder)


@pytest.fixture
def golden():
    """Compares text with a file in report/golden. HEDDLE_UPDATE_GOLDEN=1 writes it instead."""

    def compare(name, text):
        path = ROOT / "tests/report/golden" / name
        if os.environ.get("HEDDLE_UPDATE_GOLDEN"):
            path.write_text(text)
        assert text == path.read_text()

    return compare
