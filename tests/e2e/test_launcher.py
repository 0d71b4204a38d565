"""`loopwright COMPILER ARGS...` does what the compiler would, with the regions rewritten."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from workspace import TOOL, Workspace

COMPILERS = pytest.mark.parametrize("cc", ["gcc", "clang-19"])

SCALE = """
    #include "factor.h"
    void scale(int n, int *a) {
    #pragma omp autotune for map(tofrom: a[0:n])
      for (int i = 0; i < n; i++) a[i] *= FACTOR;
    }
    const char *source = __FILE__, *(*header)(void) = here;
    const int line = __LINE__;
"""
FACTOR = """
    #ifndef FACTOR
    #define FACTOR 3
    #endif
    static const char *here(void) { return __FILE__; }
"""
MAIN = r"""
    #include <stdio.h>
    #ifdef __cplusplus
    extern "C" {
    #endif
    void scale(int, int *);
    extern const char *source, *(*header)(void);
    extern const int line;
    #ifdef __cplusplus
    }
    #endif
    int main(void) {
      int a[50];
    #pragma loopwright
      for (int i = 0; i < 50; i++) a[i] = i;
      scale(50, a);
      printf("%d %s %s %d\n", a[49], source, header(), line);
    }
"""
PRINTED = "147 src/scale.c src/factor.h 7\n"


def write_project(work: Workspace, folder: str = "src") -> None:
    work.write(f"{folder}/scale.c", SCALE)
    work.write(f"{folder}/factor.h", FACTOR)
    work.write("main.c", MAIN)


@pytest.fixture
def project(work: Workspace) -> Workspace:
    write_project(work)
    return work


def functions_reached(work: Workspace, program: str = "./app") -> list[str]:
    return sorted(region["function"] for region in work.profile(program))


def listing(work: Workspace) -> set[Path]:
    return {path for path in work.path.rglob("*") if path.is_file()}


@COMPILERS
def test_several_files_are_compiled_and_linked(project: Workspace, cc: str) -> None:
    done = project.tool(cc, "-O2", "-Wall", "-fopenmp", "src/scale.c", "main.c", "-o", "app")
    assert done.stderr == ""
    assert project.run("./app").stdout == PRINTED
    assert functions_reached(project) == ["main", "scale"]


@COMPILERS
@pytest.mark.parametrize(("stage", "suffix"), [("-c", ".o"), ("-S", ".s")])
def test_outputs_have_their_usual_names(
    project: Workspace, cc: str, stage: str, suffix: str
) -> None:
    project.tool(cc, stage, "src/scale.c", "main.c")
    project.tool(cc, "scale" + suffix, "main" + suffix, "-oapp")
    assert project.run("./app").stdout == PRINTED
    assert functions_reached(project) == ["main", "scale"]


@COMPILERS
def test_preprocessed_output_builds_with_the_plain_compiler(project: Workspace, cc: str) -> None:
    text = project.tool(cc, "-E", "-fopenmp", "src/scale.c").stdout
    project.tool(cc, "-E", "-fopenmp", "src/scale.c", "-o", "scale.i")
    assert project.read("scale.i") == text
    assert '"src/factor.h"' in text
    assert "loopwright-" not in text
    project.run(cc, "-fopenmp", "scale.i", "main.c", "-o", "app")
    assert project.run("./app").stdout == PRINTED
    assert functions_reached(project) == ["scale"]


@COMPILERS
@pytest.mark.parametrize(
    "flags",
    [
        "-c -MD",
        "-c -MMD -MP -o src/out.o",
        "-c -MMD -MF deps.d -MT goal",
        "-c -Wp,-MMD,deps.d",
        "-MMD -shared -fPIC",
        "-MMD -shared -fPIC -o lib.so",
        "-MM -o deps.d",
    ],
)
def test_dependency_files_are_the_compilers_own(project: Workspace, cc: str, flags: str) -> None:
    def dependencies(*launcher: Path) -> dict[Path, list[str]]:
        project.run(*launcher, cc, *flags.split(), "src/scale.c")
        found = {p: p.read_text().replace("\\\n", "").split() for p in project.path.rglob("*.d")}
        for path in found:
            path.unlink()
        return found

    want = dependencies()
    assert want
    assert dependencies(TOOL) == want


def test_dependencies_may_go_to_standard_output(project: Workspace) -> None:
    text = project.tool("gcc", "-c", "-MMD", "-MF", "-", "src/scale.c").stdout
    assert text.replace("\\\n", "").split() == ["scale.o:", "src/scale.c", "src/factor.h"]


def test_make_rebuilds_when_the_schedules_file_changes(project: Workspace) -> None:
    schedules = project.write("loopwright.schedules", "version 1\n")
    project.write("Makefile", "scale.o: src/scale.c\n\t$(CC) -MMD -c $<\n-include scale.d\n")
    project.run("make", f"CC={TOOL} gcc")
    project.run("make", "--question")
    later = (project.path / "scale.o").stat().st_mtime + 1
    os.utime(schedules, (later, later))
    project.run("make", "--question", status=1)
    schedules.unlink()
    project.run("make", f"CC={TOOL} gcc")


@COMPILERS
@pytest.mark.parametrize("folder", ["my src #1 $x", 'a"b', "é"])
def test_odd_paths_stay_as_they_are(work: Workspace, cc: str, folder: str) -> None:
    write_project(work, folder)
    results = []
    for launcher in ([], [TOOL]):
        work.run(*launcher, cc, "-c", "-MMD", f"{folder}/scale.c")
        work.run(cc, "scale.o", "main.c", "-o", "app")
        results.append((work.run("./app").stdout, work.read("scale.d").replace("\\\n", "").split()))
    assert results[1] == results[0]
    assert functions_reached(work) == ["scale"]


def test_a_header_beside_the_source_does_not_hide_one_from_another_folder(
    project: Workspace,
) -> None:
    project.write("src/scale.c", '#include "outer.h"\n' + project.read("src/scale.c"))
    project.write("src/inner.h", "#error the wrong one\n")
    project.write("first/outer.h", '#include "inner.h"\n')
    project.write("second/inner.h", "#define FACTOR 2\n")
    project.tool("gcc", "-I", "first", "-Isecond", "src/scale.c", "main.c", "-o", "app")
    assert project.run("./app").stdout.startswith("98 ")
    assert functions_reached(project) == ["main", "scale"]


@COMPILERS
def test_builds_with_debug_information_are_reproducible(project: Workspace, cc: str) -> None:
    for name in ("one.o", "two.o"):
        project.tool(cc, "-O2", "-g", "-c", "src/scale.c", "-o", name)
    assert (project.path / "one.o").read_bytes() == (project.path / "two.o").read_bytes()


def test_the_users_prefix_map_reaches_the_source_and_its_headers(project: Workspace) -> None:
    source = project.path / "src/scale.c"
    project.tool("gcc", f"-ffile-prefix-map={project.path}=/x", source, "main.c", "-o", "app")
    assert project.run("./app").stdout == "147 /x/src/scale.c /x/src/factor.h 7\n"


def test_languages_follow_x_and_the_compilers_name(project: Workspace) -> None:
    (project.path / "src/scale.c").rename(project.path / "src/scale.txt")
    project.tool("gcc", "-x", "c", "src/scale.txt", "-x", "none", "main.c", "-o", "app")
    assert functions_reached(project) == ["main", "scale"]

    project.write("main.c", project.read("main.c").replace("int a[50];", "int a[50]{}; bool b;"))
    project.tool("g++", "-xc", "src/scale.txt", "-xnone", "-c")
    project.tool("g++", "main.c", "scale.o", "-o", "app")
    assert functions_reached(project) == ["main", "scale"]


@COMPILERS
def test_response_files_are_read(project: Workspace, cc: str) -> None:
    project.write("outer.rsp", "'-DFACTOR=(1 + 1)'\n@inner.rsp -o \"my app\"")
    project.write("inner.rsp", "src/scale.c\r\nmain.c")
    project.tool(cc, "@outer.rsp")
    assert project.run("./my app").stdout.startswith("98 ")
    assert functions_reached(project, "./my app") == ["main", "scale"]


def test_a_marker_may_come_from_a_flag_or_a_header(work: Workspace) -> None:
    work.write("app.c", "int a[9]; int main(void) { FAST for (int i = 0; i < 9; i++) a[i] = i; }")
    work.write("fast.h", '#define FAST _Pragma("omp autotune for")\n')
    for flags in (["-include", "fast.h"], ['-DFAST=_Pragma("loopwright")']):
        work.tool("clang-19", "-fopenmp", *flags, "app.c", "-o", "app")
        assert functions_reached(work) == ["main"]


@COMPILERS
def test_a_marker_in_a_header_is_hidden_from_the_compiler(work: Workspace, cc: str) -> None:
    work.write(
        "src/sum.h",
        """
        static int sum(int n) {
          int total = 0;
        #pragma omp autotune for reduction(+: total)
          for (int i = 0; i < n; i++) total += i;
          return total + __LINE__;
        }
        """,
    )
    work.write("src/app.c", '#include "sum.h"\nint main(void) { return sum(5); }\n')
    done = work.tool(cc, "-fopenmp", "-Wall", "-Werror", "-MMD", "src/app.c", "-o", "app")
    assert done.stderr == ""
    work.run("./app", status=15)
    assert work.read("app.d").replace("\\\n", "").split() == ["app:", "src/app.c", "src/sum.h"]


def test_a_hardware_hint_beyond_the_target_gets_a_remark(project: Workspace) -> None:
    project.write("main.c", MAIN.replace("loopwright", "loopwright hardware(avx2)"))
    assert "built for sse2, not avx2" in project.tool("--target=sse2", "gcc", "-c", "main.c").stderr
    assert project.tool("--target=avx512", "gcc", "-c", "main.c").stderr == ""


def test_the_source_is_read_under_the_compilers_own_flags(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        #if defined __clang__ || !defined __OPTIMIZE__ || WAY != 2
        #define VALUE 1
        #else
        #define VALUE 200
        #endif
        char c[40];
        int a[40];
        int main(void) {
        #pragma omp autotune for
          for (int i = 0; i < 40; i++) { c[i] = VALUE; a[i] = c[i] / 2; }
          return a[39];
        }
        """,
    )
    work.tool("--pick=random:1", "gcc", "-O1", "-Wp,-DWAY=2", "-funsigned-char", "app.c")
    work.run("./a.out", status=100)


def test_other_commands_reach_the_compiler_untouched(work: Workspace) -> None:
    work.write("cc", '#!/bin/sh\nprintf "[%s]" "$@"; exit 9\n').chmod(0o755)
    work.write("plain.c", "// #pragma omp autotune for\nint x;\n")
    done = work.tool("--fp=strict", "./cc", "--help", "tune", "--", "", "plain.c", "@no", status=9)
    assert done.stdout == "[--help][tune][--][][plain.c][@no]"
    assert work.tool("gcc", "--version").stdout == work.run("gcc", "--version").stdout


def test_the_compilers_errors_point_at_the_users_lines(project: Workspace) -> None:
    text = project.read("src/scale.c")
    project.write("src/scale.c", text + "static int unused;\n")
    done = project.tool("gcc", "-Wall", "-Werror", "-c", "src/scale.c", status=1)
    assert "src/scale.c:8:12: error" in done.stderr

    project.write("src/scale.c", text + "int broken = ;\n")
    assert "src/scale.c:8:14" in project.tool("gcc", "-c", "src/scale.c", status=1).stderr
    assert "-mnonsense" in project.tool("gcc", "-mnonsense", "-c", "main.c", status=1).stderr


def test_a_malformed_directive_is_an_error_and_builds_nothing(project: Workspace) -> None:
    project.write("src/scale.c", project.read("src/scale.c").replace("tofrom", "onto"))
    before = listing(project)
    done = project.tool("gcc", "-c", "main.c", "src/scale.c", status=1)
    assert done.stderr.startswith("src/scale.c:3:30: error: ")
    assert listing(project) == before


REFUSED = """
    int putchar(int), a[3][9];
    int main(void) {
    #pragma omp autotune for
      for (int i = 0; i < 3; i++) {
        putchar('a' + i);
    #pragma omp autotune for
        for (int j = 0; j < 9; j++) a[i][j] = j;
      }
      return a[2][8] != 8;
    }
"""


@COMPILERS
def test_a_refused_nest_gets_a_remark_and_its_inner_one_is_taken(work: Workspace, cc: str) -> None:
    work.write("app.c", REFUSED)
    command = [cc, "-fopenmp", "-Wall", "-Werror", "app.c", "-o", "app"]
    assert work.tool(*command).stderr == (
        "app.c:5: remark: the region marked at line 3 is left as written: it calls 'putchar'\n"
    )
    assert work.run("./app").stdout == "abc"
    assert [(r["line"], r["calls"]) for r in work.profile("./app")] == [(6, 3)]
    assert work.tool(*command, env={"LOOPWRIGHT_FLAGS": "--quiet"}).stderr == ""


@pytest.mark.parametrize(
    ("flag", "reason"),
    [("-ftrapv", "-ftrapv"), ("-std=c89", "C99"), ("-ffreestanding", "hosted")],
)
def test_flags_that_change_the_meaning_leave_loops_as_written(
    work: Workspace, flag: str, reason: str
) -> None:
    work.write(
        "app.c",
        "int a[9], i;\nint main(void) {\n#pragma loopwright\n"
        "for (i = 0; i < 9; i++) a[i] = i;\nreturn a[8]; }\n",
    )
    assert reason in work.tool("gcc", flag, "-Wall", "-Werror", "app.c").stderr
    work.run("./a.out", status=8)


def test_c_that_only_gcc_reads_is_built_as_written(work: Workspace) -> None:
    work.write(
        "app.c",
        """
        int main(void) {
          int sum = 0;
          int twice(int x) { return 2 * x; }
        #pragma omp autotune for
          for (int i = 0; i < 4; i++) sum += twice(i);
          return sum;
        }
        """,
    )
    assert "Clang cannot read it: app.c:3:" in work.tool("gcc", "-Wall", "-Werror", "app.c").stderr
    work.run("./a.out", status=12)


def test_names_like_ours_are_safe(work: Workspace) -> None:
    text = (
        "int NAME[9];\nint main(void) {\n#pragma loopwright\n"
        "for (int i = 0; i < 9; i++) NAME[i] = i;\nreturn NAME[8]; }\n"
    )
    for name, clashes in (("lw_flux", False), ("lw_r0_arg", False), ("lw_mode", True)):
        work.write("app.c", text.replace("NAME", name))
        assert (name in work.tool("gcc", "app.c").stderr) == clashes
        work.run("./a.out", status=8)


def test_cmake_builds_through_the_launcher_and_knows_when_it_is_done(project: Workspace) -> None:
    project.write("loopwright.schedules", "version 1\n")
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(App C)
        add_executable(app main.c src/scale.c)
        """,
    )
    project.run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_C_COMPILER_LAUNCHER={TOOL}")
    project.run("ninja", "-Cbuild")
    assert functions_reached(project, "build/app") == ["main", "scale"]
    assert "no work to do" in project.run("ninja", "-Cbuild").stdout


def test_only_and_skip_choose_regions(project: Workspace) -> None:
    for options, reached in (
        (["--only", "scale"], ["scale"]),
        (["--only=scale.c:3,main.c"], ["main", "scale"]),
        (["--only=cale.c"], []),
        (["--skip", "./src/scale.c", "--skip=main.c:1"], ["main"]),
    ):
        project.tool(*options, "clang-19", "-fopenmp", "src/scale.c", "main.c", "-o", "app")
        assert functions_reached(project) == reached


def test_an_interrupted_build_leaves_no_temporary_files(project: Workspace) -> None:
    script = '#!/bin/sh\ncase "$*" in *-dM*) exec gcc "$@";; esac\necho started; exec sleep 300\n'
    project.write("cc", script).chmod(0o755)
    scratch = project.path / "scratch"
    scratch.mkdir()
    command = ["env", f"TMPDIR={scratch}", str(TOOL), "./cc", "-c", "main.c"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True) as build:
        assert build.stdout
        assert build.stdout.readline() == "started\n"
        build.terminate()
    assert build.returncode == 128 + signal.SIGTERM
    assert not list(scratch.iterdir())
