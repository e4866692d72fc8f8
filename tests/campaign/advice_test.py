"""`weaken` and `repair`. Advice is applied to a copy of the source, which `explore` then judges."""

import os
import pathlib
import platform
import re
import shlex
import shutil

import pytest

LONG = "--time", "20m", "--jobs", "1"
NEXT_ORDERS = {
    "seq_cst": ["acq_rel"],
    "acq_rel": ["acquire", "release"],
    "acquire": ["relaxed"],
    "release": ["relaxed"],
    "relaxed": [],
}

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
needs_nvcc = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which(os.environ.get("CUDACXX", "nvcc")),
    reason="needs x86-64 and nvcc",
)

TICKET = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
atomic_int next, serving;
int total;
void* add(void* none) {
  int ticket = atomic_fetch_add_explicit(&next, 1, memory_order_seq_cst);
  while (atomic_load_explicit(&serving, memory_order_seq_cst) != ticket) continue;
  atomic_thread_fence(memory_order_seq_cst);
  total += 1;
  atomic_store_explicit(&serving, ticket + 1, memory_order_seq_cst);
  return none;
}
int main(void) {
  pthread_t threads[3];
  for (int n = 0; n < 3; ++n) pthread_create(&threads[n], 0, add, 0);
  for (int n = 0; n < 3; ++n) pthread_join(threads[n], 0);
  assert(total == 3);
}
"""

TWO_THREADS = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#define GET(at) atomic_load_explicit(&at, memory_order_relaxed)
#define SET(at, to) atomic_store_explicit(&at, to, memory_order_relaxed)
atomic_int x, y, z;
int data, flag, seen;
void* other(void* none) {
%s
  return none;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, other, 0);
%s
}
"""
JOIN = "pthread_join(thread, 0);"

RANKS = """#include <assert.h>
#include <mpi.h>
int main(int argc, char** argv) {
  int rank, size;
  long *cells, one = 1, seen = 0;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_allocate(16, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
  cells[0] = cells[1] = 0;
  MPI_Win_lock_all(0, win);
  MPI_Barrier(MPI_COMM_WORLD);
%s
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
}
"""

KERNEL = """#include <cassert>
#include <cuda/atomic>
__device__ int data, flag;
__global__ void pass() {
  cuda::atomic_ref<int, cuda::thread_scope_system> ready{flag};
  __syncthreads();
  if (blockIdx.x == 0) {
    data = 1;
    ready.store(1, cuda::memory_order_seq_cst);
  } else if (blockIdx.x == 1) {
    while (ready.load(cuda::memory_order_seq_cst) == 0) continue;
    __threadfence();
    assert(data == 1);
  } else {
    ready.store(2, cuda::memory_order_seq_cst);
  }
}
int main() {
  pass<<<2, 1>>>();
  cudaDeviceSynchronize();
}
"""

# Only a third actor can see the two flags in the wrong order, and only the property says so.
RELAY = """#include <heddle/heddle.hpp>
using heddle::Order;
struct Relay {
  explicit Relay(heddle::Setup& setup)
      : first{setup.place<int>("first")}, second{setup.place<int>("second")} {}
  bool step(heddle::Shared& memory) const {
    if (memory.actor() == heddle::Actor{0}) {
      memory.store(first, 1, Order::seq_cst);
      memory.store(second, 1, Order::seq_cst);
    }
    if (memory.actor() != heddle::Actor{2}) return true;
    const int later = memory.load(second, Order::seq_cst);
    return memory.load(first, Order::seq_cst) >= later;
  }
  heddle::Ptr<int> first, second;
};
bool all_agree(heddle::Evidence& evidence) {
  for (const auto& one : evidence.operations()) {
    if (one.result.json() == "false") return false;
  }
  return true;
}
HEDDLE_REGISTER(heddle::protocol<Relay>("relay", "", heddle::operation<&Relay::step>("step"))
  .meant_for("cpu", "threads")
  .property(heddle::ignoring_time(heddle::always("agree", all_agree)))
  .property(heddle::ignoring_time(heddle::always("idle", [](heddle::Evidence&) { return true; }))));
"""


def advised(result, source):
    """Each change, as the start of its line and what it is to be."""
    lines = source.splitlines()
    assert result["verdict"] == "holds" and result["complete"], result
    assert all(lines[one["line"] - 1].strip() == one["source"] for one in result["changes"])
    return [(one["line"], one["to"]) for one in result["changes"]]


def line_of(source, text):
    return next(n for n, line in enumerate(source.splitlines(), 1) if text in line)


def edited(source, changes):
    lines = source.splitlines()
    for line, to in changes:
        orders = r"(?<=memory_order_)\w+|(?<=Order::)\w+"
        lines[line - 1] = "" if to == "removed" else re.sub(orders, to, lines[line - 1])
    return "\n".join(lines) + "\n"


def further_weakenings(source):
    for number, line in enumerate(source.splitlines(), 1):
        for order in re.findall(r"(?:memory_order_|Order::)(\w+)", line):
            yield from ((number, weaker) for weaker in NEXT_ORDERS[order])


def verdict_of(heddle, name, source, *flags):
    return heddle("explore", heddle.write(name, source), "--time", "20m", *flags)["verdict"]


@pytest.mark.parametrize(
    ("protocol", "changes"),
    [
        ("gpu-mutex/unfenced", [("compare_swap", "acquire"), ("exchange", "release")]),
        (
            "gpu-mutex/block-scope",
            [("compare_swap", "acquire device"), ("exchange", "release device")],
        ),
        ("gpu-mutex/plain-unlock", [("write", "relaxed device")]),
        ("gpu-scan/no-fence", [("store", "release")]),
        ("window/signal", [("store", "flush")]),
    ],
)
def test_repair_finds_the_smallest_fix_of_a_protocol(heddle, protocol, changes):
    result = heddle("repair", protocol, *LONG)
    assert result["verdict"] == "holds" and result["complete"] and result["exhausted"]
    assert [(one["action"], one["to"]) for one in result["changes"]] == changes
    assert "expected" not in result


def test_repair_declines_a_wrong_algorithm_with_a_trace_that_replays(heddle):
    result = heddle("repair", "rma-list/two-word", *LONG)
    assert result["verdict"] == "violated" and result["changes"] == []
    assert result["message"].startswith("The fault is in the algorithm")
    assert heddle("replay", result["trace"])["kind"] == result["kind"]
    assert "add a flush after the replace" in " ".join(
        heddle.run("show", result["trace"]).stdout.split()
    )
    refused = heddle("replay", result["trace"], "--backend", "threads")
    assert refused["verdict"] == "error" and "only a machine" in refused["message"]


@needs_x86
def test_weakened_source_holds_and_any_further_weakening_fails(heddle):
    result = heddle("weaken", heddle.write("ticket.c", TICKET), *LONG)
    changes = advised(result, TICKET)
    assert [to for _, to in changes] == ["relaxed", "acquire", "removed", "release"]
    weakened = edited(TICKET, changes)
    assert verdict_of(heddle, "copy.c", weakened) == "holds"
    further = list(further_weakenings(weakened))
    assert further == [(one["line"], one["to"]) for one in result["refused"]] != []
    for one in further:
        assert verdict_of(heddle, "copy.c", edited(weakened, [one])) == "violated"
    for one in result["refused"]:
        assert heddle("replay", one["trace"])["kind"] == one["kind"] == "data-race"


@needs_x86
def test_a_larger_scenario_refutes_advice_and_the_claim_that_caught_it_is_named(heddle):
    result = heddle("weaken", heddle.write("relay.cpp", RELAY), *LONG)
    changes = advised(result, RELAY)
    assert [to for _, to in changes] == ["relaxed", "release", "acquire", "relaxed"]
    caught = {one["property"]: [c["line"] for c in one["caught"]] for one in result["claims"]}
    assert caught == {"agree": [changes[1][0], changes[2][0]], "idle": []}
    assert verdict_of(heddle, "copy.cpp", edited(RELAY, changes), "--actors", "3") == "holds"


@needs_x86
def test_weaken_finds_a_needless_flush_and_keeps_the_others(heddle):
    shutil.copytree(heddle.root / "protocols/rma-list", heddle.folder / "list")
    header = heddle.folder / "list/packed.hpp"
    anchor = "    for (auto next = seen.next;;) {\n"
    header.write_text(header.read_text().replace(anchor, "    memory.flush_all();\n" + anchor))
    source = heddle.folder / "list/packed.cpp"
    source.write_text(source.read_text().replace('"packed"', '"planted"'))
    result = heddle("weaken", "list/packed.cpp", *LONG)
    assert [(one["source"], one["to"]) for one in result["changes"]] == [
        ("memory.flush_all();", "removed")
    ]
    assert [one["verdict"] for one in result["refused"]] == ["violated"] * 3


def test_the_steps_within_a_window_lock_are_not_the_users_to_change(heddle):
    result = heddle("weaken", "rma-list/locked", *LONG)
    assert result["verdict"] == "holds"
    for one in result["changes"] + result["refused"]:
        assert "memory.flush" in one["source"]


@needs_x86
@pytest.mark.parametrize(
    ("first", "second", "changes"),
    [
        (
            "SET(x, 1);\nseen = GET(y);",
            f"SET(y, 1);\nint own = GET(x);\n{JOIN}\nassert(own + seen > 0);",
            ["seq_cst fence", "seq_cst fence"],
        ),
        (
            "data = 1;\nflag = 1;",
            f"while (!flag) continue;\nassert(data == 1);\n{JOIN}",
            ["release", "acquire"],
        ),
        (
            "data = 1;\nSET(x, 1);\nSET(y, 1);\nSET(z, 1);",
            f"if (x) seen = data;\nif (y) seen = data;\nif (z) seen = data;\n{JOIN}",
            ["release fence"],
        ),
    ],
    ids=["store buffering", "a plain flag", "one fence for three stores"],
)
def test_repair_of_a_program_takes_the_fewest_changes(heddle, first, second, changes):
    source = TWO_THREADS % (first, second)
    result = heddle("repair", heddle.write("two.c", source), *LONG)
    assert [to for _, to in advised(result, source)] == changes


@needs_x86
def test_two_loads_on_one_line_are_told_apart_by_their_orders(heddle):
    both = "atomic_load_explicit(&y, memory_order_acquire) + GET(x)"
    source = TWO_THREADS % ("data = 1;\nx = 1;", f"if ({both}) seen = data;\n{JOIN}")
    (change,) = heddle("repair", heddle.write("two.c", source), *LONG)["changes"]
    assert (change["from"], change["to"]) == ("relaxed", "acquire")


@needs_x86
def test_the_order_of_a_swap_that_fails_is_advised_by_itself(heddle):
    swap = "atomic_compare_exchange_strong_explicit(&x, &old, 0, memory_order_acquire, 0)"
    source = TWO_THREADS % ("data = 1;\nx = 1;", f"int old = 0;\nif (!{swap}) seen = data;\n{JOIN}")
    (change,) = heddle("repair", heddle.write("two.c", source), *LONG)["changes"]
    assert (change["to"], change["if_lost"]) == ("acquire", {"from": "relaxed", "to": "acquire"})


@needs_x86
def test_a_protocols_swap_that_needs_acquire_either_way_keeps_both_orders(heddle):
    source = RELAY.replace(
        "memory.load(second, Order::seq_cst)",
        "memory.compare_swap(second, memory.choose(2), 0, Order::seq_cst, Order::seq_cst)",
    ).replace(".property(", ".actors(3, 3).property(", 1)
    result = heddle("weaken", heddle.write("relay.cpp", source), *LONG)
    (swap,) = [one for one in result["changes"] if one["action"] == "compare_swap"]
    assert (swap["to"], swap["if_lost"]["to"]) == ("acquire", "acquire")


@needs_x86
def test_two_stores_that_a_compiler_could_merge_are_both_named(heddle):
    first = "if (GET(y)) {\ndata = 1;\nSET(x, 1);\n} else {\nflag = 1;\nSET(x, 1);\n}"
    source = TWO_THREADS % (first, f"SET(y, 1);\nif (x) seen = data + flag;\n{JOIN}")
    result = heddle("repair", heddle.write("two.c", source), "--flags", "-Os", *LONG)
    assert [to for _, to in advised(result, source)] == ["release", "release"]


@needs_x86
def test_a_barrier_stays_where_a_ready_send_may_need_it(heddle):
    heddle.need("mpi")
    source = RANKS % (
        "MPI_Request request = MPI_REQUEST_NULL;\n"
        "if (rank == 1) MPI_Irecv(&seen, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request);\n"
        "MPI_Barrier(MPI_COMM_WORLD);\n"
        "if (rank == 0) MPI_Rsend(&one, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);\n"
        "MPI_Wait(&request, MPI_STATUS_IGNORE);"
    )
    assert advised(heddle("weaken", heddle.write("ranks.c", source), *LONG), source) == []


@needs_x86
def test_repair_does_not_hide_a_lost_update_by_making_it_atomic(heddle):
    source = TWO_THREADS % ("data += 1;", f"data += 1;\n{JOIN}\nassert(data == 2);")
    result = heddle("repair", heddle.write("two.c", source), *LONG)
    assert (result["kind"], result["changes"]) == ("property", [])
    assert heddle("replay", result["trace"])["kind"] == "property"


@needs_x86
def test_a_librarys_own_atomics_and_a_statics_guard_are_left_alone(heddle):
    source = """#include <memory>
#include <mutex>
#include <thread>
int main() {
  static auto shared = std::make_shared<std::mutex>();
  std::thread other{[copy = shared] { std::lock_guard lock{*copy}; }};
  other.join();
}
"""
    result = heddle("weaken", heddle.write("library.cpp", source), *LONG)
    assert (result["verdict"], result["changes"], result.get("refused")) == ("holds", [], None)


@needs_x86
def test_code_that_was_only_sampled_gets_no_advice(heddle):
    busy = "for (int n = 0; n < 200; ++n) atomic_fetch_add(&x, GET(y) + 1), SET(y, n);"
    source = TWO_THREADS % (busy, f"{busy}\n{JOIN}")
    result = heddle("weaken", heddle.write("busy.c", source), "--time", "2s")
    assert (result["verdict"], result["changes"]) == ("inconclusive", [])


@needs_x86
def test_mpi_programs_gain_a_flush_and_lose_those_that_they_do_not_need(heddle):
    heddle.need("mpi")
    put = "if (rank == 0) MPI_Put(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win);"
    rest = "\nMPI_Barrier(MPI_COMM_WORLD);\nif (rank == 1) assert(cells[0] == 1);"
    broken = RANKS % (put + rest)
    result = heddle("repair", heddle.write("ranks.c", broken), *LONG)
    assert advised(result, broken) == [(line_of(broken, "MPI_Put"), "flush")]

    more = "\nMPI_Win_flush_local(1, win);\nMPI_Win_flush(1, win);"
    source = RANKS % (put + more + rest + "\nMPI_Barrier( MPI_COMM_WORLD );")
    result = heddle("weaken", heddle.write("ranks.c", source), *LONG)
    changes = advised(result, source)
    assert changes == [(line_of(source, text), "removed") for text in ("flush_local", "( MPI")]
    weakened = edited(source, changes)
    assert verdict_of(heddle, "copy.c", weakened) == "holds"
    assert len(result["refused"]) == 3
    for one in result["refused"]:
        assert verdict_of(heddle, "copy.c", edited(weakened, [(one["line"], "removed")])) != "holds"
        assert heddle("replay", one["trace"])["kind"] == one["kind"]


@needs_x86
def test_a_flush_that_only_a_third_rank_needs_is_kept(heddle):
    heddle.need("mpi")
    source = RANKS % (
        "if (rank == 2) MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);\n"
        "MPI_Win_flush(0, win);\nMPI_Barrier(MPI_COMM_WORLD);\nseen = cells[0];"
    )
    result = heddle("weaken", heddle.write("ranks.c", source), *LONG)
    assert advised(result, source) == [] and len(result["refused"]) == 3


@needs_x86
def test_a_put_that_races_with_an_atomic_is_made_atomic(heddle):
    heddle.need("mpi")
    source = RANKS % (
        "if (rank == 0) MPI_Put(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win);\n"
        "if (rank == 1) MPI_Fetch_and_op(0, &seen, MPI_LONG, 1, 0, MPI_NO_OP, win);"
    )
    result = heddle("repair", heddle.write("ranks.c", source), *LONG)
    assert advised(result, source) == [(line_of(source, "MPI_Put"), "atomic")]


@needs_nvcc
def test_a_kernel_is_weakened_only_where_it_has_run(heddle):
    result = heddle("weaken", heddle.write("pass.cu", KERNEL), *LONG)
    expected = [
        ("__syncthreads", "removed"),
        ("store(1", "release device"),
        ("ready.load", "acquire device"),
        ("__threadfence", "removed"),
    ]
    changes = advised(result, KERNEL)
    assert changes == [(line_of(KERNEL, text), to) for text, to in expected]
    weakened = edited(KERNEL, [(line, to.split()[0]) for line, to in changes])
    assert verdict_of(heddle, "copy.cu", weakened.replace("_system", "_device")) == "holds"
    assert [one["kind"] for one in result["refused"]] == ["data-race"] * 4


@needs_nvcc
def test_the_broken_cases_are_repaired(heddle, corpus):
    heddle.need("mpi")
    for name, changes in [
        ("threads/ring.cpp", [(27, "release")]),
        ("cuda/lock.cu", [(11, "acquire"), (15, "release")]),
        ("mpi/signal_wrong.c", [(16, "flush")]),
    ]:
        source = corpus.parent / "cases" / name
        result = heddle("repair", source, "--flags", "-DBROKEN", *LONG)
        assert advised(result, source.read_text()) == changes


@needs_x86
def test_a_race_report_ends_with_a_command_that_repairs_it(heddle):
    source = TWO_THREADS % ("data = VALUE;\nSET(x, 1);", f"if (x) seen = data;\n{JOIN}")
    flags = "--flags", "'-DVALUE=1 + 1'", "--set", "spurious=off", "--", "a b"
    report = heddle.run("explore", heddle.write("a race.c", source), *flags).stdout
    label, program, *words = shlex.split(report.splitlines()[-1])
    assert (label, pathlib.Path(program)) == ("repair", heddle.program)
    assert words == ["repair", "a race.c", *flags]
    assert "store: relaxed -> release" in heddle.run(*words).stdout

    on_each_placement = heddle.run("explore", "gpu-mutex/unfenced", "--actors", "2").stdout
    assert on_each_placement.endswith(" repair gpu-mutex/unfenced\n")
    hang = heddle.run("explore", "gpu-mutex/spin", "--machine", "gpu-lockstep").stdout
    assert hang.startswith("VIOLATED") and " repair " not in hang


@pytest.mark.parametrize(
    ("flags", "words"),
    [(("--machine", "sc"), "no advice"), (("--set", "load-buffering=off"), "may buffer loads")],
)
def test_a_model_that_is_stronger_than_hardware_is_refused(heddle, flags, words):
    result = heddle("weaken", "gpu-mutex/ticket", *flags)
    assert result["verdict"] == "error" and words in result["message"]


def test_weaken_leaves_failing_code_alone(heddle):
    result = heddle("weaken", "gpu-mutex/unfenced", *LONG)
    assert (result["kind"], result["changes"]) == ("data-race", [])
