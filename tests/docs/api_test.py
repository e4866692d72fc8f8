"""docs/api is true: it declares just what the public headers do, and its examples work.

A block after `<!-- declares: HEADER -->` has declarations of that header, without their bodies.
Any other `cpp` block is an example.
"""

import platform
import re
import shutil
import subprocess

import pytest
from conftest import ROOT

from . import manual

HEADERS = ROOT / "include/heddle"
PAGES = sorted((ROOT / "docs/api").glob("*.md"))
DECLARES = re.compile(r"^<!-- declares: (\S+) -->\n```\w+\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.MULTILINE)
MACRO = re.compile(r"^#define (?!HEDDLE_DETAIL_|\w+_H$)(\w+(?:\(.*?\))?)", re.MULTILINE)
LEFT_OUT = re.compile(r"\[\[.*?\]\]|HEDDLE_FN|(,\s*)?Site site = Site::here\(\)")
TOKEN = re.compile(r'"[^"]*"|\w+|::|\S')
SCOPE = re.compile(r"(template <.*> )?(?P<key>class|struct) (alignas \( \d+ \) )?(?P<name>\w+).*")
UNDOCUMENTED = re.compile(r"static_assert .*|(friend |template <.*> )?(class|struct) [\w :]+|")


def group(tokens):
    """Takes the tokens up to the brace or parenthesis that closes one which was just taken."""
    taken, depth = [], 1
    while depth:
        taken.append(tokens.pop(0))
        depth += (taken[-1] in ("(", "{")) - (taken[-1] in (")", "}"))
    return taken[:-1]


def statement(tokens):
    """Takes one, and gives its text before any braces, and what the first braces hold."""
    head, body = [], None
    while tokens and (token := tokens.pop(0)) != ";":
        if token == "{":
            inside = group(tokens)
            body = inside if body is None else body
            if tokens[:1] not in ([","], ["{"], [";"]):
                break
        elif body is None:
            head += [token, *group(tokens), ")"] if token == "(" else [token]
    return " ".join(head), body


def members(tokens, scope="", is_public=True):
    while tokens:
        if tokens[0] in ("public", "protected", "private"):
            is_public = tokens[0] == "public"
            del tokens[:2]
            continue
        head, body = statement(tokens)
        if not is_public or re.fullmatch("namespace .*detail", head):
            continue
        if head.startswith(("namespace ", "extern ")):
            yield from members(body)
        elif body is None and UNDOCUMENTED.fullmatch(head):
            continue
        elif head.startswith("enum "):
            yield f"{scope}{head} {{ {' '.join(body).rstrip(' ,')} }}"
        elif body is not None and (found := SCOPE.fullmatch(head)):
            yield scope + head
            yield from members(body, f"{scope}{found['name']}: ", found["key"] == "struct")
        else:
            yield scope + re.sub(r"(?<=\)) : .*|(concept \w+) =.*", r"\1", head)


def declarations(source):
    """The public ones, each as one line in which spacing and comments make no difference."""
    source = COMMENT.sub("", source)
    tokens = TOKEN.findall(LEFT_OUT.sub("", DIRECTIVE.sub("", source)))
    return {*MACRO.findall(source), *members(tokens)}


def examples(language):
    texts = [DECLARES.sub("", page.read_text()) for page in PAGES]
    blocks = [block for text in texts for block in manual.BLOCK.finditer(text)]
    return [block["text"] for block in blocks if block["language"] == language]


def together(sources):
    """One file, in which each example has a namespace of its own."""
    includes = {line for source in sources for line in DIRECTIVE.findall(source)}
    bodies = [DIRECTIVE.sub("", source) for source in sources]
    spaces = [f"namespace example_{n} {{{body}}}" for n, body in enumerate(bodies)]
    return "\n".join([*sorted(includes), *spaces])


def needs_more_than_a_protocol(source):
    return re.search(r"<heddle/(?!heddle\.hpp)", source)


def test_the_pages_declare_just_what_the_headers_do():
    documented = {
        (header, declaration)
        for page in PAGES
        for header, text in DECLARES.findall(page.read_text())
        for declaration in declarations(text)
    }
    public = {
        (header.name, declaration)
        for header in HEADERS.glob("*.h*")
        for declaration in declarations(header.read_text())
    }
    assert sorted(public - documented) == [], "these are on no page"
    assert sorted(documented - public) == [], "these are in no header"


def test_the_pages_name_each_header_procedure_and_target():
    index, record, cmake = (
        (ROOT / f"docs/api/{name}.md").read_text() for name in ("README", "record", "cmake")
    )
    assert [path.name for path in HEADERS.glob("*.*") if path.name not in index] == []
    procedures = re.search(r"public :: (.*)", (HEADERS / "record.f90").read_text())[1].split(", ")
    assert [name for name in procedures if f" {name}(" not in record] == []
    targets = re.search(r"ITEMS (.*)\)", (ROOT / "cmake/install.cmake").read_text())[1].split()
    assert [name for name in targets if f"| `heddle::{name}` |" not in cmake] == []


def test_the_example_protocols_hold(heddle):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    source = together([text for text in examples("cpp") if not needs_more_than_a_protocol(text)])
    flags = "--actors", 2, "--ops", 1, "--flags", "-Wall -Wextra -Werror"
    results = heddle.results("explore", heddle.write("examples.cpp", source), *flags)
    assert [one for one in results if one.get("coverage") != "exhaustive"] == []
    assert len({one["protocol"] for one in results}) == source.count("HEDDLE_REGISTER") > 0


def test_the_other_examples_compile(heddle):
    if not (shutil.which("mpicxx") and shutil.which("gfortran")):
        pytest.skip("needs mpicxx and gfortran")
    source = together(list(filter(needs_more_than_a_protocol, examples("cpp"))))
    cpp = "mpicxx", "-std=c++20", "-DOMPI_SKIP_MPICXX", f"-I{HEADERS.parent}"
    programs = [f"{text}end\n" for text in examples("fortran")]
    for command in (
        [*cpp, heddle.write("examples.cpp", source)],
        ["gfortran", HEADERS / "record.f90", heddle.write("examples.f90", "".join(programs))],
    ):
        subprocess.run(
            [*command, "-fsyntax-only", "-Wall", "-Werror"], cwd=heddle.folder, check=True
        )


HEADER = """
#define HEDDLE_DETAIL_HIDDEN 1
namespace heddle {
namespace detail { struct Hidden {}; }
enum class Side : int { left, right };
class Lock {
 public:
  explicit Lock(int owner) : owner_{owner}, depth_{0} {}
  [[nodiscard]] bool take(int tries, Site site = Site::here()) { return tries > 0; }
 private:
  int owner_, depth_;
};
}
"""
PAGE = """
enum class Side : int { left, right };
class Lock {
 public:
  bool take(int tries);  // A comment.
  explicit Lock(int owner);
};
"""


@pytest.mark.parametrize(
    ("old", "new", "is_true"),
    [
        ("int owner_,", "long owner_,", True),
        ("tries > 0", "true", True),
        ("int tries", "long tries", False),
        ("left, right", "left, middle, right", False),
        (" private:", "  void give();\n private:", False),
        ("class Lock", "int count();\nclass Lock", False),
        ("DETAIL_HIDDEN", "SHOWN", False),
    ],
)
def test_a_public_change_that_a_page_lacks_is_caught(old, new, is_true):
    assert old in HEADER
    assert (declarations(HEADER.replace(old, new)) == declarations(PAGE)) == is_true
