"""Generated CUDA programs get the verdicts of their twins among litmus tests, in which every access
is a step and every thread an actor."""

import os
import random

from cuda_support import LONG, built, pytestmark  # noqa: F401

COUNT = int(os.environ.get("HEDDLE_TWINS", "120"))
MAIN = """
int main(int, char** argv) {
  const Test& test = tests[std::atoi(argv[1])];
  int* memory;
  cudaMallocManaged(&memory, 32 * sizeof(int));
  cudaMemset(memory, 0, 32 * sizeof(int));
  test.kernel<<<test.blocks, test.threads>>>(memory);
  cudaDeviceSynchronize();
  return test.is_met(memory);
}
"""


class Twins:
    """Atomics use x and y. Only plain accesses use d, and some do only after they have read a 1."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_one_block = self.random.random() < 0.25
        self.has_data = self.random.random() < 0.5
        self.registers = []
        count = self.random.choice([2, 2, 3])
        self.threads = [self.thread(n) for n in range(count)]
        self.wanted = [(name, self.random.choice([0, 1])) for name in self.registers]

    def thread(self, number):
        """Each instruction is given as a litmus test has it, and as CUDA does."""
        pick = self.random.choice
        steps, last = [], None
        locations = pick([["x", "y"], ["y", "x"], ["x"], ["x", "x"]])
        if self.has_data and number == 0:
            steps.append(self.plain("st.weak d, 1", "*d = 1;", None))
        for location in locations:
            scope = pick(["gpu"] * 12 + ["sys", "cta"])
            if steps and self.random.random() < 0.5:
                steps.append(self.fence())
            kind = pick(["ld", "ld", "st", "st", "atom", "red"])
            if kind in ("st", "red"):
                name = f"{kind}.{pick(['relaxed', 'release'])}.{scope}" + ".add" * (kind == "red")
                cuda = f'asm volatile("{name}.u32 [%0], 1;" :: "l"({location}) : "memory");'
                steps.append(([f"{name} {location}, 1"], f"if (is_first) {cuda}"))
                continue
            last = f"r{len(self.registers)}"
            self.registers.append(f"P{number}:{last}")
            orders = ["relaxed", "acquire"] + ["acq_rel"] * (kind == "atom")
            name, one = f"{kind}.{pick(orders)}.{scope}", ", 1" * (kind == "atom")
            name += ".add" * (kind == "atom")
            operands = f'"=r"({last}) : "l"({location}) : "memory"'
            cuda = f'asm volatile("{name}.u32 %0, [%1]{one};" : {operands});'
            keep = f"out[{last[1:]}] = {last};"
            steps.append(
                (
                    [f"{name} {last}, {location}{one}"],
                    f"int {last} = 0; if (is_first) {{ {cuda} {keep} }}",
                )
            )
        if self.has_data and number > 0 and last:
            if self.random.random() < 0.6:
                steps.append(self.fence())
            steps.append(self.plain("ld.weak r20, d", f"out[{20 + number}] = *d;", last))
        return steps

    def fence(self):
        pick = self.random.choice
        name = f"fence.{pick(['sc', 'acq_rel'])}.{pick(['gpu'] * 4 + ['cta'])}"
        return [name], f'if (is_first) asm volatile("{name};" ::: "memory");'

    def plain(self, litmus, cuda, guard):
        """Where it has a block of its own, another warp makes the access between two barriers."""
        lines = [f"bne {guard}, 1, END", litmus, "END:"] if guard else [litmus]
        condition = f"{guard} == 1" if guard else "true"
        if self.is_one_block:
            return lines, f"if ({condition}) {cuda}"
        return (
            lines,
            f"if (__syncthreads_or({condition}) && threadIdx.x == 32) {cuda} __syncthreads();",
        )

    def litmus(self, condition):
        columns = [[line for lines, _ in steps for line in lines] for steps in self.threads]
        places = [f"P{n}@cta {n * (not self.is_one_block)},gpu 0" for n in range(len(columns))]
        rows = [places] + [
            [column[row] if row < len(column) else "" for column in columns]
            for row in range(max(map(len, columns)))
        ]
        table = "".join(" | ".join(row) + " ;\n" for row in rows)
        return f"PTX twin\n{{ x=0; y=0; d=0; }}\n{table}exists ({condition})\n"

    def condition(self):
        return " /\\ ".join(f"{name} == {value}" for name, value in self.wanted) or "x == 99"

    def kernel(self, number):
        who, first = (
            ("threadIdx.x", "true") if self.is_one_block else ("blockIdx.x", "!threadIdx.x")
        )
        bodies = "".join(
            f"  if ({who} == {n}) {{ {' '.join(cuda for _, cuda in steps)} }}\n"
            for n, steps in enumerate(self.threads)
        )
        return (
            f"__global__ void test{number}(int* out) {{\n"
            f"  int *x = out + 29, *y = out + 30, *d = out + 31;\n"
            f"  bool is_first = {first};\n{bodies}}}\n"
        )

    def entry(self, number):
        met = " && ".join(f"out[{n}] == {value}" for n, (_, value) in enumerate(self.wanted))
        sizes = f"1, {len(self.threads)}" if self.is_one_block else f"{len(self.threads)}, 33"
        return f"{{test{number}, {sizes}, [](int* out) {{ return {met or 'false'}; }}}},\n"


def test_a_kernel_gets_the_verdict_of_its_litmus_test(heddle):
    twins = [Twins(seed) for seed in range(COUNT)]
    heddle.write(
        "twins.cu",
        "#include <cstdlib>\n"
        + "".join(one.kernel(n) for n, one in enumerate(twins))
        + "struct Test { void (*kernel)(int*); int blocks, threads; bool (*is_met)(int*); };\n"
        + f"const Test tests[] = {{{''.join(one.entry(n) for n, one in enumerate(twins))}}};"
        + MAIN,
    )
    program = built(heddle, heddle.folder / "twins.cu", "-w")
    seen = set()
    for n, one in enumerate(twins):
        files = [
            heddle.write(f"{name}.litmus", one.litmus(condition))
            for name, condition in (("all", "x == 99"), ("asked", one.condition()))
        ]
        whole, asked = (heddle("litmus", file) for file in files)
        wanted = {"data-race"} if "race" in whole else set()
        wanted |= {"crash"} if asked["outcome"] == "allowed" else set()
        result = heddle("explore", program, *LONG, "--shrink-time", 0, "--", n)
        assert result.get("kind", "holds") in (wanted or {"holds"}), (n, one.kernel(n), result)
        assert wanted or result["coverage"] != "sampled"
        seen.add(result.get("kind", result["verdict"]))
    assert seen == {"holds", "crash", "data-race"}
