"""Tuning on other machines, through a real sshd and a real Slurm."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from servers import slurm, sshd, wait_until
from tuning import FLAGS, SCHEDULES, SWEEP, keys, tuner
from workspace import TOOL, Workspace

# Notes where it runs. Given a file `fault`, the next compiler sends that signal to its agent.
COMPILER = """
    #!/bin/sh
    cd "$(dirname "$0")"
    echo "${SLURMD_NODENAME:-${SSH_CONNECTION:-here}}" >> places
    if mv fault sent 2> /dev/null; then echo $PPID > victim; kill -"$(cat sent)" $PPID; fi
    exec gcc "$@"
"""


@pytest.fixture
def app(tmp_path: Path) -> Workspace:
    work = Workspace(tmp_path / "it's 100%j \\ $odd;$(touch marker)")
    work.write("app.c", SWEEP)
    work.write("cc", COMPILER).chmod(0o755)
    work.tool("./cc", *FLAGS)
    (work.path / "places").unlink()
    return work


@pytest.fixture
def odd_tool(tmp_path: Path) -> Iterator[Path]:
    """The tool's path goes into the command for ssh and the script for Slurm."""
    folder = tmp_path / "'a' \"b\" `touch marker` $(touch marker)\n#SBATCH --hold\n"
    folder.mkdir()
    tool = Path(shutil.copy(TOOL, folder))
    yield tool
    tool.unlink()
    assert not list(tmp_path.rglob("marker"))


@pytest.fixture
def ssh_flags(tmp_path: Path) -> Iterator[str]:
    with sshd(tmp_path / "sshd") as configuration:
        yield f"--runner-flags=-F {shlex.quote(str(configuration))}"


def places(work: Workspace) -> set[str]:
    return set(work.read("places").splitlines()) if (work.path / "places").exists() else set()


def expect_right_entry(work: Workspace) -> None:
    assert len(keys(work)) == 1
    want = work.run("./app", "300", env={"LOOPWRIGHT_OFF": "1"}).stdout
    work.tool("--frozen", "./cc", *FLAGS)
    assert work.run("./app", "300").stdout == want


def test_ssh_spreads_trials_and_outlives_a_node(
    app: Workspace, ssh_flags: str, odd_tool: Path
) -> None:
    options = ["--runner=ssh:n1,down,n2", ssh_flags, "--jobs=1"]
    with tuner(app, *options, "--", "./app", "300", tool=odd_tool) as run:
        run.wait_until(lambda: len(places(app)) == 2)
        run.wait_for_trials(9)
        app.write("fault", "KILL")
        run.wait_until(lambda: re.search(r"n\d \(.*\) is lost", run.said()))
        run.wait_for_trials(4)
        said = run.interrupt()
    assert re.search(r"down is lost: .*Connection refused", said)
    assert re.search(r"runs: \d+ on n1 .*, \d+ on n2 ", said)
    assert " 0 dropped" in said
    assert "here" not in places(app)
    expect_right_entry(app)


@pytest.mark.full
def test_a_node_that_hangs_is_passed_over(app: Workspace, ssh_flags: str) -> None:
    with tuner(app, "--runner=ssh:n1,n2", ssh_flags, "--", "./app", "300") as run:
        run.wait_for_trials(3)
        app.write("fault", "STOP")
        run.wait_until((app.path / "victim").exists)
        try:
            run.wait_for_trials(10)
            run.interrupt()
        finally:
            app.run("sh", "-c", "kill -CONT $(cat victim)")
    expect_right_entry(app)


def test_agents_end_with_a_tuner_that_is_killed(
    app: Workspace, ssh_flags: str, tmp_path: Path
) -> None:
    scratch = tmp_path / "sshd/scratch"
    with tuner(app, "--runner=ssh:n1", ssh_flags, "--", "./app", "300") as run:
        run.wait_until(lambda: places(app))
        assert list(scratch.iterdir())
    wait_until(lambda: not list(scratch.iterdir()), "the agent to clear up")


def test_ssh_with_no_node_says_why(app: Workspace, ssh_flags: str) -> None:
    said = app.tool("tune", "--runner=ssh:down", ssh_flags, "--", "./app", "300", status=1).stderr
    assert "Connection refused" in said
    assert "there is no node to tune on" in said
    (app.path / "cc").unlink()
    said = app.tool("tune", "--runner=ssh:n1", ssh_flags, "--", "./app", "300", status=1).stderr
    assert re.search(r"n1 .*is left out: cannot build the loop as written: cannot run", said)
    assert not (app.path / SCHEDULES).exists()


@pytest.mark.parametrize("runner", ["pbs", "ssh", "ssh:", "ssh:a,,b", "slurm:0", "slurm:two"])
def test_a_wrong_runner_is_named_before_the_program_runs(work: Workspace, runner: str) -> None:
    done = work.tool("tune", f"--runner={runner}", "--", "echo", "ran", status=2)
    assert re.search("unknown runner|not a number of nodes", done.stderr)
    assert not done.stdout


def test_slurm_runs_a_job_array_and_gives_it_back(app: Workspace, odd_tool: Path) -> None:
    with slurm() as env:

        def queue() -> list[str]:
            return app.run("squeue", "--noheader", "--array", "--format=%i", env=env).stdout.split()

        options = ["--runner=slurm:2", "--jobs=1"]
        with tuner(app, *options, "--", "./app", "300", env=env, tool=odd_tool) as run:
            run.wait_until(lambda: places(app) == {"n1", "n2"})
            run.wait_for_trials(9)
            tasks = sorted(queue())
            app.run("scancel", tasks[0], env=env)
            run.wait_until(lambda: re.search(rf"job {tasks[0]} \(.*\) is lost", run.said()))
            run.wait_for_trials(4)
            said = run.interrupt()
        assert re.search(rf"runs: \d+ on job {tasks[0]} .*, \d+ on job {tasks[1]} ", said)
        assert " 0 dropped" in said
        assert places(app) == {"n1", "n2"}
        wait_until(lambda: not queue(), "the job to end")

        closed = ["--runner=slurm", "--runner-flags=--partition=closed"]
        habits = {"SBATCH_WAIT": "1", "SQUEUE_STATES": "RUNNING", "SCANCEL_PARTITION": "all"}
        with tuner(app, *closed, "--", "./app", "300", env=env | habits) as run:
            run.wait_until(lambda: "waiting for job" in run.said())
            assert len(queue()) == 2
            run.interrupt()
        assert not queue()

        absent = ["--runner=slurm", "--runner-flags=--partition=absent"]
        said = app.tool("tune", *absent, "--", "./app", "300", env=env, status=1).stderr
        assert "Slurm refused the job: sbatch: error: invalid partition" in said
    assert not list(app.path.glob("loopwright-*"))
    expect_right_entry(app)


def test_a_job_on_another_cluster_is_watched_and_cancelled_there(app: Workspace) -> None:
    """Several clusters need Slurm's database, so scripts answer as its commands do."""
    for name, answer in {"sbatch": "7;far", "squeue": "CLUSTER: far", "scancel": ""}.items():
        script = f'#!/bin/sh\necho "$@" ${name.upper()}_STATES > {name}.words\necho "{answer}"\n'
        app.write(f"bin/{name}", script).chmod(0o755)
    env = {"PATH": f"{app.path}/bin:{os.environ['PATH']}", "SQUEUE_STATES": "RUNNING"}
    options = ["--runner=slurm", "--runner-flags=--clusters=far"]
    said = app.tool("tune", *options, "--", "./app", "300", env=env, status=1).stderr
    assert "there is no node to tune on" in said
    assert re.fullmatch(r"--clusters=far .* --jobs=7\n", app.read("squeue.words"))
    assert app.read("scancel.words") == "--clusters=far 7\n"
