"""A real sshd and a real Slurm for one test each, on loopback and with files of their own."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"
NODES = ("n1", "n2")


def wait_until(is_so: Callable[[], object], what: str, seconds: float = 120) -> None:
    end = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.05)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1]
            for _ in range(count)
        ]


def is_named_for_loopback() -> bool:
    try:
        return socket.gethostbyname_ex(socket.gethostname())[2] == [LOOPBACK]
    except OSError:
        return False


def listeners_on(port: int) -> set[str]:
    """The addresses, as the kernel spells them, on which something listens to that port."""
    tables = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
    rows = [
        row.split() for table in tables if table.exists() for row in table.read_text().split("\n")
    ]
    return {
        row[1][:-5] for row in rows if row and row[3] == "0A" and row[1].endswith(f":{port:04X}")
    }


@contextmanager
def daemon(
    log: Path, *words: str | Path, port: int = 0, env: dict[str, str] | None = None
) -> Iterator[None]:
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    program = shutil.which(words[0], path=path)
    assert program, f"{words[0]} is missing; run scripts/install test"
    # Slurm listens to whichever address the host's name has, so that name may have to change.
    rename = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "-"]
    prefix = rename if words[0] in ("slurmctld", "slurmd") and not is_named_for_loopback() else []
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*prefix, program, *words[1:]],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, **(env or {})},
        ) as process,
    ):
        try:
            if port:
                wait_until(lambda: listeners_on(port) or process.poll() is not None, program)
                assert listeners_on(port) == {"0100007F"}, log.read_text()
            yield
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def sshd(folder: Path) -> Iterator[Path]:
    """Yields a client's configuration, in which each of NODES is this server and `down` is none."""
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", folder / key], check=True
        )
    [port] = free_ports(1)
    (folder / "server").write_text(f"""
        ListenAddress {LOOPBACK}:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        SetEnv TMPDIR={folder}/scratch
        """)
    (folder / "scratch").mkdir()
    (folder / "known").write_text(f"[{LOOPBACK}]:{port} {(folder / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    # A port that is bound, and not listened to, refuses every connection.
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        (folder / "client").write_text(f"""
            Host down
              Port {closed.getsockname()[1]}
            Host *
              HostName {LOOPBACK}
              Port {port}
              IdentityFile {folder}/user
              IdentitiesOnly yes
              IdentityAgent none
              UserKnownHostsFile {folder}/known
            """)
        with daemon(folder / "log", "sshd", "-D", "-e", "-f", folder / "server", port=port):
            yield folder / "client"


def slurm_configuration(folder: Path, ports: list[int]) -> str:
    user = getpass.getuser()
    nodes = "\n".join(
        f"NodeName={node} NodeHostname=localhost NodeAddr={LOOPBACK} Port={port} CPUs=1"
        for node, port in zip(NODES, ports[1:], strict=True)
    )
    return f"""
ClusterName=test
SlurmctldHost=localhost({LOOPBACK})
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
{nodes}
PartitionName=all Nodes=ALL Default=YES
PartitionName=closed Nodes=ALL State=DOWN
"""


@contextmanager
def slurm() -> Iterator[dict[str, str]]:
    """Yields the environment for a cluster with a slurmd for each of NODES."""
    with ExitStack() as stack:
        # The path of a socket must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = free_ports(1 + len(NODES))
        (folder / "slurm.conf").write_text(slurm_configuration(folder, ports))
        # Nothing here uses control groups. Told which kind, slurmd does not look for them.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        env = {"SLURM_CONF": str(folder / "slurm.conf")}
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(64))
        folder.chmod(0o711)
        files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        options = [f"--{option}={folder / name}" for option, name in files.items()]
        stack.enter_context(daemon(folder / "munge.log", "munged", "--foreground", *options))
        wait_until((folder / "munge").exists, "munged")
        stack.enter_context(
            daemon(folder / "controller.log", "slurmctld", "-D", port=ports[0], env=env)
        )
        for node, port in zip(NODES, ports[1:], strict=True):
            stack.enter_context(
                daemon(folder / f"{node}.log", "slurmd", "-D", "-N", node, port=port, env=env)
            )

        def ask(*words: str) -> str:
            return subprocess.check_output(words, env={**os.environ, **env}, text=True)

        wait_until(
            lambda: ask("sinfo", "-hN", "-p", "all").count("idle") == len(NODES), "idle nodes"
        )
        try:
            yield env
        finally:
            ask("scancel", "--me")
            wait_until(lambda: not ask("squeue", "-h"), "the jobs to end")
