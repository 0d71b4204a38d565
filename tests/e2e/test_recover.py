"""`loopwright recover`, `apply` and `export`, on OpenScop and on C."""

import json
import random
from dataclasses import replace
from itertools import product

import pytest

from bench.scops import Statement, scop_text

SQUARE = "i n-1-i j m-1-j"
JACOBI = [
    Statement("t i", "t m-1-t i-1 n-2-i", "0 t 0 i 0", "B[i] A[i-1] A[i+1]"),
    Statement("t i", "t m-1-t i-1 n-2-i", "0 t 1 i 0", "A[i] B[i]"),
]
PROGRAM = """
    #include <stdio.h>
    static double A[50][50], B[50][50];
    static void relax(int n, int m) {
    #pragma scop
    %s
    #pragma endscop
    }
    int main(void) {
      for (int i = 0; i < 2500; i++) A[i / 50][i %% 50] = i * 37 %% 101;
      relax(45, 7);
      for (int i = 0; i < 2500; i++) printf("%%a ", A[i / 50][i %% 50]);
    }
    """
SWEEPS = """
    for (int t = 0; t < m; t++) {
      for (int i = 1; i < n; i++) B[0][i] = (A[0][i - 1] + A[0][i + 1]) / 2.0;
      for (int i = 1; i < n; i++) A[0][i] = B[0][i];
    }"""


def at(statements, *times):
    return [replace(s, time=time) for s, time in zip(statements, times, strict=True)]


def steps(script):
    return [line for line in script.splitlines() if line and not line.startswith("#")]


def recover(work, source, target, *options, status=0):
    work.write("source.scop", scop_text(source))
    work.write("target.scop", scop_text(target))
    return work.tool("recover", "source.scop", "target.scop", *options, status=status)


def printing(statements):
    def body(number, statement):
        values = statement.iterators.split()
        return f'printf("{number}{" %d" * len(values)}\\n"{"".join(", " + v for v in values)});'

    return [replace(s, body=body(number, s)) for number, s in enumerate(statements)]


def trace(work, script, scop):
    """The instances that the C for a scop runs, with n = 7 and m = 5."""
    work.write("trace.script", script)
    work.tool("apply", "trace.script", scop, "--unchecked", "-o", "loops.c")
    work.write(
        "main.c", '#include <stdio.h>\nint n = 7, m = 5;\nint main() {\n#include "loops.c"\n}'
    )
    work.run("gcc", "main.c", "-o", "main")
    return [tuple(map(int, line.split())) for line in work.run("./main").stdout.splitlines()]


def test_a_script_names_what_a_person_knows(work):
    named = [replace(s, body=f"S{number + 1}(t, i);") for number, s in enumerate(JACOBI)]
    assert recover(work, named, at(named, "t 2*t+i", "t 2*t+i+1")).stdout == (
        "# for t\n#   for i\n#     S1(t, i);\n#   for i\n#     S2(t, i);\n"
        "skew {S1,S2} i t 2\nshift S2 i 1\nfuse S1 i\n"
    )


def test_the_replay_runs_in_the_targets_order(work):
    source = printing(JACOBI)
    target = at(source, "t/2 2*t+i/3 t 2*t+i", "t/2 2*t+i+1/3 t 2*t+i+1")
    script = recover(work, source, target).stdout

    def time(instance):
        s, t, i = instance
        return t // 2, (2 * t + i + s) // 3, t, 2 * t + i + s, s

    expected = sorted(product(range(2), range(5), range(1, 6)), key=time)
    assert trace(work, script, "source.scop") == expected
    work.tool("apply", "trace.script", "source.scop", "-o", "replay.scop")
    assert trace(work, "", "replay.scop") == expected
    assert steps(work.tool("recover", "replay.scop", "target.scop").stdout) == []


def test_tile_counters_in_a_domain_are_tiles(work):
    source = [Statement("i j", SQUARE, "i j")]
    target = [Statement("a i j", SQUARE + " j-4*a 4*a+3-j", "a i j")]
    assert steps(recover(work, source, target).stdout) == ["tile S0 j 4 at i"]


@pytest.mark.parametrize("priority", ["schedule", "primitive"])
def test_tiles_are_recovered_under_either_priority(work, priority):
    source = [Statement("i j", SQUARE, "i j")]
    done = recover(work, source, at(source, "j/3 i j"), "--alpha-priority", priority)
    assert steps(done.stdout) == ["tile S0 j 3 at i"]


def test_a_union_is_recovered_with_cuts(work):
    source = printing([Statement("i", "i n-1-i", "i")])
    target = at(source, "1 i if 2-i | 0 -i if i-3")
    script = recover(work, source, target).stdout
    assert steps(script)[0] == "cut S0 3<=i"
    assert [i for _, i in trace(work, script, "source.scop")] == [6, 5, 4, 3, 0, 1, 2]
    back = recover(work, target, source).stdout
    assert [i for _, i in trace(work, back, "source.scop")] == list(range(7))


def test_parts_of_a_union_may_overlap_where_they_agree(work):
    source = printing([Statement("i", "i n-1-i", "i if 4-i | i if i-2")])
    work.write("in.scop", scop_text(source))
    assert sorted(trace(work, "shift {S0} i 9", "in.scop")) == [(0, i) for i in range(7)]
    work.write("in.scop", scop_text(at(source, "i if 4-i | i+1 if i-2")))
    done = work.tool("apply", "trace.script", "in.scop", status=1)
    assert "the scattering of S0 gives some instances two times" in done.stderr


def test_several_scops_and_their_json(work):
    one = [Statement("i j", SQUARE, "i j")]
    work.write("a.scop", scop_text(one) + scop_text(one))
    work.write("b.scop", scop_text(at(one, "j i")) + scop_text(at(one, "i -j")))
    script = work.tool("recover", "a.scop", "b.scop").stdout
    assert steps(script) == ["interchange S0 j i", "region 2", "reverse S0 j"]
    work.tool("recover", "a.scop", "b.scop", "--format", "json", "-o", "s.json")
    second = json.loads(work.read("s.json"))["regions"][1]
    assert second["steps"] == [{"primitive": "reverse", "arguments": ["S0", "j"]}]
    assert second["target"] == {"S0": ["0", "i", "0", "-j", "0"]}
    work.tool("apply", "s.json", "a.scop", "-o", "c.scop")
    assert steps(work.tool("recover", "c.scop", "b.scop").stdout) == ["region 2"]
    work.write("s.script", "region 3\n")
    assert "a.scop has 2 regions" in work.tool("apply", "s.script", "a.scop", status=1).stderr


def test_an_illegal_script_names_the_step_and_the_dependence(work):
    work.write("in.scop", scop_text(JACOBI))
    work.write("bad.script", "skew {S0,S1} i t 2\nfuse S0 i\ntile S0 t 4\n")
    done = work.tool("apply", "bad.script", "in.scop", "-o", "out.scop", status=1)
    assert "bad.script: step 2, 'fuse S0 i': it breaks a dependence: " in done.stderr
    assert "S1 writes A[i] after S0 reads A[i - 1]" in done.stderr
    assert not (work.path / "out.scop").exists()
    work.tool("apply", "bad.script", "in.scop", "--unchecked", "-o", "out.scop")


def test_the_check_of_a_scop_agrees_with_enumeration(work):
    source = printing(JACOBI)
    work.write("in.scop", scop_text(source))
    dice, verdicts = random.Random(3), []
    for _ in range(12):
        shift, skew = dice.randrange(3), dice.randrange(4)
        swap = dice.choice(["", "interchange S0 i t"])
        script = f"shift S1 i {shift}\nfuse S0 i\nskew S0 i t {skew}\n{swap}"
        order = trace(work, script, "in.scop")
        last, right = {}, True
        for s, t, i in order:
            reads = [("B", i)] if s else [("A", i - 1), ("A", i + 1)]
            right &= all(last.get(r, -1) == t + s - 1 for r in reads if 1 <= r[1] <= 5)
            last["BA"[s], i] = t
        done = work.tool("apply", "trace.script", "in.scop", status=None)
        assert (done.returncode == 0) == right, script
        verdicts.append(right)
    assert set(verdicts) == {True, False}


def test_a_parallel_loop_is_kept_in_a_scop_and_in_its_c(work):
    work.write("in.scop", scop_text(JACOBI))
    work.write("s.script", "parallel S1 i\nunroll S0 i 4\n")
    done = work.tool("apply", "s.script", "in.scop")
    assert "\nt2\n1\n2\n(null)\n1\n</loop>" in done.stdout
    assert "step 2, 'unroll S0 i 4', is left out" in done.stderr
    work.tool("apply", "s.script", "in.scop", "-o", "out.c")
    _, first, second = work.read("out.c").split("for (int t2")
    assert "#pragma omp parallel for" in first
    assert "#pragma" not in second


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (JACOBI[:1], "source.scop has 2 statements, and target.scop has 1"),
        (
            [JACOBI[0], replace(JACOBI[1], bounds="t m-1-t i-1 n-1-i")],
            "the domains of S1 differ: target.scop has instances with n <= i + 1, and source.scop",
        ),
        ([JACOBI[0], Statement("i", "i-1 n-2-i", "i")], "S1 has 2 iterators in source.scop, and 1"),
        ([JACOBI[0], Statement("k t i", JACOBI[1].bounds + " k p-k", "k t i")], "S1 has a loop k"),
    ],
)
def test_other_statements_are_told_apart(work, target, message):
    assert message in recover(work, JACOBI, target, status=1).stderr


def test_a_malformed_file_gets_its_line(work):
    lines = scop_text(JACOBI).splitlines()
    row = lines.index("DOMAIN") + 2
    work.write("bad.scop", "\n".join([*lines[:row], "1 0 x", *lines[row + 1 :]]))
    work.write("empty.script", "")
    done = work.tool("apply", "empty.script", "bad.scop", status=1)
    assert f"bad.scop:{row + 1}: expected a row of numbers, not 'x'" in done.stderr


def test_wrong_calls(work):
    done = recover(work, JACOBI, JACOBI, "--beta-strategy", "fast", status=2)
    assert "maxfuse, maxsplit, isolate" in done.stderr
    assert "overwrite" in recover(work, JACOBI, JACOBI, "-o", "source.scop", status=2).stderr


def test_c_that_was_transformed_by_hand_is_explained(work):
    work.write("plain.c", PROGRAM % SWEEPS)
    fused = """
        for (int t = 0; t < m; t++)
          for (int x = 2 * t + 1; x < 2 * t + n + 1; x++) {
            int i = x - 2 * t;
            if (i < n) B[0][i] = (A[0][i - 1] + A[0][i + 1]) / 2.0;
            if (i > 1) A[0][i - 1] = B[0][i - 1];
          }"""
    work.write("fused.c", PROGRAM % fused)
    script = work.tool("recover", "plain.c", "fused.c").stdout
    assert steps(script) == ["skew {S0,S1} i t 2", "shift S1 i 1", "fuse S0 i"]

    work.write("s.script", script + "tile S0 t 4\ntile S0 i 16 at t\n")
    work.tool("apply", "s.script", "plain.c", "-o", "out.c")
    for name in ("plain", "out"):
        work.run("gcc", "-O1", f"{name}.c", "-o", name)
    assert work.run("./out").stdout == work.run("./plain").stdout
    assert work.profile("./out")[0]["optimised_calls"] == 1

    work.tool("apply", "s.script", "plain.c", "-o", "out.scop")
    assert len(steps(work.tool("recover", "plain.c", "out.scop").stdout)) == 5
    work.write("empty.script", "")
    work.tool("apply", "empty.script", "out.scop", "-o", "loops.c")
    work.write("again.c", PROGRAM % '#include "loops.c"')
    work.run("gcc", "again.c", "-o", "again")
    assert work.run("./again").stdout == work.run("./plain").stdout


def test_hand_made_tiles_in_c_are_recovered(work):
    body = "A[i][j] = B[j][i];"
    work.write("a.c", PROGRAM % f"for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) {body}")
    tiled = f"""
        for (int ii = 0; ii < n; ii += 8)
          for (int j = 0; j < m; j++)
            for (int i = ii; i < n && i < ii + 8; i++) {body}"""
    work.write("b.c", PROGRAM % tiled)
    assert steps(work.tool("recover", "--as-written", "a.c", "b.c").stdout) == ["tile S0 i 8 at j"]


def test_a_countdown_in_c_is_matched_by_its_subscripts(work):
    work.write("a.c", PROGRAM % "for (int i = n - 1; i >= 0; i--) A[0][i] = B[0][i];")
    work.write("b.scop", scop_text([Statement("i", "i n-1-i", "i", "A[0][i] B[0][i]")]))
    work.write("s.script", work.tool("recover", "a.c", "b.scop", "--format", "json").stdout)
    assert json.loads(work.read("s.script"))["regions"][0]["target"] == {"S0": ["0", "n-i-1", "0"]}


def test_an_export_names_each_step_that_its_tool_lacks(work):
    work.write("in.scop", scop_text([Statement("i j", SQUARE, "0 i 0 j 0", "A[i][j]")]))
    work.write("s.script", "skew S0 j i\ntile S0 i 4\nreverse S0 j\nparallel S0 j\n")
    for tool in ("halide", "tvm", "mlir"):
        said = work.tool("export", "s.script", "in.scop", "--format", tool, status=1).stderr
        assert "step 1, 'skew S0 j i'" in said
        assert "step 2" not in said
        assert "step 3, 'reverse S0 j'" in said
    said = work.tool("export", "s.script", "in.scop", "--format", "clay", status=1).stderr
    assert "Clay cannot express this script:\n  step 4, 'parallel S0 j'" in said


def test_clays_signs_and_betas(work):
    target = at(JACOBI, "t 2*t+i+n 1", "t 2*t+i 0")
    assert steps(recover(work, JACOBI, target, "--format", "clay").stdout) == [
        "fuse([0,0]);",
        "reorder([0,0], [1,0]);",
        "skew([0], 2, 1, -2);",
        "shift([0,0,1], 2, [-1,0,0], 0);",
    ]


def test_a_body_may_have_comments_and_an_unknown_extension_is_named(work):
    body = 'printf("%d%.0s\\n", i, "#"); # prints\n# and no more'
    text = scop_text([Statement("i", "i 2-i", "0 i 0", body=body)])
    work.write("a.scop", text.replace("</OpenScop>", "<weather>\nfine\n</weather>\n</OpenScop>"))
    assert trace(work, "reverse S0 i", "a.scop") == [(2,), (1,), (0,)]
    done = work.tool("apply", "trace.script", "a.scop", "-o", "b.scop")
    assert done.stderr == "a.scop: remark: the extension <weather> is ignored\n"
