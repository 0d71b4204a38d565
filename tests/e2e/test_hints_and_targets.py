"""Hints, and several instruction sets in one binary."""

import json
import platform
import re
from pathlib import Path
from typing import Any

import pytest
from tuning import FLAGS, SCHEDULES, SWEEP, keys
from workspace import ROOT, Workspace

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="a list of targets is for x86")
ALL_TARGETS = "--target=avx2,sse2,avx512,avx"


def explain(work: Workspace, hints: str) -> dict[str, Any]:
    words = ["--json", "--target=avx512", "app.c", "--", "-fopenmp", f"-DHINTS={hints}"]
    return json.loads(work.tool("explain", *words).stdout)["regions"][0]


def test_explain_shows_how_far_each_hint_shrinks_the_space(work: Workspace) -> None:
    work.write("app.c", SWEEP)
    hints = ["hardware(avx512)", "thread_count_max(1)", "input_size(n=12)"]
    space = explain(work, " ".join(hints))["space"]
    assert [step["hint"] for step in space] == ["", *hints]
    counts = [step["scripts"] for step in space]
    assert counts == sorted(set(counts), reverse=True)
    assert explain(work, "")["space"] == space[:1]
    text = work.tool("explain", "--target=avx512", "app.c", "--", f"-DHINTS={hints[0]}").stdout
    assert "(0.5 of those) after hardware(avx512)" in text


def test_hints_steer_the_untuned_pick(work: Workspace) -> None:
    work.write("app.c", SWEEP)

    def steps(hints: str) -> str:
        return "\n".join(explain(work, hints)["scripts"][0]["steps"])

    def width(hints: str) -> int:
        return int(re.findall(r"tile S0 j (\d+)", steps(hints))[0])

    assert width("") == 2 * width("hardware(avx2)")
    assert width("input_size(n=20)") < width("")
    assert "parallel" in steps("")
    assert "parallel" not in steps("thread_count_max(1)")


@pytest.mark.parametrize(
    "hints",
    [
        "hardware(neon) input_size(n=17) thread_count_max(1)",
        "hardware(avx512) input_size(n=2000000000) thread_count_max(4096)",
    ],
)
def test_wrong_hints_change_no_result(work: Workspace, hints: str) -> None:
    work.write("app.c", SWEEP)
    work.tool("gcc", f"-DHINTS={hints}", *FLAGS)
    command = ["./app", "1", "33", "701"]
    assert work.run(*command).stdout == work.run(*command, env={"LOOPWRIGHT_OFF": "1"}).stdout
    assert work.profile(*command)[0]["optimised_calls"] == 2


def targets_here() -> list[str]:
    features = Path("/proc/cpuinfo").read_text().split()
    needs = {"sse2": "sse2", "avx": "avx", "avx2": "avx2", "avx512": "avx512vl"}
    return [target for target, feature in needs.items() if feature in features]


@on_x86
@pytest.mark.parametrize("compiler", ["gcc", "clang-19", "g++ -xc++"])
def test_each_target_of_a_list_is_built_in_and_right(work: Workspace, compiler: str) -> None:
    work.write("app.c", re.sub(r"= (.alloc)", r"= (int *)\1", SWEEP))
    work.tool(ALL_TARGETS, *compiler.split(), "-Wall", "-Wextra", "-Werror", *FLAGS)
    code = work.run("objdump", "--disassemble", "app").stdout
    for registers in ("xmm", "ymm", "zmm"):
        assert re.search(rf"padd.*%{registers}", code)
    want = work.run("./app", "301", env={"LOOPWRIGHT_OFF": "1"}).stdout
    for target in targets_here():
        assert work.run("./app", "301", env={"LOOPWRIGHT_TARGET": target}).stdout == want


@on_x86
def test_each_target_is_tuned_where_it_runs(work: Workspace) -> None:
    work.write("app.c", SWEEP)
    build = ["--target=sse2,avx", "gcc", *FLAGS]
    work.tool(*build)
    work.tool("tune", "--budget=0s", "--", "./app", "300")
    assert "no entry for target=sse2" in work.tool("--frozen", *build, status=1).stderr
    work.tool("tune", "--budget=0s", "--", "./app", "300", env={"LOOPWRIGHT_TARGET": "sse2"})
    assert [key.split()[2] for key in keys(work)] == ["target=avx", "target=sse2"]

    first, second = keys(work)
    work.write(SCHEDULES, f"version 1\n{first}\nunroll S0 j 2\n{second}\n")
    work.tool("--frozen", *build)
    assert work.profile("./app", "300")[0]["optimised_calls"] == 1
    assert work.profile("env", "LOOPWRIGHT_TARGET=sse2", "./app", "300")[0]["optimised_calls"] == 0


@pytest.mark.parametrize("targets", ["avx2,neon", "avx2,", "avx2,avx3"])
def test_a_wrong_list_of_targets_is_refused(work: Workspace, targets: str) -> None:
    assert "target '" in work.tool(f"--target={targets}", "gcc", "--version", status=2).stderr


@on_x86
@pytest.mark.full
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("name", ["heat_plate", "image_blur", "nbody", "particle_likelihood"])
def test_older_processors_run_their_own_targets(work: Workspace, compiler: str, name: str) -> None:
    source = ROOT / f"tests/programs/apps/{name}.c"
    # qemu 7.2 gets a gather wrong whose index is in register 4.
    flags = ["-O2", "-ffixed-xmm4"] if compiler == "gcc" else ["-O2"]
    work.tool("--target=avx512,avx2,avx", compiler, *flags, source, "-o", "app", "-lm")
    want = work.run("./app", "70", env={"LOOPWRIGHT_OFF": "1"}).stdout.split()
    for processor in ("", "Haswell", "SandyBridge", "Nehalem"):
        command = [*(["qemu-x86_64", "-cpu", processor] if processor else []), "./app", "70"]
        for got, wanted in zip(work.run(*command).stdout.split(), want, strict=True):
            assert got == wanted or float(got) == pytest.approx(float(wanted), rel=1e-4)
        optimised = sum(region["optimised_calls"] for region in work.profile(*command))
        assert (optimised > 0) == (processor != "Nehalem")
