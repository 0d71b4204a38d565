"""What `tune` remembers, and what it survives."""

import re
import sqlite3
from contextlib import closing

import pytest
from tuning import FLAGS, SCHEDULES, SWEEP, cache_files, cached_trials, keys, tuner
from workspace import TOOL, Workspace


@pytest.fixture
def app(work: Workspace) -> Workspace:
    work.write("app.c", SWEEP)
    work.tool("gcc", *FLAGS)
    return work


def known_before(work: Workspace, *options: str, size: str = "300") -> int:
    said = work.tool("tune", "--budget=0s", *options, "--", "./app", size).stderr
    found = re.search(r"(\d+) known before", said)
    return int(found[1]) if found else 0


def test_a_tuner_that_was_killed_resumes_and_repeats_no_trial(app: Workspace) -> None:
    app.write(SCHEDULES, "version 1\n# mine\n")
    with tuner(app, "--", "./app", "300") as run:
        run.wait_for_trials(6)
    assert app.read(SCHEDULES) == "version 1\n# mine\n"
    before = cached_trials(app)

    with tuner(app, "--", "./app", "300") as run:
        run.wait_for_trials(3)
        assert f"{len(before)} known before" in run.interrupt()
    after = cached_trials(app)
    assert {trial: after[trial] for trial in before} == before
    assert "# mine" in app.read(SCHEDULES)


def test_only_trials_of_the_same_call_and_machine_are_results(app: Workspace) -> None:
    assert known_before(app) == 0
    # As another host that shares the home folder would have left it.
    [file] = cache_files(app)
    file = file.rename(file.with_name("other.v1.sqlite"))
    assert known_before(app) == 1
    assert known_before(app, "--fresh") == 0
    assert known_before(app, size="301") == 0
    for file in cache_files(app):
        with closing(sqlite3.connect(file)) as cache, cache:
            cache.execute("UPDATE trials SET machine = 'another ' || machine")
    assert known_before(app) == 0


def test_a_damaged_cache_is_set_aside(app: Workspace) -> None:
    known_before(app)
    [file] = cache_files(app)
    file.write_bytes(file.read_bytes()[:100] + b"\xff" * 9000)
    file.with_name("other.v1.sqlite").write_text("not a database")
    assert (
        "the trial cache is damaged" in app.tool("tune", "--budget=0s", "--", "./app", "300").stderr
    )
    assert known_before(app) == 1
    assert len(keys(app)) == 1


def test_two_tuners_at_once_keep_both_results(app: Workspace) -> None:
    with tuner(app, "--", "./app", "300") as first, tuner(app, "--", "./app", "400") as second:
        first.wait_until(lambda: {sizes for sizes, _ in cached_trials(app)} == {"n=300", "n=400"})
        assert "cache" not in first.interrupt() + second.interrupt()
    assert [key.split()[-1] for key in keys(app)] == ["size=4", "size=5"]


def on_a_full_disk(work: Workspace, command: str, status: int) -> str:
    """Runs a shell command where `disk` is full, and holds a schedules file that must stay."""
    script = f"""
        mkdir -p disk && mount -t tmpfs -o size=8k tmpfs disk || exit 99
        echo version 1 > disk/{SCHEDULES}
        cat /dev/zero > disk/filler 2> /dev/null
        {command}
        status=$?
        cat disk/{SCHEDULES}
        exit $status
    """
    # A chroot allows no user namespace, and root needs none.
    ways = [["unshare", "--mount", *user] for user in (["--map-root-user"], [])]
    allowed = [way for way in ways if work.run(*way, "true", status=None).returncode == 0]
    assert allowed, "no mount namespace can be made here"
    done = work.run(*allowed[0], "sh", "-c", script, env={"TOOL": str(TOOL)}, status=status)
    assert done.stdout.endswith("\nversion 1\n")
    return done.stderr


def test_a_full_disk_loses_no_result(app: Workspace) -> None:
    tune = '"$TOOL" tune --budget=0s'
    said = on_a_full_disk(app, f"{tune} --schedules=disk/{SCHEDULES} -- ./app 300", 1)
    assert "No space left on device" in said
    assert re.search(r"could not be written:\s+region \w{16} ", said)
    assert known_before(app) == 1

    (app.path / SCHEDULES).unlink()
    said = on_a_full_disk(app, f"XDG_CACHE_HOME=$PWD/disk {tune} -- ./app 300", 0)
    assert "disk is full" in said
    assert len(keys(app)) == 1

    assert "disk full" in on_a_full_disk(app, f"TMPDIR=$PWD/disk {tune} -- ./app 300", 1)
