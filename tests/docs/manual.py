"""Reads the manual's pages, and runs what they show.

A `console` block has lines `$ command`, each followed by what it prints. A page's commands run in
order, in one shell and one folder. A line `...` stands for any lines, and `...` within a line for
any text. A block after `<!-- file: NAME -->` is written to that file, and one after
`<!-- from: PATH -->` is an excerpt of that file of the repository, in which a line `...` or
`// ...` stands for any lines. An `sh` block is not run.
"""

import dataclasses
import difflib
import pathlib
import re
import shlex
import subprocess
import tempfile

BLOCK = re.compile(
    r"(?:^<!-- (?P<role>file|from): (?P<path>\S+) -->\n+)?"
    r"^```(?P<language>\S*)\n(?P<text>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
GAP = re.compile(r"\s*(// |# |! )?\.\.\.\s*")
MASKS = [
    (r"\bseed[ =]\d+", "<seed>"),
    (r"\.[0-9a-f]{12}\.", ".<hash>."),
    (r"\bnight-\d{8}-\d{6}-[0-9a-f]+", "<folder>"),
    (r"\b\d[\d,]*(\.\d+)? (ns|us|µs|ms|s)\b", "<time>"),
    (r"\b\d[\d,]*(\.\d+)?( ?[kM])?( \w+)?(/s| a second| per second)\b", "<rate>"),
    (r'"(seed|seconds)": ?[\d.e+-]+', r"<\1>"),
]


@dataclasses.dataclass
class Command:
    text: str
    shown: list[str]


def blocks(page):
    return list(BLOCK.finditer(page.read_text()))


def prose(page):
    return BLOCK.sub("", page.read_text())


def commands(block):
    found = []
    for line in block["text"].splitlines():
        if found and found[-1].text.endswith("\\"):
            found[-1].text += "\n" + line
        elif line.startswith("$ "):
            found.append(Command(line[2:], []))
        else:
            assert found, f"a console block begins with a command, not with: {line}"
            found[-1].shown.append(line)
    return found


def masked(lines):
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    for pattern, mask in MASKS:
        text = re.sub(pattern, mask, text)
    return text.splitlines()


def pattern_of(line):
    pattern = ".*".join(map(re.escape, line.split("...")))
    columns_may_move = re.search(r"\.\.\.|<time>|<rate>", line)
    return re.compile(re.sub(r"(\\ )+", " +", pattern) if columns_may_move else pattern)


def matches(shown, lines):
    """Whether the lines are those shown, where each gap stands for any."""
    ends = {0}
    for wanted in shown:
        if GAP.fullmatch(wanted):
            ends = set(range(min(ends), len(lines) + 1))
        else:
            pattern = pattern_of(wanted)
            ends = {n + 1 for n in ends if n < len(lines) and pattern.fullmatch(lines[n])}
        if not ends:
            return False
    return len(lines) in ends


def is_excerpt(text, source):
    shown = ["...", *(line.strip() for line in text.splitlines()), "..."]
    return matches(shown, [line.strip() for line in source.splitlines()])


def fault(command, status, printed):
    shown, lines = masked(command.shown), masked(printed.splitlines())
    if not matches(shown, lines):
        difference = difflib.unified_diff(shown, lines, "shown", "printed", lineterm="", n=99)
        return "\n".join([f"$ {command.text}", *difference])
    passing = (0, 1) if re.match(r"\S*heddle ", command.text) else (0,)
    if status not in passing and all(GAP.fullmatch(line) for line in shown):
        return f"$ {command.text}\nexited with {status}, which the page does not show:\n{printed}"
    return None


def run(page, folder, environment):
    """Runs a page's commands, and describes each that did not print what is shown."""
    with tempfile.TemporaryDirectory() as name:
        logs = pathlib.Path(name)
        script, ran = ["again() { return $1; }", "last=0"], []
        for block in blocks(page):
            if block["role"] == "file":
                path, text = shlex.quote(block["path"]), shlex.quote(block["text"])
                script.append(f'mkdir -p "$(dirname {path})"; printf %s {text} >{path}')
            elif block["language"] == "console":
                for command in commands(block):
                    log = logs / str(len(ran))
                    script.append(f"again $last; {{ {command.text}\n}} >{log} 2>&1")
                    script.append(f"last=$?; echo $last >{log}.status")
                    ran.append((command, log))
        (logs / "script").write_text("\n".join(script))
        words = "bash", logs / "script"
        subprocess.run(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, check=True)
        faults = [
            fault(command, int(log.with_suffix(".status").read_text()), log.read_text())
            for command, log in ran
        ]
    return [text for text in faults if text]


def anchors(page):
    """Those that GitHub gives the headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        name = re.sub(r"[^\w\- ]", "", re.sub(r"\]\(.*?\)", "", heading).lower()).replace(" ", "-")
        found.add(next(n for n in (name, *(f"{name}-{i}" for i in range(1, 99))) if n not in found))
    return found


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    return broken
