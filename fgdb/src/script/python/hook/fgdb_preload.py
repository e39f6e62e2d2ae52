"""Imports a block's `preload` modules, and then forks a process for each step. It runs on Linux only.

It is called while Python starts up, before the script. Each child returns from here, and Python goes on to run
the script as it always does. So `__main__`, tracebacks and the exit are those of a new process.
"""

import _socket
import atexit
import gc
import os
import resource
import select
import signal
import sys

from fgdb_fork_safety import NotSafe, import_safely, open_files, seed_afresh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fgdb_imports import Recorder

READY = b"\0fgdb is ready\n"
# fgdb finds the processes of a step by this limit. Python has no name for it.
RLIMIT_LOCKS = 10


def serve(setting: str, recorder: "Recorder") -> None:
    """`setting` has the name of the socket, the block's folder in hex, and the modules."""
    try:
        name, home, *modules = setting.split()
        preloaded: list[object] = []
        # The handler that is registered first runs last.
        inherited = open_files()
        atexit.register(spare, preloaded, inherited)
        starting = set(sys.modules)
        generators = import_all(modules, os.fsdecode(bytes.fromhex(home)))
        preloaded.extend(module for name, module in sys.modules.items() if name not in starting)
        recorder.finish()
        become_step(fork_on_request(name), recorder)
        seed_afresh(generators)
    except KeyboardInterrupt:
        os._exit(0)
    except NotSafe as cause:
        print(cause, file=sys.stderr, flush=True)
        os._exit(1)
    except BaseException:  # noqa: BLE001 - whatever has happened, the script must not run
        sys.excepthook(*sys.exc_info())
        os._exit(1)


def import_all(modules: "list[str]", home: str) -> "list[object]":
    """Returns the generators that each step must seed afresh."""
    # Python puts the script's folder there only later.
    home = os.path.realpath(home)
    sys.path.insert(0, home)
    generators = import_safely(modules)
    sys.path.remove(home)
    sys.stdout.flush()
    sys.stderr.flush()
    # A collection in a child would otherwise copy every page of these modules.
    gc.freeze()
    return generators


def fork_on_request(name: str) -> int:
    """Returns only in a child, with its worker's connection. The worker is sent the child's exit status."""
    listener = _socket.socket(_socket.AF_UNIX)
    listener.bind("\0" + name)
    listener.listen(_socket.SOMAXCONN)
    alarm, bell = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    old_handler = signal.signal(signal.SIGCHLD, lambda *_: None)
    old_bell = signal.set_wakeup_fd(bell)
    workers: dict[int, int] = {}
    os.write(2, READY)
    while True:
        ready, _, _ = select.select([listener.fileno(), alarm], [], [])
        if alarm in ready:
            os.read(alarm, 4096)
            report_ends(workers)
            continue
        connection, _ = listener._accept()  # type: ignore[attr-defined]
        child = os.fork()
        if child == 0:
            break
        workers[child] = connection
    signal.set_wakeup_fd(old_bell)
    signal.signal(signal.SIGCHLD, old_handler)
    listener.close()
    for file in (alarm, bell, *workers.values()):
        os.close(file)
    return int(connection)


def report_ends(workers: "dict[int, int]") -> None:
    for child in list(workers):
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            connection = _socket.socket(fileno=workers.pop(child))
            try:
                connection.send(str(status).encode())
            except OSError:
                # The worker was killed with its step.
                continue
            finally:
                connection.close()


def become_step(file: int, recorder: "Recorder") -> None:
    connection = _socket.socket(fileno=file)
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    worker, user, _group = memoryview(credentials).cast("I")
    # Any user can connect to such a socket.
    if user != os.geteuid():
        os._exit(1)
    request = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    connection.close()

    # From here on it is ended, interrupted, suspended and heard as the worker's own child would be.
    os.setpgid(0, worker)
    resource.setrlimit(RLIMIT_LOCKS, resource.prlimit(worker, RLIMIT_LOCKS))
    output = os.open(f"/proc/{worker}/fd/2", os.O_WRONLY)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.chdir(f"/proc/{worker}/cwd")

    record, trace, epoch, *arguments = os.fsdecode(request).split("\0")
    os.environ.update(FGDB_IMPORTS=record, FGDB_TRACE=trace, SOURCE_DATE_EPOCH=epoch)
    recorder.begin(record)
    recorder.note_installation()
    # The last argument so far only stands in for these.
    sys.argv[-1:] = arguments
    if hasattr(sys, "orig_argv"):
        sys.orig_argv[-1:] = arguments
    # The old one is frozen, so what the script keeps in it would never be finalised.
    main = type(sys)("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main


def spare(preloaded: "list[object]", inherited: "list[str]") -> None:
    """Keeps Python from taking these modules apart at its exit, which takes longer than many a step."""
    # One of them may hold a file that is still open, and that only a full exit would flush.
    if open_files() != inherited:
        gc.unfreeze()
        return
    kept = set(map(id, preloaded))
    for name in [name for name, module in sys.modules.items() if id(module) in kept]:
        del sys.modules[name]
    # Nothing ever frees this cycle, since it is frozen.
    preloaded.append(preloaded)
