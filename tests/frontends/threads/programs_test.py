"""C and C++ programs, explored as they stand."""

import csv
import os
import pathlib
import platform
import re
import shutil

import pytest

HERE = pathlib.Path(__file__).parent
LONG = "--time", "5m"
GCC, CLANG = ("gcc", "g++"), ("clang", "clang++")

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def built(heddle, source, *flags, compilers=("cc", "c++")):
    if not shutil.which(compilers[1]):
        pytest.skip(f"needs {compilers[1]}")
    compiler = [compilers[0]] if source.endswith(".c") else [compilers[1], "-std=c++20"]
    done = heddle.run("build", "--", *compiler, *flags, HERE / source, "-o", "program")
    assert done.returncode == 0, done.stderr
    return "program"


def line_of(source, text):
    lines = (HERE / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def assert_cases(heddle, c_compiler, cpp_compiler):
    if not shutil.which(cpp_compiler):
        pytest.skip(f"needs {cpp_compiler}")
    environment = {**os.environ, "CC": c_compiler, "CXX": cpp_compiler}
    for row in csv.DictReader((HERE / "cases/expected.tsv").open(), delimiter="\t"):
        for level in ("-O0", "-O2"):
            words = HERE / "cases" / row["file"], "--machine", row["machine"], *LONG
            result = heddle(
                "explore", *words, "--flags", f"{level} {row['flags']}", env=environment
            )
            assert row["verdict"] in (result["verdict"], result.get("kind")), (row, level, result)
            assert result.get("coverage", "exhaustive") == "exhaustive", (row, level)
            assert not re.search("@|0x", result.get("message", "")), (row, level, result)


def test_each_case_gets_its_verdict_with_gcc(heddle):
    assert_cases(heddle, *GCC)


def test_each_case_gets_its_verdict_with_clang(heddle):
    assert_cases(heddle, *CLANG)


def assert_twins(heddle, program, twins):
    for case, (kind, words) in twins.items():
        right = heddle("explore", program, *LONG, "--", case)
        assert (right["verdict"], right.get("coverage")) == ("holds", "exhaustive"), (case, right)
        broken = heddle("explore", program, *LONG, "--", case, "broken")
        assert broken.get("kind") == kind and words in broken["message"], (case, broken)
        again = heddle("replay", broken["trace"])
        assert again["message"] == broken["message"], case
        assert heddle("check", broken["trace"])["signature"] == broken["signature"]


@pytest.mark.parametrize(("level", "compilers"), [("-O0", GCC), ("-O2", GCC), ("-O2", CLANG)])
def test_what_c_does_with_threads_holds_unless_it_is_broken(heddle, level, compilers):
    twins = {
        "rwlock": ("data-race", "of data"),
        "semaphore": ("data-race", "of data"),
        "barrier": ("data-race", "of slots["),
        "spurious_wake_up": ("property", "`data`"),
        "broadcast": ("no-progress", "on changed, since no notification"),
        "futex": ("no-progress", "on the futex flag"),
        "polling": ("no-progress", "livelock"),
        "plain_spin": ("data-race", "of data"),
        "weak_swap": ("property", "== 1`"),
        "order_if_lost": ("data-race", "lacks acquire"),
        "load_buffering": ("property", "seen[0] && seen[1]"),
        "widths": ("property", "wide >> 100"),
        "copies": ("data-race", "of text"),
        "specifics": ("invalid-access", "had freed"),
        "c11": ("data-race", "of data"),
        "left_running": ("no-progress", "nothing will change flag"),
        "other_swap": ("property", "== 2`"),
        "returned": ("invalid-access", "that has returned"),
        "strings": ("data-race", "of name"),
    }
    assert_twins(heddle, built(heddle, "posix.c", level, compilers=compilers), twins)


@pytest.mark.parametrize("compilers", [GCC, CLANG])
def test_what_cpp_does_with_threads_holds_unless_it_is_broken(heddle, compilers):
    twins = {
        "future": ("data-race", "of data"),
        "promise": ("property", "wait_for"),
        "latch": ("no-progress", "for a notification"),
        "barrier": ("data-race", "of data"),
        "semaphore": ("data-race", "of data"),
        "notify": ("no-progress", "for a notification"),
        "timed_wait": ("property", "has_it"),
        "shared_mutex": ("data-race", "table"),
        "call_once": ("crash", "aborted"),
        "stop_token": ("no-progress", "waits for ever"),
        "shared_pointer": ("data-race", "of Account#1.balance"),
        "nested": ("property", "sum == 3"),
        "notify_is_no_fence": ("property", "seen[0] + seen[1]"),
        "weak_swap": ("property", "tries == 1"),
        "clocks": ("property", "<= now"),
        "shared_exception": ("data-race", ""),
        "linked": ("data-race", "list"),
    }
    assert_twins(heddle, built(heddle, "standard.cpp", compilers=compilers), twins)


def test_a_string_is_checked_in_older_cpp_too(heddle):
    source = """#include <string>
        #include <thread>
        std::string text;  // A program that says HEDDLE_REGISTER(this) is still no protocol.
        int main() {
          std::thread other{[] { text.push_back('a'); }};
          text.push_back('b');
          other.join();
        }"""
    result = heddle("explore", heddle.write("text.cpp", source), "--flags", "-std=c++17")
    assert result["kind"] == "data-race"


def test_an_execution_leaves_no_open_file_and_no_errno_to_the_next(heddle):
    result = heddle("explore", built(heddle, "posix.c"), *LONG, "--", "leaves_files")
    assert result.get("coverage") == "exhaustive" and result["executions"] > 1024, result


def test_a_fault_or_what_cannot_be_followed_is_named_with_its_line(heddle):
    program = built(heddle, "posix.c")
    for case, verdict, words in (
        ("double_free", "invalid-access", "tried to free"),
        ("overflow", "invalid-access", "at offset 8"),
        ("null_pointer", "invalid-access", "null pointer"),
        ("wild_pointer", "crash", "segmentation fault"),
        ("status", "crash", "exit status 3"),
        ("not_held", "invalid-access", "does not hold"),
        ("forks", "error", "called fork"),
        ("opens_a_socket", "error", "called socket"),
        ("handles_a_signal", "error", "called signal"),
        ("locks_a_stream", "error", "called flockfile"),
        ("assembly", "error", "`lock incl`"),
    ):
        result = heddle("explore", program, "--", case)
        assert verdict in (result["verdict"], result.get("kind")), result
        assert words in result["message"] and " (posix.c:" in result["message"], result
    assert "not deterministic" in heddle("explore", program, "--", "strays")["message"]
    assert heddle("explore", program, "--", "no_thread")["verdict"] == "inconclusive"
    assert heddle("explore", program, "--", "corrupts")["verdict"] != "holds"


def test_a_file_that_cannot_be_run_is_refused_with_the_cause(heddle):
    result = heddle("explore", heddle.write("typo.c", "int main(void) { return zero; }"))
    assert result["verdict"] == "error" and "typo.c:1:25: error:" in result["message"]
    assert "not instrumented" in heddle("explore", shutil.which("true"))["message"]
    assert "neither a source" in heddle("explore", heddle.write("notes.txt", "x"))["message"]
    assert "missing.cpp" in heddle("explore", "missing.cpp")["message"]
    for words in (("--actors", 2), ("--machine", "rma"), ("--ignore-race", "typo.c")):
        assert words[0].strip("-") in heddle("explore", "typo.c", *words)["message"]


def test_a_race_that_is_passed_over_still_shows_what_it_causes(heddle):
    program = built(heddle, "posix.c")
    ignoring = "--ignore-race", line_of("posix.c", "RACY")
    assert heddle("explore", program, "--", "lost_update")["kind"] == "data-race"
    passed = heddle("explore", program, *ignoring, "--", "lost_update")
    assert passed["verdict"] == "holds" and any(ignoring[1] in note for note in passed["notes"])
    for words in (ignoring, ("--machine", "sc"), ("--set", "volatile=relaxed")):
        lost = heddle("explore", program, *words, "--", "lost_update", "broken")
        assert "data == 3" in lost["message"]
        assert heddle("replay", lost["trace"])["message"] == lost["message"]


def test_recorded_calls_are_held_to_a_spec_on_the_model_and_on_real_threads(heddle):
    program = built(heddle, "standard.cpp")
    spec = "--spec", "counter"
    assert heddle("explore", program, *spec, "--", "recorded")["coverage"] == "exhaustive"
    assert heddle("stress", program, *spec, "--rounds", 20, "--", "recorded")["verdict"] == "holds"
    for command in ("explore", "stress"):
        broken = heddle(command, program, *spec, *LONG, "--", "recorded", "broken")
        assert broken["kind"] == heddle("check", broken["trace"])["kind"] == "not-linearizable"
    assert heddle("explore", program, *spec, "--", "nested")["verdict"] == "inconclusive"
    assert any("--spec" in note for note in heddle("explore", program, "--", "recorded")["notes"])
    printing = heddle.run("explore", program, "--", "nested", "broken").stdout
    assert printing.count("the sum is") == 1 and "the sum is 3" not in printing


def test_a_search_that_does_not_finish_says_so(heddle):
    words = "explore", built(heddle, "posix.c")
    assert heddle(*words, "--executions", 5, "--", "widths")["coverage"] == "sampled"
    cut_short = heddle(*words, "--executions", 5, "--strategy", "dpor", "--", "widths")
    assert cut_short["verdict"] == "inconclusive"
    whole = heddle(*words, "--", "widths")["executions"]
    shards = [heddle(*words, "--shard", f"{n}/2", "--", "widths") for n in (1, 2)]
    assert shards[0]["shard"]["cut"] == shards[1]["shard"]["cut"]
    assert sum(shard["executions"] for shard in shards) == whole


def test_stress_finds_what_real_threads_can_show(heddle):
    words = "stress", built(heddle, "posix.c"), "--set", "hang-ms=300"
    assert heddle(*words[:2], "--rounds", 50, "--", "futex")["rounds"] == 50
    lost = heddle(*words[:2], *LONG, "--", "lost_update", "broken")
    assert lost["kind"] == "property" and "Assertion" in heddle.run("show", lost["trace"]).stdout
    assert heddle("replay", lost["trace"])["kind"] == "data-race"
    assert heddle(*words, *LONG, "--", "left_running", "broken")["kind"] == "no-progress"
    assert "posix.c:" in heddle(*words, "--", "null_pointer")["message"]


def test_a_race_is_reported_with_both_stacks(heddle, golden):
    shutil.copy(HERE / "cases/stack.cpp", heddle.folder)
    words = "stack.cpp", "--flags", "-DBROKEN", "--seed", 1
    result = heddle("explore", *words, env={**os.environ, "CXX": "g++"})
    text = heddle.run("show", result["trace"], "--html", "page.html").stdout
    golden("program-race.txt", text[: text.index("  trace ")])
    page = (heddle.folder / "page.html").read_text()
    assert "delete node;" in page and "allocated Node#1" in page


def test_gdb_stops_at_the_fault_with_the_programs_own_stack(heddle):
    if not shutil.which("gdb"):
        pytest.skip("needs gdb")
    result = heddle("explore", built(heddle, "posix.c"), "--", "spurious_wake_up", "broken")
    with (
        heddle.folder / heddle.write("commands", "run\nbacktrace\ncontinue\n")
    ).open() as commands:
        done = heddle.run("replay", result["trace"], "--gdb", stdin=commands)
    assert "in wait_or_tell" in done.stdout and "VIOLATED" in done.stdout


def test_a_trace_gives_a_compiler_only_plain_flags(heddle):
    flags = "-DBROKEN -fno-common"
    result = heddle("explore", HERE / "cases/accounts.c", "--flags", flags)
    assert "--flags" in heddle("replay", result["trace"])["message"]
    assert heddle("replay", result["trace"], "--flags", flags)["kind"] == "no-progress"
    assert "changed" in heddle("replay", result["trace"], "--flags", "-O0")["message"]


def test_a_plan_takes_programs(heddle):
    shutil.copy(HERE / "cases/accounts.c", heddle.folder)
    plan = f"""[[explore]]
        programs = "accounts.c"
        flags = ["", "-DBROKEN"]
        [[stress]]
        programs = "{built(heddle, "posix.c")}"
        args = ["rwlock"]
        rounds = 20"""
    *cells, _ = heddle.results("nightly", heddle.write("plan.toml", plan))
    assert [cell["status"] for cell in cells] == ["passed", "failed", "passed"]
    assert (heddle.folder / "heddle-out/latest/cells/0001/page.html").exists()


def test_a_protocols_source_needs_no_build_system(heddle):
    source = heddle.root / "examples/tutorial/stack.cpp"
    (broken,) = heddle.results("explore", source)
    assert broken["verdict"] == "violated"
    assert heddle("replay", broken["trace"])["message"] == broken["message"]
    counter = heddle.root / "examples/ticket_counter.cpp"
    assert heddle("stress", counter, "--backend", "threads", "--rounds", 500)["rounds"] == 500


def test_a_protocol_may_hold_a_librarys_queue(heddle):
    source = HERE / "held_queue.cpp"
    assert heddle("explore", source, "--ops", 2, *LONG)["coverage"] == "exhaustive"
    assert heddle("stress", source, "--rounds", 500)["verdict"] == "holds"
    broken = heddle("explore", source, "--flags", "-DBROKEN", *LONG)
    assert broken["kind"] == "data-race" and broken["operations"] == 2
    assert heddle("replay", broken["trace"])["message"] == broken["message"]


def test_the_time_limit_ends_an_execution_that_would_take_hours(heddle):
    source = """#include <atomic>
#include <thread>
std::atomic<int> x, y;
void work() {
  constexpr auto relaxed = std::memory_order_relaxed;
  for (int n = 0; n < 1500; ++n) x.fetch_add(y.load(relaxed) + 1), y.store(n, relaxed);
}
int main() { std::thread other{work}; work(); other.join(); }
"""
    words = "--strategy", "dpor", "--time", "1s"
    result = heddle("explore", heddle.write("long.cpp", source), *words)
    assert result["verdict"] == "inconclusive" and "the search did not finish" in result["message"]
