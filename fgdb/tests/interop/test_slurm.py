"""A study on a real Slurm: a controller and three nodes, all on loopback, with every file in one temporary folder."""

import os
import re
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from conftest import wait_until
from products import BUILT, REPO, run

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
NodeName=first NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=1
NodeName=second NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=1
NodeName=wide NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[3]} CPUs=2
PartitionName=all Nodes=first,second Default=YES
PartitionName=wide Nodes=wide
"""
SRUN = ("--launcher", "srun --quiet -N1 -n1 --exact")
STUDY = "x[seed]=f0(seed=[1..4])\ns[seed]=total(x[seed])\nm=merge(s[*])"
ENDLESS = """
    (args.o.resolve().parents[2] / os.environ['SLURMD_NODENAME']).write_text(os.environ['SLURM_JOB_ID'])
    time.sleep(600)
"""


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module")
def cluster():
    """Yields the variables by which Slurm's commands find it."""
    with tempfile.TemporaryDirectory() as name, ExitStack() as daemons:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "state").mkdir()
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o400)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host="localhost", ports=free_ports(4), folder=folder))
        env = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")}

        def start(*command):
            quiet = {stream: subprocess.DEVNULL for stream in ("stdin", "stdout", "stderr")}
            daemons.callback(daemons.enter_context(subprocess.Popen(command, env=env, **quiet)).terminate)

        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", "--force", *(f"--{flag}={folder}/munge.{end}" for flag, end in files.items()))
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        for node in ("first", "second", "wide"):
            start("slurmd", "-D", "-N", node)
        wait_until(lambda: run("sinfo", "--noheader", "--Node", "--format=%t", env=env).split() == ["idle"] * 3)
        yield {"SLURM_CONF": env["SLURM_CONF"]}


@pytest.fixture
def study(store, cluster):
    store.env |= cluster
    total = """
        (args.o / 'data.csv').write_text(str(sum(map(int, (args.i[0] / 'data.csv').read_text().split()[1:]))))
    """
    merge = """
        import csv
        rows = csv.DictReader((args.i[0] / 'index.csv').read_text().splitlines())
        lines = [f"{row['seed']},{(args.i[0] / row['path'] / 'data.csv').read_text()}\\n" for row in rows]
        (args.o / 'data.csv').write_text(''.join(lines))
    """
    for name, body in {"total": total, "merge": merge, "endless": ENDLESS}.items():
        store.add_python(name, body)
    yield store
    wait_until(lambda: not jobs(store))
    store.assert_clean()


def jobs(store):
    return sorted(run("squeue", "--noheader", "--format=%T", env=store.env).split())


def job_on(store, node):
    file = store.folder / node
    wait_until(lambda: file.exists() and file.read_text())
    return file.read_text()


def test_the_results_equal_a_local_runs_and_both_nodes_are_used(study):
    study("run", "-e", STUDY)
    local = study("cat", "m")
    runs = study.json("run", "-j", "8", *SRUN, "-e", STUDY)
    assert study("cat", "m") == local
    assert {step["machine"] for step in runs} == {"first", "second"}
    states = run("squeue", "--noheader", "--states=all", "--format=%T", env=study.env).split()
    assert set(states) <= {"COMPLETED", "COMPLETING"}

    assert {step["status"] for step in study.json("run", "--reuse", *SRUN, "-e", STUDY)} == {"reused"}
    study("replay", "m")


def test_the_steps_of_the_manuals_batch_script_overlap(study):
    """Each step waits until it has seen the other start."""
    script = re.search(r"```sh\n(#!/bin/sh\n#SBATCH.*?)```", (REPO / "docs/fgdb/cluster.md").read_text(), re.DOTALL)[1]
    (study.folder / "study.sh").write_text(script)
    meet = """
        (home / f'started-{rest[1]}').touch()
        deadline = time.monotonic() + 30
        while len(list(home.glob('started-*'))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        (args.o / 'data.csv').write_text('tasks\\n' + os.environ['SLURM_STEP_NUM_TASKS'])
    """
    study.add_python("meet", meet)
    (study.folder / "study.txt").write_text("y[k]=meet(k=[1..4])")
    env = {**study.env, "PATH": f"{BUILT}:{study.env['PATH']}", "FGDB_STORE": str(study.path)}
    run("sbatch", "--wait", "--ntasks=2", "--partition=wide", "study.sh", cwd=study.folder, env=env)
    assert study("cat", "y[*]").split() == ["k,tasks", "1,1", "2,1", "3,1", "4,1"]


def test_time_in_the_queue_is_no_part_of_the_limit(study):
    with subprocess.Popen(["srun", "--quiet", "-N2", "sleep", "6"], stdin=subprocess.DEVNULL, env=study.env):
        wait_until(lambda: jobs(study) == ["RUNNING"])
        study("run", "--timeout", "3", *SRUN, "-e", "y=f0()")


def test_a_cancelled_job_and_a_lost_node_are_failed_steps_with_their_causes(study):
    with study.start("run", "-j", "2", *SRUN, "-e", "y[k]=endless(k=[1, 2])") as host:
        job_on(study, "second")
        run("scancel", job_on(study, "first"), env=study.env)
        run("scontrol", "update", "NodeName=second", "State=DOWN", "Reason=test", env=study.env)
        _, err = host.communicate(timeout=120)
    run("scontrol", "update", "NodeName=second", "State=RESUME", env=study.env)
    assert host.returncode == 1 and "2 steps failed" in err
    errors = {step["machine"]: step["error"] for step in study.json("log")}
    # The task may end before Slurm has said that its job is cancelled.
    assert re.search("the step was cut off on first.*(CANCELLED|Terminated)", errors["first"])
    assert "the step was cut off on second" in errors["second"] and "node failure" in errors["second"].lower()
    wait_until(lambda: run("sinfo", "--noheader", "--format=%t", env=study.env) == "idle\n")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_job_outlives_the_host(study, ending):
    with study.start("run", "-j", "4", *SRUN, "-e", "y[k]=endless(k=[1..6])") as host:
        job_on(study, "first")
        job_on(study, "second")
        wait_until(lambda: jobs(study) == ["PENDING", "PENDING", "RUNNING", "RUNNING"])
        host.send_signal(ending)
        _, err = host.communicate(timeout=60)
    if ending == signal.SIGINT:
        assert "4 steps failed" in err and set(jobs(study)) <= {"COMPLETING"}
    wait_until(lambda: not jobs(study))
    study("repair")
