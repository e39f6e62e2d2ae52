"""Tells fgdb which Python this is, and then for each module name on stdin which file would be imported."""

import os
import sys

# Each step then finds these modules compiled.
sys.dont_write_bytecode = False
import fgdb_imports  # noqa: E402
import fgdb_reads  # noqa: E402, F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


def say(*fields: str) -> None:
    # A sitecustomize may have printed half a line.
    sys.stdout.buffer.write(b"\n" + fgdb_imports.line(*fields))
    sys.stdout.buffer.flush()


def find(name: str) -> "ModuleSpec | None":
    """Finds a module without running it or its packages."""
    parent, _, _ = name.rpartition(".")
    path = None
    if parent:
        package = find(parent)
        if package is None or package.submodule_search_locations is None:
            return None
        path = list(package.submodule_search_locations)
        # A namespace package looks for its parent's path here.
        stand_in = type(sys)(parent)
        stand_in.__path__ = path
        sys.modules.setdefault(parent, stand_in)
    for finder in sys.meta_path:
        spec = finder.find_spec(name, path) if hasattr(finder, "find_spec") else None
        if spec is not None:
            return spec
    return None


def main() -> None:
    here = os.path.realpath(os.path.dirname(__file__))
    # Python takes 2 ms to set up its compiler, so this one is compiled for the steps too, but not run.
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    loader("sitecustomize", os.path.join(here, "sitecustomize.py")).get_code("sitecustomize")
    sys.dont_write_bytecode = True
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    given = os.environ.get("PYTHONPATH")
    search_path = "\n".join(map(os.path.abspath, given.split(os.pathsep))) if given else ""
    variables = [f"{name}={value}" for name, value in os.environ.items()]
    say(sys.executable, fgdb_imports.version(), fgdb_imports.platform(), search_path, *variables)
    usual_path, loaded = sys.path[:], set(sys.modules)
    for request in sys.stdin:
        name, beside, stored = bytes.fromhex(request.strip()).decode().split("\0")
        sys.path[:] = filter(None, [beside, *usual_path, stored])
        spec = find(name)
        found = spec and fgdb_imports.locate(spec)
        say(*(found if found and not fgdb_imports.is_standard(found[0]) else ()))
        # The next question may be about other folders, for which the stand-ins would be wrong.
        for stand_in in set(sys.modules) - loaded:
            del sys.modules[stand_in]


main()
