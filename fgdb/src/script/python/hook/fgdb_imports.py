"""Notes each file that a step imports, in the folder that FGDB_IMPORTS names.

Every step pays for this module, so it imports only what Python has loaded anyway. A file is noted as it is
loaded, because the processes of a pool end without warning.
"""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from types import FrameType

STANDARD_FOLDER = os.path.dirname(os.__file__) + os.sep
BELOW_PREFIX = ("lib", "lib64", "Lib", "Library", "etc", "include", "share", "ssl", "pyvenv.cfg", "bin/Modules")


def line(*fields: str) -> bytes:
    """In hex, no field can break the line."""
    return b"fgdb " + os.fsencode("\0".join(fields)).hex().encode() + b"\n"


def version() -> str:
    name = sys.implementation.name
    number = sys.version.split()[0] + getattr(sys, "abiflags", "")
    return number if name == "cpython" else f"{number} ({name})"


def platform() -> str:
    if hasattr(os, "uname"):
        return f"{sys.platform}-{os.uname().machine}"
    return "windows-" + ("aarch64" if "ARM64" in sys.version else "x86_64" if sys.maxsize > 2**32 else "x86")


def locate(spec: "ModuleSpec") -> "tuple[str, str] | None":
    """The folder in which its top-level package lies, and its file. A ZIP file stands for all that is in it."""
    if not spec.has_location or not spec.origin:
        return None
    root = file = os.path.abspath(spec.origin)
    is_package = os.path.basename(file).startswith("__init__.")
    for _ in range(spec.name.count(".") + 1 + is_package):
        root = os.path.dirname(root)
    return root, getattr(spec.loader, "archive", file)


def is_standard(root: str) -> bool:
    name = os.path.basename(root)
    is_zipped = name == f"python{sys.version_info[0]}{sys.version_info[1]}.zip"
    return root == os.path.dirname(os.__file__) or name in ("lib-dynload", "DLLs") or is_zipped


def is_installed(file: str) -> bool:
    """Whether the file belongs to Python or to a package, and is not the user's own."""
    return file.startswith((STANDARD_FOLDER, "<frozen ")) or "site-packages" in file or "dist-packages" in file


def is_of_standard_library(file: str) -> bool:
    return file.startswith((STANDARD_FOLDER, "<frozen ")) and "-packages" not in file


def installation() -> "list[str]":
    """The folders and files that belong to this Python."""
    return [os.path.join(prefix, name) for prefix in {sys.prefix, sys.base_prefix} for name in BELOW_PREFIX]


def compile_own_modules() -> None:
    """Makes Python neither read nor write the bytecode of the user's own modules.

    It tells stale bytecode only by the source's size and its time in seconds, so an old module could run.
    """
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    path_stats = loader.path_stats

    def installed_path_stats(self: "SourceFileLoader", path: str) -> object:
        if not is_installed(path):
            # This is how a loader says that bytecode cannot be used.
            raise OSError("the source is compiled afresh")
        return path_stats(self, path)

    loader.path_stats = installed_path_stats


class Recorder:
    def __init__(self, folder: str) -> None:
        # The path that every new process has. The site's `sitecustomize` and the user's `usercustomize` add to it.
        self.first_path: set[str] | None = None
        self.seen = set(sys.modules)
        self.by_name: dict[tuple[str, str], bool] = {}
        self.has_failed = False
        self.begin(folder)

    def begin(self, folder: str) -> None:
        """From now on, the notes go to this folder."""
        self.folder = folder
        self.main_process = None
        # The step's first process makes this file. A later one may be of another installation.
        try:
            with open(os.path.join(folder, "main"), "xb") as file:
                file.write(line(sys.prefix, version(), platform()))
            self.main_process = os.getpid()
            self.is_same_python = True
        except FileExistsError:
            with open(os.path.join(folder, "main"), "rb") as file:
                self.is_same_python = file.read() == line(sys.prefix, version(), platform())

    def end_start_up(self, beside: "str | None") -> None:
        """What is added to the path from now on is the step's own doing. A pool's process gets `beside` later."""
        self.first_path = set(filter(None, [*sys.path, beside]))
        self.note_installation()
        # This tells the tracer, where there is one, that what follows is the step's own doing.
        os.access("/fgdb-has-started/python", os.F_OK)

    def note_installation(self) -> None:
        paths = installation() + ([sys.executable] if self.is_same_python else [])
        self.try_to_write(b"".join(line("installation", path) for path in paths))

    def note_search(self, name: str, spec: "ModuleSpec | None", importer: "FrameType | None") -> None:
        """Notes a top-level module that is missing, or that a new module of the user's would hide."""
        while importer and "importlib" in importer.f_code.co_filename:
            importer = importer.f_back
        if not importer or not self.is_same_python or self.first_path is None:
            return
        if spec is None:
            matters = not is_of_standard_library(importer.f_code.co_filename)
        else:
            matters = not is_installed(importer.f_code.co_filename) and is_of_standard_library(spec.origin or "")
        if matters:
            self.try_to_write(line("sought", name))

    def note(self, spec: "ModuleSpec", is_import: bool) -> None:
        self.seen.add(spec.name)
        # Most modules are of the standard library, and this is the quickest way to tell.
        if is_of_standard_library(spec.origin or ""):
            return
        found = locate(spec)
        if found is None or is_standard(found[0]):
            return
        root, file = found
        package = (spec.name.partition(".")[0], root)
        if package not in self.by_name:
            self.by_name[package] = self.is_same_python and self.is_found_by_name(spec, root, is_import)
        how = "name" if self.by_name[package] else "path" if is_import else "file"
        self.write(line("import", how, spec.name, root, file, str(os.stat(file).st_mtime_ns)))

    def is_found_by_name(self, spec: "ModuleSpec", root: str, is_import: bool) -> bool:
        """Whether a new process would find it too, without what the step has done to `sys.path`."""
        if root in (self.first_path or sys.path):
            return str(spec.origin).startswith(os.path.join(root, *spec.name.split(".")))
        # What is imported from no folder of the path comes from a finder, as in an editable install.
        return is_import and root not in [os.path.abspath(entry) for entry in sys.path]

    def try_to_note(self, spec: "ModuleSpec", is_import: bool) -> None:
        try:
            self.note(spec, is_import)
        except FileNotFoundError:
            pass
        except Exception:  # noqa: BLE001 - the step must not notice, and its record stays incomplete
            self.has_failed = True

    def write(self, text: bytes) -> None:
        # The file is not kept open, since the step may close it, and get its number for one of its own.
        file = os.open(f"{self.folder}{os.sep}{os.getpid()}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        try:
            if os.write(file, text) < len(text):
                raise OSError("the disk is full")
        finally:
            os.close(file)

    def try_to_write(self, text: bytes) -> None:
        try:
            self.write(text)
        except OSError:
            self.has_failed = True

    def finish(self) -> None:
        # Old loaders make their modules by themselves. A lazy module would wake if it were asked.
        for name, module in list(sys.modules.items()):
            if name not in self.seen and issubclass(type(module), type(sys)):
                spec = object.__getattribute__(module, "__dict__").get("__spec__")
                if spec is not None and spec.name == name:
                    self.try_to_note(spec, is_import=True)
        if os.getpid() == self.main_process and not self.has_failed:
            self.try_to_write(line("end"))


def start() -> "Recorder | None":
    try:
        recorder = Recorder(os.environ["FGDB_IMPORTS"])
    except (KeyError, OSError):
        return None
    # This function sees every module that is made from a spec. It returns before the module's code runs, so its
    # stand-in is in no traceback.
    machinery = vars(sys.modules["_frozen_importlib"])
    initialise = machinery["_init_module_attrs"]

    def note_and_initialise(spec: "ModuleSpec", module: object, **options: bool) -> object:
        caller = sys._getframe(1).f_back
        recorder.try_to_note(spec, is_import=caller is not None and caller.f_code.co_name == "_load_unlocked")
        return initialise(spec, module, **options)

    find = machinery["_find_spec"]

    def find_and_note(name: str, path: object, target: object = None) -> object:
        spec = find(name, path, target)
        if path is None:
            recorder.note_search(name, spec, sys._getframe(1))
        return spec

    machinery["_init_module_attrs"] = note_and_initialise
    machinery["_find_spec"] = find_and_note
    atexit.register(recorder.finish)
    return recorder
