"""Maths, extremes and flags are vectorised where they may be, and keep their meaning."""

import re

import pytest

EXACT = ["fabs", "sqrt", "floor", "ceil", "trunc", "round", "copysign", "fmin", "fmax", "fmod"]
EXACT += ["rint", "nearbyint"]
CLOSE = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "pow", "hypot", "erf"]
CLOSE += ["erfc", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"]
BINARY = ["copysign", "fmin", "fmax", "fmod", "pow", "hypot", "atan2"]

MATHS = """
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
enum {{ N = 1003 }};
static {type} x[N], y[N], got[N];
static int wrong(const char *name, int i, {type} wanted, int ulps) {{
  {type} low = wanted, high = wanted;
  for (; ulps > 0 && isfinite(wanted); ulps--)
    low = nextafter{suffix}(low, -INFINITY), high = nextafter{suffix}(high, INFINITY);
  const int tie = name[1] == 'm' && x[i] == y[i];
  if (isnan(wanted) ? isnan(got[i])
                    : got[i] >= low && got[i] <= high &&
                          (tie || !signbit(got[i]) == !signbit(wanted))) return 0;
  return printf("%s(%a, %a) = %a, not %a\\n", name, x[i], y[i], got[i], wanted);
}}
int main(int argc, char **argv) {{
  const {type} special[] = {{0, -0.0, 1, -1, 0.5, -2.5, INFINITY, -INFINITY, NAN, 1e-40, 1e30, 99}};
  const int n = N + 1 - argc;
  for (int i = 0; i < N; i++) {{
    x[i] = i < 144 ? special[i % 12] : (i * 37 % 1001 - 300) / (i % 2 ? 701.0 : 16.0);
    y[i] = i < 144 ? special[i / 12] : (i * 11 % 97 - 40) / 8.0;
  }}
  {checks}
}}
"""
CHECK = """
#pragma loopwright
  for (int i = 0; i < n; i++) got[i] = {name}({arguments});
  for (int i = 0; i < n; i++) wrong("{name}", i, {name}({arguments}), {ulps});
"""


def maths_program(functions, suffix):
    checks = [
        CHECK.format(
            name=name + suffix,
            arguments="x[i], y[i]" if name in BINARY else "x[i]",
            ulps=0 if name in EXACT else 4,
        )
        for name in functions
    ]
    return MATHS.format(type="float" if suffix else "double", suffix=suffix, checks="".join(checks))


@pytest.mark.parametrize("suffix", ["", pytest.param("f", marks=pytest.mark.full)])
def test_every_function_is_within_four_ulp(work, suffix):
    work.write("app.c", maths_program(EXACT + CLOSE, suffix))
    work.tool("gcc", "-O1", "-march=native", "app.c", "-lm")
    assert work.run("./a.out").stdout == ""
    symbols = work.run("nm", "a.out").stdout
    assert set(re.findall(r"_ZGV\w+v_(\w+)", symbols)) == {name + suffix for name in CLOSE}


@pytest.mark.parametrize(
    "build",
    [
        ["gcc", "-static", "app.c", "-lm"],
        ["g++", "-march=haswell", "-Wl,--as-needed", "-xc++", "app.c"],
        ["clang-19", "-march=native", "-fPIC", "-Wl,--as-needed", "app.c", "-lm"],
    ],
    ids=["static", "c++", "pic"],
)
def test_vector_maths_links_with_libm_alone(work, build):
    work.write("app.c", maths_program(["exp", "tanh", "pow", "round", "fmin"], "f"))
    work.tool(*build, "-O2")
    assert work.run("./a.out").stdout == ""
    assert re.search(r"_ZGV\w+_expf", work.run("nm", "a.out").stdout)
    if "-static" not in build:
        assert "libmvec" in work.run("readelf", "-d", "a.out").stdout


def test_a_shared_object_may_borrow_the_programs_libm(work):
    work.write("plugin.c", maths_program(["exp"], "").replace("main", "check"))
    work.write(
        "host.c",
        """#include <dlfcn.h>
        #include <math.h>
        int main(int argc, char **argv) {
          void *plugin = dlopen("./plugin.so", RTLD_NOW);
          if (!plugin || exp(argc) < 1) return 1;
          ((int (*)(int, char **))dlsym(plugin, "check"))(argc, argv);
        }""",
    )
    work.tool("gcc", "-O2", "-march=native", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so")
    work.run("gcc", "host.c", "-lm")
    assert work.run("./a.out").stdout == ""


REDUCING = """
#include <math.h>
#include <stdio.h>
enum {{ N = 3001 }};
static float x[N];
static int k[N];
static unsigned char u[N];
{functions}
int main(int argc, char **argv) {{
  const float starts[] = {{0, -0.0f, 1, 5, NAN, -INFINITY, INFINITY}};
  for (int data = 0; data < 4; data++) {{
    for (int i = 0; i < N; i++) {{
      k[i] = data ? i * 7919 % 1009 - 4 * data : 1, u[i] = k[i] % 200 + 3;
      x[i] = data == 0 ? i % 7 == 3 ? -0.0f : 0 : data == 1 ? NAN : i % 97 ? k[i] : NAN;
    }}
    for (int s = 0; s < 7; s++) {{
      const float start = starts[s];
      const int n = N - argc;
      {calls}
    }}
  }}
}}
"""
# The type, the update of m, and whether its terms may come in any order.
UPDATES = [
    ("int", "if (k[i] > m) m = k[i];", True),
    ("int", "if (k[i] % 2) m = m <= k[i] ? m : k[i];", True),
    ("unsigned char", "m = u[i] > m ? u[i] : m;", True),
    ("float", "if (fabsf(x[i]) > m) m = fabsf(x[i]);", True),
    ("float", "m = x[i] * x[i] < m ? x[i] * x[i] : m;", True),
    ("float", "m = fmin(m, x[i] + 7);", True),
    ("float", "m = fmaxf(x[i] + 7, m);", True),
    ("float", "if (x[i] > m) m = x[i];", False),
    ("float", "m = m > fabsf(x[i]) ? m : fabsf(x[i]);", False),
    ("float", "if (fabsf(x[i]) >= m) m = fabsf(x[i]);", False),
    ("int", "m = k[i] > 0 && m;", True),
    ("int", "m = k[i] < -9 || m;", True),
    ("int", "m = m && k[i];", False),
]


def test_extremes_and_flags_are_reordered_only_where_it_cannot_show(work):
    functions, calls = "", ""
    for number, (kind, update, _) in enumerate(UPDATES):
        functions += f"""{kind} f{number}(int n, {kind} m) {{
            #pragma loopwright
            for (int i = 0; i < n; i++) {update}
            return m; }}\n"""
        start = "start" if kind == "float" else "s"
        calls += f'printf("%d %g\\n", {number}, (double)f{number}(n, {start}));\n'
    work.write("app.c", REDUCING.format(functions=functions, calls=calls))
    work.run("gcc", "app.c", "-o", "plain", "-lm")
    for pick in ["best", "random:3"]:
        work.tool(f"--pick={pick}", "gcc", "-O1", "-march=native", "-fopenmp", "app.c", "-lm")
        env = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
        assert work.run("./a.out", env=env).stdout == work.run("./plain").stdout
    details = work.tool("explain", "app.c", "--", "-march=native").stdout.split("Details of")[1:]
    assert ["vectorize" in text for text in details] == [free for _, _, free in UPDATES]


@pytest.mark.parametrize(("use", "vectorised"), [("expf(x[j] - top)", True), ("top", False)])
def test_a_maximum_is_reordered_if_its_uses_hide_the_sign_of_zero(work, use, vectorised):
    work.write(
        "app.c",
        f"""#include <math.h>
        void f(int n, const float *x, float *y) {{
        #pragma loopwright
        {{ float top = -1e30f;
          for (int j = 0; j < n; j++) if (x[j] > top) top = x[j];
          for (int j = 0; j < n; j++) y[j] = {use}; }} }}""",
    )
    assert ("accumulate S1 top" in work.tool("explain", "app.c").stdout) == vectorised


def test_a_condition_sees_a_store_through_the_same_pointer(work):
    work.write(
        "app.c",
        """#include <stdio.h>
        void f(int n, float *out, const float *in, float *mark) {
        #pragma loopwright
          for (int i = 0; i < n; i++) {
            if (in[i] > 0) out[i] = in[i] - 5;
            if (in[i] > 0) mark[i] = out[i];
          } }
        static float a[999], mark[999];
        int main(void) {
          float sum = 0;
          for (int i = 0; i < 999; i++) a[i] = i % 9;
          f(999, a, a, mark);
          for (int i = 0; i < 999; i++) sum += mark[i];
          printf("%g", sum);
        }""",
    )
    for pick in ["best", "random:1", "random:2"]:
        work.tool(f"--pick={pick}", "gcc", "-O1", "-march=native", "app.c")
        assert work.run("./a.out").stdout == "666"
