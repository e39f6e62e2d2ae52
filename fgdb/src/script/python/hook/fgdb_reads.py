"""Notes the variables that the user's own code reads, and where there is no tracer, the step's files and programs.

Every step pays for this module, so it imports only what Python has loaded anyway. Python's audit events, which it has
from 3.8 on, tell of files and programs. They do not tell what a C library does by itself.
"""

import os
import sys

from fgdb_imports import installation, is_installed, is_of_standard_library, line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from fgdb_imports import Recorder

OF_UNIX = ("/dev/fd", "/dev/stdin", "/proc", "/sys", "/usr/lib", "/usr/lib64", "/usr/share", "/System", "/Library")
# The functions through which the user's code reads a variable.
WAYS_TO_A_VARIABLE = ("get", "getenv", "getenvb", "__contains__", "pop", "setdefault", "expandvars", "repl")
SHELLS = ("sh", "bash", "zsh", "cmd", "cmd.exe")
SHELL_SEPARATORS = ";|&()`\n"


def unnoted_folders() -> "tuple[str, ...]":
    """The starts of the paths that belong to Python or to the system."""
    folders = installation()
    folders += [os.environ.get("SYSTEMROOT", "C:\\Windows")] if os.name == "nt" else OF_UNIX
    return tuple(os.path.normcase(folder) + os.sep for folder in folders)


def is_for_the_user(frame: "FrameType | None") -> bool:
    """Whether the user's own code has made this call, perhaps through the standard library, but not by an import."""
    while frame and is_installed(frame.f_code.co_filename):
        file = frame.f_code.co_filename
        if "importlib" in file or not is_of_standard_library(file):
            return False
        frame = frame.f_back
    return frame is not None


def is_importing(frame: "FrameType | None") -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def find_program(name: str, folder: str, variables: "Any") -> "str | None":
    entries = [""] if os.path.dirname(name) else os.get_exec_path(variables)
    endings = ["", ".exe", ".com", ".bat", ".cmd"] if os.name == "nt" else [""]
    paths = (os.path.join(folder, entry, name + ending) for entry in entries for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def commands_in(text: str, separators: str) -> "list[list[str]]":
    """The words of each command in a line. Nothing is expanded, so for a shell this is only a guess."""
    quotes = '"' if os.name == "nt" else "\"'"
    commands = [[""]]
    open_quote = None
    for sign in text:
        if sign == open_quote:
            open_quote = None
        elif open_quote:
            commands[-1][-1] += sign
        elif sign in quotes:
            open_quote = sign
        elif sign in separators:
            commands.append([""])
        elif sign.isspace() or (separators and sign == "<"):
            commands[-1].append("")
        else:
            commands[-1][-1] += sign
    return [list(filter(None, words)) for words in commands if any(words)]


class Watcher:
    def __init__(self, recorder: "Recorder") -> None:
        self.recorder = recorder
        self.installation = unnoted_folders()
        self.noted: set[tuple[str, ...]] = set()
        # Libraries look there for many files of settings.
        self.hidden_in_home = os.path.join(os.path.expanduser("~"), ".")
        # The files that this process has made or emptied.
        self.written: set[str] = set()
        # While all variables are being copied, the names that are still to come, last first.
        self.being_copied: list[object] = []

    def note(self, *fields: str) -> None:
        if fields not in self.noted:
            self.noted.add(fields)
            self.recorder.try_to_write(line(*fields))

    def outside_path(self, given: "Any") -> "str | None":
        if isinstance(given, int):
            return None
        path = os.fsdecode("." if given is None else given)
        if not os.path.isabs(path):
            path = os.path.join(os.getcwd(), path)
        is_of_installation = (os.path.normcase(path) + os.sep).startswith(self.installation) or is_installed(path)
        return None if is_of_installation or "\0" in path else path

    def read(self, path: "str | None", caller: "FrameType | None" = None) -> None:
        if path is None:
            return
        if path in self.written:
            self.note("visited", path)
            return
        try:
            self.note("read", path, str(os.stat(path).st_mtime_ns))
        except OSError:
            is_of_a_library = path.startswith(self.hidden_in_home) or is_importing(caller)
            if is_for_the_user(caller) or (caller and not is_of_a_library):
                self.note("read", path, "")

    def opened(self, caller: "FrameType", given: "Any", _mode: object, flags: int) -> None:
        is_import = caller.f_code.co_name == "get_data" and str(given).endswith((".py", ".pyc"))
        path = None if is_import else self.outside_path(given)
        if path is None:
            return
        if flags & (os.O_TRUNC | os.O_EXCL):
            self.written.add(path)
        elif not flags & os.O_WRONLY:
            self.read(path, caller)

    def copied(self, caller: "FrameType", source: "Any", *_rest: object) -> None:
        """The file is copied, linked or moved, and Python does not open it."""
        self.read(self.outside_path(source), caller)

    def loaded(self, _caller: "FrameType", library: "Any") -> None:
        # The system searches for a bare name.
        if library is not None and os.path.dirname(library):
            self.read(self.outside_path(library))

    def connected(self, _caller: "FrameType", database: "Any") -> None:
        name = os.fsdecode(database)
        if name.startswith("file:"):
            from urllib.request import url2pathname

            name = url2pathname(name[len("file:") :].partition("?")[0])
        self.read(self.outside_path(name))

    def listed(self, caller: "FrameType", given: "Any") -> None:
        path = self.outside_path(given) if is_for_the_user(caller) else None
        if path and os.path.isdir(path):
            self.note("visited", path)
        else:
            self.read(path, caller)

    def started(self, words: "list[str]", folder: str, variables: "Any") -> None:
        """`folder` is the program's current one."""
        program = find_program(words[0], folder, variables)
        if program and program != sys.executable:
            self.note("program", program)
        if os.path.basename(words[0]).lower() in SHELLS and len(words) > 2 and words[1] in ("-c", "/c"):
            self.started_by_shell(" ".join(words[2:]), folder, variables)
            return
        # A program is likely to read the files that its arguments name.
        for word in words[1:]:
            path = os.path.join(folder, word.rpartition("=")[2] if word.startswith("-") else word)
            if os.path.isfile(path):
                self.read(self.outside_path(path))

    def started_by_shell(self, text: str, folder: str, variables: "Any") -> None:
        for words in commands_in(text, SHELL_SEPARATORS):
            while words and "=" in words[0]:
                del words[0]
            # What follows a `>` is written.
            end = next((position for position, word in enumerate(words) if ">" in word), len(words))
            if words[:1] == ["cd"]:
                folder = os.path.join(folder, words[-1])
            elif words[:end]:
                self.started(words[:end], folder, variables)

    def run_by_system(self, _caller: object, command: "Any") -> None:
        self.started_by_shell(os.fsdecode(command), os.getcwd(), None)

    def executed(self, caller: object, program: "Any", arguments: "Any", variables: "Any") -> None:
        self.spawned(caller, program, arguments, None, variables)

    def spawned(self, _caller: object, program: "Any", arguments: "Any", folder: "Any", variables: "Any") -> None:
        # On Windows the arguments are one line, of which a shell's command is the end.
        if isinstance(arguments, str):
            start, flag, command = arguments.partition(' /c "')
            arguments = commands_in(start, "")[0] + (["/c", command[:-1]] if flag else [])
        words = [os.fsdecode(word) for word in [program or arguments[0], *arguments[1:]]]
        self.started(words, os.path.join(os.getcwd(), os.fsdecode(folder or "")), variables)

    def searched(self, caller: "FrameType", given: "Any") -> None:
        """The tracer sees each listing. This tells it those that only look for modules or packages."""
        file = caller.f_code.co_filename
        if ("importlib" in file or "pkg_resources" in file) and not is_installed(str(given) + os.sep):
            self.recorder.try_to_write(line("searched", os.path.abspath(given)))

    def file_handlers(self) -> "dict[str, Callable[..., None]]":
        return {
            "open": self.opened,
            "_winapi.CopyFile2": self.copied,
            "_winapi.CreateJunction": self.copied,
            "os.link": self.copied,
            "os.rename": self.copied,
            "os.symlink": self.copied,
            "ctypes.dlopen": self.loaded,
            "sqlite3.connect": self.connected,
            "sqlite3.load_extension": lambda caller, _connection, library: self.loaded(caller, library),
            "os.listdir": self.listed,
            "os.scandir": self.listed,
            "os.system": self.run_by_system,
            "os.exec": self.executed,
            "os.posix_spawn": self.executed,
            "os.spawn": lambda caller, _mode, *rest: self.executed(caller, *rest),
            "os.startfile": self.copied,
            "subprocess.Popen": self.spawned,
        }

    def watch_events(self) -> None:
        # The tracer notes libraries as a process exits, which that of a pool never does.
        handlers: dict[str, Callable[..., None]] = {"os.listdir": self.searched, "ctypes.dlopen": self.loaded}
        if "FGDB_TRACE" not in os.environ:
            handlers = self.file_handlers()

        def hear(event: str, arguments: "tuple[Any, ...]") -> None:
            if event in handlers:
                try:
                    handlers[event](sys._getframe(1), *arguments)
                except (FileNotFoundError, IndexError, TypeError, ValueError):
                    # The call itself is about to fail in the same way, or Python is ending.
                    pass
                except Exception:  # noqa: BLE001 - the step must not notice, and its record stays incomplete
                    self.recorder.has_failed = True

        sys.addaudithook(hear)

    def looked_up(self, name: "Any", caller: "FrameType | None") -> None:
        # A copy for a child reads every variable, and each new terminal has others.
        if self.being_copied and self.being_copied[-1] == name:
            self.being_copied.pop()
            return
        self.being_copied = []
        while caller and caller.f_code.co_name in WAYS_TO_A_VARIABLE and is_installed(caller.f_code.co_filename):
            caller = caller.f_back
        if caller and not is_installed(caller.f_code.co_filename) and isinstance(name, (str, bytes)):
            self.note("variable", os.fsdecode(name))

    def watch_variables(self) -> None:
        kind: Any = type(os.environ)
        get_item, iterate = kind.__getitem__, kind.__iter__

        def watched_get_item(variables: object, name: object) -> object:
            self.looked_up(name, sys._getframe(1))
            return get_item(variables, name)

        def watched_iterate(variables: object) -> "Iterator[object]":
            names = list(iterate(variables))
            self.being_copied = names[::-1]
            return iter(names)

        kind.__getitem__ = watched_get_item
        kind.__iter__ = watched_iterate


def start(recorder: "Recorder") -> None:
    watcher = Watcher(recorder)
    watcher.watch_variables()
    if hasattr(sys, "addaudithook"):
        watcher.watch_events()
