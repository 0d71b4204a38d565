"""Real build tools, caches and debuggers around `loopwright COMPILER`."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from workspace import TOOL, Workspace

COMPILERS = pytest.mark.parametrize("cc", ["gcc", "clang-19"])
SCHEDULES = "loopwright.schedules"
ON_PATH = {"PATH": f"{TOOL.parent}{os.pathsep}{os.environ['PATH']}"}

KERNEL = """
    #include "kernel.h"
    void square(int n, int *c, const int *a) {
    #pragma omp autotune for
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++)
            c[i * n + j] += a[i * n + k] * a[k * n + j];
    }
"""
MARKER, BODY = 3, 7
HEADER = """
    #ifndef KERNEL_H
    #define KERNEL_H
    void square(int n, int *c, const int *a);
    void clear(int n, int *c);
    #endif
"""
# The program never calls it, so it never gets an entry.
UNUSED = """
    #include "kernel.h"
    void clear(int n, int *c) {
    #pragma loopwright
      for (int i = 0; i < n; i++) c[i] = 0;
    }
"""
MAIN = r"""
    #include <stdio.h>
    #include "kernel.h"
    enum { N = 64 };
    static int a[N * N], c[N * N];
    int main(void) {
      for (int i = 0; i < N * N; i++) a[i] = i % N;
      square(N, c, a);
      printf("%d\n", c[N * N - 1]);
      return 0;
    }
"""
PRINTED = f"{63 * sum(range(64))}\n"
MAKEFILE = """
    app: main.o kernel.o unused.o
    \t$(CC) $(CFLAGS) $^ -o $@
    -include *.d
"""
PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(App C)
    add_executable(app main.c kernel.c unused.c)
"""


def write_project(work: Workspace) -> Workspace:
    files = {"kernel.c": KERNEL, "kernel.h": HEADER, "unused.c": UNUSED, "main.c": MAIN}
    for name, text in {**files, "Makefile": MAKEFILE, "CMakeLists.txt": PROJECT}.items():
        work.write(name, text)
    return work


@pytest.fixture
def project(work: Workspace) -> Workspace:
    return write_project(work)


@pytest.fixture
def odd_project(work: Workspace) -> Workspace:
    return write_project(Workspace(work.path / 'Zoë\'s code: "new"; 100%'))


def outcome(work: Workspace, *command: str) -> str:
    """How the program's one call of the region runs."""
    [region] = work.profile(*(command or ["./app"]))
    [name] = [name for name, calls in region["outcomes"].items() if calls]
    return str(name)


def write_empty_entry(work: Workspace) -> None:
    """An entry that keeps `square` as written, which shows in its outcome."""
    text = work.tool("explain", "kernel.c", "--", "gcc").stdout
    key = re.search(r"target=\S+ compiler=\S+ fp=\w+", text)
    form = re.search(r"Normal form (\w+)", text)
    assert key
    assert form
    work.write(SCHEDULES, f"version 1\nregion {form[1]} {key[0]} threads=1 size=5\n")


def tune(work: Workspace, *command: str) -> str:
    return work.tool("tune", "--budget", "0s", "--", *(command or ["./app"])).stderr


def compiled(output: str) -> list[str]:
    """The sources that a build tool says it compiled."""
    return sorted(set(re.findall(r"(\w+)\.c\b", output)))


def make(work: Workspace, *settings: str) -> list[str]:
    return compiled(work.run("make", "CC=loopwright gcc", *settings, env=ON_PATH).stdout)


def cmake_build(work: Workspace) -> list[str]:
    return compiled(work.run("cmake", "--build", "build").stdout)


# Rebuilding


def test_make_rebuilds_what_tuning_changed_without_dependency_files(odd_project: Workspace) -> None:
    work = odd_project
    sources = {path: path.stat().st_mtime_ns for path in work.path.iterdir()}
    assert make(work) == ["kernel", "main", "unused"]
    assert "2 outputs are now out of date" in tune(work)
    assert make(work) == ["kernel", "unused"]
    assert make(work) == []

    # Only the object whose own entries differ is made again.
    work.write(SCHEDULES, work.read(SCHEDULES).replace("size=5", "size=9"))
    assert "1 output is now out of date" in tune(work)
    assert make(work) == ["kernel"]
    assert make(work) == []
    assert work.run("./app").stdout == PRINTED
    assert sources == {path: path.stat().st_mtime_ns for path in sources}


def test_make_follows_hand_edits_through_dependency_files(odd_project: Workspace) -> None:
    work, flags = odd_project, "CFLAGS=-MMD -MP"
    make(work, flags)
    assert make(work, flags) == []
    tune(work)
    assert make(work, flags) == ["kernel", "unused"]
    write_empty_entry(work)
    assert make(work, flags) == ["kernel", "unused"]
    assert outcome(work) == "no_script"
    (work.path / SCHEDULES).unlink()
    assert make(work, flags) == ["kernel", "unused"]
    assert outcome(work) == "optimised"
    assert make(work, flags) == []


def test_tuning_leaves_another_checkout_alone(work: Workspace) -> None:
    cache = {**ON_PATH, "XDG_CACHE_HOME": str(work.path / "cache")}
    one, two = (write_project(Workspace(work.path / name)) for name in ("one", "two"))
    for checkout in (one, two):
        checkout.run("make", "CC=loopwright --schedules=mine gcc", env=cache)
    one.tool("tune", "--budget", "0s", "--", "./app", env=cache)
    assert list(work.path.rglob("mine")) == [one.path / "mine"]
    one.run("make", "--question", status=1)
    two.run("make", "--question")


def test_without_a_cache_folder_builds_work_and_tune_asks_for_force(project: Workspace) -> None:
    nowhere = {"XDG_CACHE_HOME": str(project.path / "main.c")}
    assert not project.tool("gcc", "main.c", "kernel.c", "-o", "app", env=nowhere).stderr
    assert "make -B" in tune(project)


def test_ninja_rebuilds_after_the_first_tuning(project: Workspace) -> None:
    project.run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_C_COMPILER_LAUNCHER={TOOL}")
    assert cmake_build(project) == ["kernel", "main", "unused"]
    tune(project, "build/app")
    assert cmake_build(project) == ["kernel", "unused"]
    assert cmake_build(project) == []
    write_empty_entry(project)
    assert cmake_build(project) == ["kernel", "unused"]
    assert outcome(project, "build/app") == "no_script"


# find_package(Loopwright)


@pytest.fixture
def installation(work: Workspace) -> Iterator[Path]:
    prefix = work.path / "my prefix"
    work.run("cmake", "--install", TOOL.parents[1], "--prefix", prefix)
    yield prefix
    shutil.rmtree(prefix)


def use_package(work: Workspace, call: str) -> None:
    lines = f"find_package(Loopwright 0.1 REQUIRED)\n{call}\n"
    work.write("CMakeLists.txt", work.read("CMakeLists.txt") + lines)


def test_an_installed_package_is_tuned_from_the_build_folder(
    work: Workspace, installation: Path
) -> None:
    work = write_project(Workspace(work.path / "new café"))  # Ninja itself cannot follow a quote.
    use_package(work, "loopwright_optimise(app OPTIONS --skip clear)")
    work.run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={installation}")
    cmake_build(work)
    assert str(installation) in work.read("build/CMakeFiles/rules.ninja")
    cache = {"XDG_CACHE_HOME": str(work.path / ".cache")}
    Workspace(work.path / "build").tool("tune", "--budget", "0s", "--", "./app", env=cache)
    assert list(work.path.rglob(SCHEDULES)) == [work.path / SCHEDULES]
    assert "kernel" in cmake_build(work)
    assert cmake_build(work) == []
    assert work.run("build/app").stdout == PRINTED


def test_the_build_trees_package_sees_a_new_file_and_new_options(work: Workspace) -> None:
    project = write_project(Workspace(work.path / "Zoë's code"))
    use_package(project, "loopwright_optimise(app OPTIONS ${CHOSEN})")
    launcher = "-DCMAKE_C_COMPILER_LAUNCHER=ccache"
    project.run("cmake", "-GUnix Makefiles", "-Bbuild", launcher, env=ON_PATH)
    cmake_build(project)
    assert outcome(project, "build/app") == "optimised"
    write_empty_entry(project)
    cmake_build(project)
    assert outcome(project, "build/app") == "no_script"
    project.run("cmake", "-Bbuild", "-DCHOSEN=--pick=random:1")
    cmake_build(project)
    assert outcome(project, "build/app") == "optimised"
    assert cmake_build(project) == []


def test_the_package_names_a_wrong_target(project: Workspace) -> None:
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(App NONE)\n")
    use_package(project, "loopwright_optimise(ap)")
    assert "'ap' is not a target" in project.run("cmake", "-Bbuild", env=ON_PATH, status=1).stderr


# ccache


def ccache_settings(work: Workspace, **more: str) -> dict[str, str]:
    return {**ON_PATH, "CCACHE_DIR": str(work.path / "ccache"), **more}


@pytest.mark.parametrize(
    "setting", ["CCACHE_DIRECT=1", "CCACHE_DEPEND=1", "CCACHE_BASEDIR=/", "PATH=/usr/lib/ccache"]
)
def test_ccache_behind_hits_until_the_schedules_change(project: Workspace, setting: str) -> None:
    name, value = setting.split("=")
    is_linked = name == "PATH"
    env = ccache_settings(project, **{name: f"{value}:{ON_PATH[name]}" if is_linked else value})

    def hits_after_build() -> int:
        compiler = ["gcc"] if is_linked else ["ccache", "gcc"]
        project.tool(*compiler, "-g", "-MMD", "-c", "kernel.c", env=env)
        project.run("gcc", "main.c", "kernel.o", "-o", "app")
        assert ".cache" not in project.read("kernel.d")
        assert b".cache" not in (project.path / "kernel.o").read_bytes()
        statistics = project.run("ccache", "--print-stats", env=env).stdout
        return sum(map(int, re.findall(r"(?:direct|preprocessed)_cache_hit\t(\d+)", statistics)))

    assert [hits_after_build(), hits_after_build()] == [0, 1]
    assert outcome(project) == "optimised"
    write_empty_entry(project)
    assert [hits_after_build(), hits_after_build()] == [1, 2]
    assert outcome(project) == "no_script"
    assert project.read("kernel.d").count(f"{SCHEDULES}:") == 1
    assert not list((project.path / ".cache/loopwright/sources").iterdir())


@pytest.mark.parametrize("mode", ["CCACHE_DIRECT", "CCACHE_DEPEND"])
@pytest.mark.parametrize(
    "command", ["ccache loopwright gcc", "CCACHE_PREFIX=loopwright ccache gcc"]
)
def test_ccache_in_front_gives_no_stale_object(project: Workspace, command: str, mode: str) -> None:
    for source in project.path.iterdir():
        os.utime(source, (1e9, 1e9))  # ccache does not trust a file that is new.
    env = ccache_settings(project, **{mode: "1"}, CCACHE_SLOPPINESS="include_file_ctime")

    def build() -> str:
        project.run("env", *command.split(), "-MMD", "-c", "kernel.c", env=env)
        project.run("gcc", "main.c", "kernel.o", "-o", "app")
        return outcome(project)

    assert build() == "optimised"
    write_empty_entry(project)
    assert build() == "no_script"
    project.write("kernel.c", project.read("kernel.c") + "int broken = ;\n")
    failed = project.run("env", *command.split(), "-c", "kernel.c", env=env, status=1)
    assert "kernel.c:9:14: error" in failed.stderr


# Kinds of output


@COMPILERS
def test_a_shared_library_is_profiled_and_tuned_through_dlopen(project: Workspace, cc: str) -> None:
    load = (
        'void *library = dlopen("./libkernel.so", RTLD_NOW);\n'
        '((__typeof__(square) *)dlsym(library, "square"))(N, c, a);\n'
        "dlclose(library);"
    )
    project.write("main.c", "#include <dlfcn.h>\n" + MAIN.replace("square(N, c, a);", load))
    project.run(cc, "main.c", "-o", "app")
    build = [cc, "-O1", "-fPIC", "-shared", "-Wl,-z,defs", "kernel.c", "-o", "libkernel.so"]
    project.tool(*build)
    exported = project.run("nm", "--dynamic", "--defined-only", "-j", "libkernel.so").stdout
    assert exported.split() == ["square"]
    assert outcome(project) == "optimised"
    assert "1 output is now out of date" in tune(project)
    project.tool("--frozen", *build)
    assert project.run("./app").stdout == PRINTED


@COMPILERS
def test_link_time_optimisation_keeps_the_regions(project: Workspace, cc: str) -> None:
    flags = ["-O2", "-g", "-flto", "-fopenmp", "-Wall", "-Wextra", "-Werror"]
    linker = ["-fuse-ld=lld"] if "clang" in cc else []
    project.tool(cc, *flags, "-c", "main.c", "kernel.c", "unused.c")
    assert not project.tool(cc, *flags, *linker, "main.o", "kernel.o", "unused.o", "-oapp").stderr
    assert project.run("./app").stdout == PRINTED
    assert outcome(project) == "optimised"
    assert b"/loopwright-" not in (project.path / "app").read_bytes()


@COMPILERS
@pytest.mark.parametrize("language", ["-xc -std=c99 -Wmissing-prototypes", "-xc++ -std=c++11"])
def test_generated_code_adds_no_warning(project: Workspace, cc: str, language: str) -> None:
    flags = "-O2 -fopenmp -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror"
    assert not project.tool(cc, *f"{flags} {language}".split(), "-c", "kernel.c").stderr


@COMPILERS
def test_cmakes_precompiled_headers_are_followed(project: Workspace, cc: str) -> None:
    project.write("common.h", "#include <stdlib.h>\n#define SIDE n\n")
    project.write("kernel.c", KERNEL.replace("< n", "< SIDE"))
    project.write("CMakeLists.txt", PROJECT + "    target_precompile_headers(app PRIVATE common.h)")
    settings = [f"-DCMAKE_C_COMPILER={cc}", f"-DCMAKE_C_COMPILER_LAUNCHER={TOOL}"]
    project.run("cmake", "-GNinja", "-Bbuild", "-DCMAKE_C_FLAGS=-Werror", *settings)
    assert "remark" not in project.run("ninja", "-Cbuild").stdout
    assert project.run("build/app").stdout == PRINTED
    assert outcome(project, "build/app") == "optimised"
    assert cmake_build(project) == []


def test_a_precompiled_header_beside_its_source_changes_nothing(project: Workspace) -> None:
    project.tool("gcc", "kernel.h")
    for flags in ([], ["-include", "kernel.h"]):
        assert not project.tool(
            "gcc", *flags, "-Winvalid-pch", "main.c", "kernel.c", "-oapp"
        ).stderr
        assert outcome(project) == "optimised"


@COMPILERS
def test_objects_do_not_depend_on_their_folder(work: Workspace, cc: str) -> None:
    objects = []
    for name in ("one", "another"):
        folder = write_project(Workspace(work.path / name)).path
        flags = ["-g", f"-ffile-prefix-map={folder}=.", "-c", folder / "kernel.c"]
        Workspace(folder).tool(cc, *flags)
        objects.append((folder / "kernel.o").read_bytes())
    assert objects[0] == objects[1]


@pytest.mark.full
@pytest.mark.parametrize("wrapper", ["mpicc", "mpicxx"])
def test_every_rank_of_an_mpi_program_is_counted(project: Workspace, wrapper: str) -> None:
    reduce = (
        "MPI_Init(0, 0); square(N, c, a);\n"
        "MPI_Allreduce(MPI_IN_PLACE, c, N * N, MPI_INT, MPI_MAX, MPI_COMM_WORLD); MPI_Finalize();"
    )
    project.write("main.c", MAIN.replace("square(N, c, a);", reduce))
    project.write("kernel.h", "#include <mpi.h>\n" + HEADER)
    setting = f"CC=loopwright {wrapper}"
    launch = ["mpiexec", "-hosts", "127.0.0.1", "-iface", "lo", "-n", "2", "./app"]
    launch = ["env", "UCX_TLS=self,sm", *launch]
    make(project, setting)
    assert project.run(*launch).stdout == 2 * PRINTED
    assert project.profile(*launch)[0]["optimised_calls"] == 2
    tune(project, *launch)
    assert make(project, setting) == ["kernel", "unused"]
    assert project.run(*launch).stdout == 2 * PRINTED


# Debuggers and coverage


def gdb(work: Workspace, *commands: str) -> str:
    words = [word for command in commands for word in ("-ex", command)]
    return work.run("gdb", "-nx", "-batch", *words, "./app", env={"DEBUGINFOD_URLS": ""}).stdout


@COMPILERS
def test_gdb_shows_the_users_lines(project: Workspace, cc: str) -> None:
    project.tool(cc, "-g", "main.c", "kernel.c", "-o", "app")
    files = project.run("readelf", "--debug-dump=rawline,str", "app").stdout
    assert "<loopwright>" not in files
    assert b"/loopwright-" not in (project.path / "app").read_bytes()

    inside = gdb(project, "break lw_r0_kernel0", "run", "backtrace")
    assert f"{MARKER}\t#pragma omp autotune for" in inside
    assert re.search(rf"#0 .*lw_r0_kernel0 .* at kernel.c:{MARKER}\n", inside)
    assert re.search(rf"in square \(n=64, .* at kernel.c:{MARKER}\n", inside)

    off = "set environment LOOPWRIGHT_OFF 1"
    written = gdb(project, off, f"break kernel.c:{BODY} if k == 5", "run", "print k + n")
    assert "c[i * n + j] += a[i * n + k]" in written
    assert "$1 = 69" in written


def test_gcov_counts_the_loop_as_written(project: Workspace) -> None:
    assert "--coverage" in project.tool("gcc", "--coverage", "-c", "main.c", "kernel.c").stderr
    project.tool("gcc", "--coverage", "main.o", "kernel.o", "-o", "app")
    project.run("./app")
    report = project.run("gcov", "--stdout", "kernel.c")
    assert not report.stderr
    assert re.findall(r"Source:(.*)", report.stdout) == ["kernel.c"]
    assert re.search(rf"^ *{64**3}: *{BODY}: *c\[i", report.stdout, re.MULTILINE)


def test_profile_guided_builds_keep_the_regions(project: Workspace) -> None:
    for stage in ("-fprofile-generate", "-fprofile-use"):
        project.tool("gcc", "-O1", "-Wall", "-Werror", stage, "main.c", "kernel.c", "-o", "app")
        assert outcome(project) == "optimised"


# Odd input


@COMPILERS
def test_encodings_and_line_ends_change_nothing(odd_project: Workspace, cc: str) -> None:
    work = odd_project
    text = work.read("kernel.c").replace("autotune for", "autotune for /* é */ \\\n private(n)")
    text = text.replace("private(n)", "map(to: a[0:n * n])") + "const int line = __LINE__; // café"
    odd = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("latin-1")
    source = "l'été 1.c"
    (work.path / source).write_bytes(odd)
    work.write("main.c", MAIN.replace("return 0;", "extern const int line; return line - 10;"))
    assert not work.tool(cc, "-g", "-Wall", "-Werror", source, "main.c", "-o", "app").stderr
    assert work.run("./app").stdout == PRINTED
    [region] = work.profile("./app")
    assert (region["file"], region["line"], region["optimised_calls"]) == (source, MARKER, 1)
    assert (work.path / source).read_bytes() == odd


def test_a_file_name_that_is_not_utf8_is_built_and_tuned(project: Workspace) -> None:
    source = os.fsdecode(b"caf\xe9.c")
    (project.path / "kernel.c").rename(project.path / source)
    assert not project.tool("gcc", source, "main.c", "-o", "app").stderr
    assert outcome(project) == "optimised"
    assert "1 output is now out of date" in tune(project)
    project.tool("--frozen", "gcc", source, "main.c", "-o", "app")


@COMPILERS
@pytest.mark.parametrize(
    "fault", ["int f(void) { return missing; }", "static int unused;", '#include "none.h"']
)
def test_the_compilers_errors_are_unchanged(project: Workspace, cc: str, fault: str) -> None:
    text = project.read("kernel.c").replace("omp autotune for", "loopwright") + fault + "\n"
    project.write("kernel.c", text)
    command = [cc, "-fopenmp", "-Wall", "-Werror", "-Wno-unknown-pragmas", "-c", "kernel.c"]
    want = project.run(*command, status=1).stderr
    assert project.tool(*command, status=1).stderr == want


def test_a_compiler_that_fails_on_generated_code_gets_the_source(project: Workspace) -> None:
    script = """
        #!/bin/sh
        for word; do grep -qs lw_enter -- "$word" && echo 'internal error' >&2 && exit 4; done
        exec gcc "$@"
        """
    project.write("cc", script).chmod(0o755)
    command = ["./cc", "-Wall", "-Werror", "-c", "kernel.c"]
    project.tool("--pick=random:1", *command, status=4)
    assert not (project.path / "kernel.o").exists()
    errors = project.tool(*command).stderr
    assert errors.startswith("internal error\n") and "every region is left as written" in errors
    assert "lw_" not in project.run("nm", "kernel.o").stdout


def write_compiler(work: Workspace, cc: str, first: str) -> None:
    """Makes ./cc, which runs a line of shell and then the real compiler."""
    work.write("cc", f'#!/bin/sh\n{first}\nexec {cc} "$@"\n').chmod(0o755)


CRASH = 'for word; do grep -qs lw_enter -- "$word" && echo "internal error" >&2 && exit 4; done'


def test_clang_gets_the_source_without_its_markers(project: Workspace) -> None:
    write_compiler(project, "clang-19", CRASH)
    assert "left as written" in project.tool("./cc", "-fopenmp", "main.c", "kernel.c").stderr
    assert project.run("./a.out").stdout == PRINTED


def test_a_crash_on_generated_code_hides_no_error(project: Workspace) -> None:
    write_compiler(project, "gcc", CRASH)
    errors = project.tool("./cc", "kernel.c", status=4).stderr
    assert errors.count("internal error") == errors.count("undefined reference to `main'") == 1


@pytest.mark.parametrize(
    ("fault", "message", "runs"),
    [
        ("int broken = ;", "expected expression", 1),
        ("static int idle;", "defined but not used", 2),
        ("#pragma misspelt", "ignoring", 2),
    ],
)
def test_a_fault_of_the_source_is_shown_once(
    project: Workspace, fault: str, message: str, runs: int
) -> None:
    write_compiler(project, "gcc", 'case "$*" in *kernel.c*) echo >> runs;; esac')
    project.write("kernel.c", f"{KERNEL}    {fault}\n")
    errors = project.tool("./cc", "-Wall", "-Werror", "-c", "kernel.c", status=1).stderr
    assert errors.count(message) == 1 and "generated code" not in errors
    assert project.read("runs") == "\n" * runs


def test_a_faulty_source_on_standard_input_fails_the_build(project: Workspace) -> None:
    command = "echo 'int broken = ;' | loopwright gcc -c kernel.c -x c -"
    assert "generated code" not in project.run("sh", "-c", command, env=ON_PATH, status=1).stderr


def test_the_compilers_status_passes_through(project: Workspace) -> None:
    script = (
        '#!/bin/sh\ncase "$*" in *-dM*) exec gcc "$@";; esac\necho out; echo err >&2; exit 42\n'
    )
    project.write("cc", script).chmod(0o755)
    done = project.tool("./cc", "-c", "kernel.c", status=42)
    assert (done.stdout, done.stderr) == ("out\n", "err\n")
