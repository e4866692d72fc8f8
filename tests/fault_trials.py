"""Seeded trials of each command and backend, while something goes wrong around it.

    python3 tests/fault_trials.py COUNT [FIRST_SEED [AT_ONCE]]

A seed chooses the command, whether its subject is right or broken, the fault and its moment. In
every trial right code is not violated, broken code does not hold, and a finding is not lost.
"""

import collections
import concurrent.futures
import dataclasses
import json
import os
import pathlib
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time

import surroundings
from conftest import BIN, EXIT_CODES, ROOT, Heddle

VERDICTS = {code: verdict for verdict, code in EXIT_CODES.items()}
# Each pause is longer than these, so that it could pass for a hang.
HANG = "--set hang-ms=1000"
PAUSE_MS = 1600
BACKEND = f"--time 0.6s --shrink-time 0.3s {HANG} --set patience-ms=5 --out disk --backend"
EXPLORE = "--time 0.5s --shrink-time 0.3s --jobs 2 --out disk"
# mpirun itself may never end when it runs out of descriptors.
WATCH = f"watch {HANG} --time 30s --out disk -- mpirun -n 2 {BIN}/program-endings"

SHARED = "counter/atomic gpu-mutex/ticket marked", "shared/witnessed shared/segfault"
REMOTE = "rma-list/packed rma-list/locked", "remote/witnessed remote/segfault"
# For each target: the backend that it needs, its words, and what is right and broken for them.
TARGETS = {
    "explore": (None, f"explore {{}} {EXPLORE}", "rma-list/packed marked", SHARED[1]),
    "stress threads": (None, f"stress {{}} {BACKEND} threads", *SHARED),
    "stress emulated NIC": (None, f"stress {{}} {BACKEND} threads --machine rdma-line", *REMOTE),
    "stress mpi": ("mpi", f"stress {{}} {BACKEND} mpi", *REMOTE),
    "stress native mpi": (
        "mpi",
        f"stress {{}} {BACKEND} mpi",
        "scatterv/two-level",
        "scatterv/stale-counts",
    ),
    "stress cuda on the host": (None, f"stress {{}} {BACKEND} cuda --set device=host", *SHARED),
    "stress verbs": ("verbs", f"stress {{}} {BACKEND} verbs", *REMOTE),
    "replay": (None, "replay {}.jsonl --out disk", "right", "broken"),
    "replay threads": (
        None,
        f"replay {{}}.jsonl --backend threads --time 0.5s {HANG} --out disk",
        "right",
        "broken",
    ),
    "check": (None, "check --jobs 2 right.jsonl {}.jsonl", "right", "broken"),
    "show": (None, "show {}.jsonl --html disk/page.html", "right", "broken"),
    "litmus": (None, "litmus {}.litmus --out disk", "right", "broken"),
    "watch": ("mpi", f"{WATCH} {{}} 500", "well", "mismatch overflow"),
    "nightly": (None, "nightly {}.toml --out disk", "right", "broken"),
    "probe": (None, f"probe --backend threads --time 0.3s {HANG} --out disk{{}}", "/", ""),
    "doctor": (None, "doctor --backend threads --out disk{}", "/", ""),
}
FAULTS = ["signal", "suspension", "memory", "cpu", "file size", "descriptors", "full disk", "stall"]
SIGNALS = ["INT", "TERM", "HUP", "USR1", "USR2", "XCPU", "KILL", "SEGV", "ABRT", "BUS", "QUIT"]


def write_inputs(heddle):
    """The files that the targets name."""
    for name, words in {
        "right": ["stress", "counter/atomic", "--rounds", 1, "--keep", 1],
        "broken": ["stress", "shared/witnessed", "--shrink-time", 0],
    }.items():
        heddle(*words, "--actors", 2, "--ops", 2, "--out", name)
        (trace,) = heddle.folder.glob(f"{name}/*.jsonl")
        trace.rename(heddle.folder / f"{name}.jsonl")
    litmus = (ROOT / "examples/litmus/block-scope.litmus").read_text().replace("exists", "~exists")
    heddle.write("broken.litmus", litmus)
    heddle.write("right.litmus", litmus.replace(".cta ", ".gpu "))
    block = '[[{}]]\nprotocols = "{}"\ntime = "0.3s"\nshrink-time = "0.2s"\n'
    optional = block + "optional = true\nset.hang-ms = 1000\n"
    start = block.format("explore", "counter/atomic")
    heddle.write("right.toml", start + optional.format("stress", "marked"))
    heddle.write("broken.toml", start + optional.format("stress", "shared/witnessed"))


@dataclasses.dataclass
class Trial:
    seed: int
    target: str
    fault: str
    is_broken: bool = False
    story: str = ""
    outcome: str = ""
    complaint: str = ""


class Run:
    """One trial, in a folder of its own."""

    def __init__(self, trial, heddle):
        self.trial, self.heddle = trial, heddle
        self.random = random.Random(trial.seed)
        self.under, self.environment = [], dict(os.environ)
        self.act = None
        self.may_die = False  # Nothing lets heddle outlive this fault.

    def pick_words(self):
        _, line, right, broken = TARGETS[self.trial.target]
        self.trial.is_broken = bool(broken) and self.random.random() < 0.4
        subject = self.random.choice((broken if self.trial.is_broken else right).split())
        command, *rest = line.format(subject).split()
        return [command, "--json", *rest]

    def pick_victims(self, run):
        """heddle, its whole job, or one of the others."""
        everyone = sorted(self.heddle.processes())
        others = [pid for pid in everyone if pid != run.pid]
        choice = self.random.choice(
            [[run.pid], everyone, *[self.random.sample(others, len(others))[:1]] * 2]
        )
        self.trial.story += f" {[surroundings.words_of(pid)[1:2] for pid in choice]}"
        return choice or [run.pid]

    def send_signal(self, run):
        name = self.random.choice(SIGNALS)
        self.trial.story += f" {name}"
        victims = self.pick_victims(run)
        self.may_die = run.pid in victims
        surroundings.send(victims, signal.Signals["SIG" + name])

    def limit(self, resource, least, most, hard=""):
        amount = round(least * (most / least) ** self.random.random())
        self.under = ["prlimit", f"--{resource}={amount}{hard}"]

    def prepare_fault(self):
        match self.trial.fault:
            case "signal":
                self.act = self.send_signal
            case "suspension":
                self.act = lambda run: surroundings.suspend(self.pick_victims(run), PAUSE_MS / 1000)
            case "memory":
                self.limit("as", 30 << 20, 600 << 20)
            case "cpu":
                # The limit is in whole seconds, so a shell uses up most of the first.
                ticks = self.random.randint(80, 98)
                burn = f"until read -ra s </proc/$$/stat; ((s[13] + s[14] >= {ticks})); do :; done"
                self.under = [
                    "prlimit",
                    "--cpu=1:unlimited",
                    "bash",
                    "-c",
                    f'{burn}; exec "$@"',
                    "-",
                ]
            case "file size":
                self.limit("fsize", 100, 8 << 20)
            case "descriptors":
                self.limit("nofile", 4, 48)
            case "full disk":
                self.under = surroundings.small_disk(4 * round(512 ** self.random.random()))
                self.act = lambda run: surroundings.fill_disk(self.heddle, run.pid)
            case "stall":
                call = self.random.choice([None, "posix_fallocate", "posix_fallocate", "rename"])
                nth = self.random.randint(1, 3)
                word = self.random.choice([None, "worker", "500"])
                self.environment = surroundings.stalled(self.heddle, PAUSE_MS, nth, call, word)
                self.trial.story += f" call {nth} of {call} in {word}"

    def run(self):
        """Returns the exit code, and all that was printed."""
        words = self.pick_words()
        self.trial.story = " ".join(words)
        self.prepare_fault()
        self.trial.story += f" under {self.under[:2] + self.under[5:6]}"
        self.environment |= surroundings.MPI_SETTINGS | {"WITNESS": "witness"}
        under = ["prlimit", "--core=0", "env", "--default-signal", *self.under]
        options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT, "errors": "replace"}
        with self.heddle.start(*words, under=under, env=self.environment, **options) as run:
            is_brief = self.trial.target in ("check", "show", "litmus", "replay", "doctor")
            time.sleep(self.random.uniform(0, 0.04 if is_brief else 0.9))
            if self.act:
                self.act(run)
            try:
                printed = run.communicate(timeout=300)[0]
            except subprocess.TimeoutExpired:
                surroundings.send(self.heddle.processes(), signal.SIGKILL)
                return None, run.communicate()[0]
        self.heddle.eventually(lambda: not self.heddle.processes())
        return run.returncode, printed

    def judge(self, code, printed):
        """What is wrong with the outcome, if anything."""
        results = [json.loads(line) for line in printed.splitlines() if is_result(line)]
        verdicts = {result["verdict"] for result in results}
        # The loader had too little, or the signal came before main.
        never_began = code in (127, -signal.SIGXCPU) and not results
        has_died = code is not None and code < 0 and self.may_die
        self.trial.outcome = VERDICTS.get(code, "not started" if never_began else "killed")
        if code not in VERDICTS and not (never_began or has_died):
            return "it ended without a verdict"
        if not self.trial.is_broken and (code == 1 or "violated" in verdicts):
            return "right code was violated"
        if self.trial.is_broken and code == 0:
            return "broken code passed"
        # `doctor` gives no verdict. Its 4 says only that the backend does not work.
        if (code == 4 and self.trial.target != "doctor") or "unavailable" in verdicts:
            return "nothing was missing, and yet it was unavailable"
        if any(one["verdict"] == "holds" and one.get("rounds") == 0 for one in results):
            return "it held with nothing checked"
        if self.trial.is_broken and self.trial.fault in ("suspension", "stall") and code != 1:
            return "a mere pause hid the fault"
        return "a finding was lost" if self.has_lost_finding(code, verdicts) else ""

    def has_lost_finding(self, code, verdicts):
        if not (self.heddle.folder / "witness").exists() or "violated" in verdicts:
            return False
        if self.trial.outcome != "killed" and self.trial.target != "nightly":
            return True
        # What is killed outright leaves its journals, if it has any.
        has_journals = self.trial.target == "nightly" or "threads" in self.trial.story.split()
        if self.trial.fault != "signal":
            return True
        return (has_journals or "mpi" in self.trial.target) and self.heddle.run(
            "check", "disk"
        ).returncode != 1


def is_result(line):
    return line.startswith("{") and line.endswith("}") and '"verdict"' in line


def run_trials(folder, seeds, at_once=1):
    """Consecutive seeds go through all pairs of a target and a fault that this host can run."""
    inputs = Heddle(folder / "inputs")
    inputs.folder.mkdir()
    (inputs.folder / "disk").mkdir()
    write_inputs(inputs)
    works = {None: True}
    for backend in "mpi", "verbs":
        works[backend] = inputs.run("doctor", "--backend", backend).returncode == 0
    faults = [one for one in FAULTS if one != "full disk" or surroundings.can_mount(inputs)]
    pairs = [
        (name, fault) for name, (needs, *_) in TARGETS.items() if works[needs] for fault in faults
    ]
    random.Random(0).shuffle(pairs)

    def run_one(seed):
        trial = Trial(seed, *pairs[seed % len(pairs)])
        heddle = Heddle(shutil.copytree(inputs.folder, folder / str(seed)))
        run = Run(trial, heddle)
        code, printed = run.run()
        if complaint := run.judge(code, printed):
            trial.complaint = (
                f"seed {seed}: {complaint}\n{trial.story}\nstatus {code}: {printed[-1500:]}"
            )
        shutil.rmtree(heddle.folder)
        return trial

    with concurrent.futures.ThreadPoolExecutor(at_once) as pool:
        yield from pool.map(run_one, seeds)


def main(count, first=0, at_once=1):
    counts = collections.Counter()
    complaints = 0
    with tempfile.TemporaryDirectory() as folder:
        for trial in run_trials(
            pathlib.Path(folder).resolve(), range(first, first + count), at_once
        ):
            counts["broken" if trial.is_broken else "right", trial.outcome] += 1
            complaints += bool(trial.complaint)
            if trial.complaint:
                print(trial.complaint, flush=True)
    for (subject, outcome), number in sorted(counts.items()):
        print(f"{subject:8}{outcome:14}{number:5}")
    print(f"{complaints} of {count} trials went wrong.")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) if 1 < len(sys.argv) < 5 else __doc__)
