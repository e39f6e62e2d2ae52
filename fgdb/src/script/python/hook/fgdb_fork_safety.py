"""Tells whether steps that are forked after some imports give what they would give in new processes.

A generator that got its seed from the system, and that no import has used, can be seeded afresh in each step. That is
done for the global generators, and for those of NumPy that a library keeps. Any other generator, an open file or a
thread means that each step must start by itself.
"""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

# Each is a package, with the names of its classes that have or give a random state.
GENERATORS = {
    "_random": ("Random",),
    "numpy": ("BitGenerator", "Generator", "RandomState", "SeedSequence"),
    "torch": ("Generator",),
}
# The allocator of Arrow and others does without its threads after a fork.
HARMLESS_THREADS = ("jemalloc_bg_thd",)


class NotSafe(Exception):
    """Why a fork would not be the same as a new process."""


class Draws:
    """What the imports have asked the system for."""

    def __init__(self) -> None:
        self.numbers: set[int] = set()
        # The user's own modules among those that asked. They may have kept numbers, and no generator.
        self.own_modules: list[str] = []

    def note(self, random_bytes: bytes) -> None:
        self.numbers.add(int.from_bytes(random_bytes, "big"))
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        file = frame.f_code.co_filename
        # A library draws for purposes of its own, such as the key of a connection.
        if not file.startswith((os.path.dirname(os.__file__), "<")) and "-packages/" not in file:
            self.own_modules.append(frame.f_globals["__name__"])


def import_safely(modules: "list[str]") -> "list[Any]":
    """Returns the generators for `seed_afresh`. It raises NotSafe if the modules leave what steps must not share."""
    files_before = open_files()
    # Few libraries do without this module, and its state must be known before any of them uses it.
    import random

    state_before = random.getstate()
    draws = import_and_watch(modules)
    refuse_open_files(files_before)
    refuse_threads()
    if random.getstate() != state_before:
        raise NotSafe("a module seeds or uses `random` as it is imported")
    refuse_used_generator_of_torch()
    generators = private_generators()
    for generator in generators:
        if not is_unused_of_numpy(generator, draws):
            raise NotSafe(f"every step would draw the same numbers from {name_of(generator)}")
    if draws.own_modules:
        raise NotSafe(f"every step would have the random numbers that {draws.own_modules[0]} draws as it is imported")
    return generators


def seed_afresh(of_numpy: "list[Any]") -> None:
    """Each step calls this. Python does the same for `random` and `tempfile` by itself."""
    for seeds in of_numpy:
        if is_a(seeds, "SeedSequence"):
            seeds.__init__(pool_size=seeds.pool_size)
    for bits in of_numpy:
        if is_a(bits, "BitGenerator"):
            bits.state = type(bits)(bits._seed_seq).state
    if "torch.random" in sys.modules:
        sys.modules["torch.random"].seed()


def open_files() -> "list[str]":
    # The folder itself was open while it was listed.
    return [number for number in os.listdir("/proc/self/fd") if os.path.lexists(f"/proc/self/fd/{number}")]


def import_and_watch(modules: "list[str]") -> Draws:
    draws = Draws()
    random: Any = sys.modules["random"]
    urandom, seed = os.urandom, random.Random.seed

    def watched_urandom(size: int) -> bytes:
        random_bytes = urandom(size)
        draws.note(random_bytes)
        return random_bytes

    def watched_seed(generator: object, a: object = None, version: int = 2) -> None:
        seed(generator, watched_urandom(32) if a is None else a, version)

    def install(new_urandom: "Callable[..., bytes]", new_seed: "Callable[..., None]") -> None:
        os.urandom = random._urandom = new_urandom
        random.Random.seed = new_seed

    install(watched_urandom, watched_seed)
    for module in modules:
        __import__(module)
    install(urandom, seed)
    return draws


def refuse_open_files(files_before: "list[str]") -> None:
    for number in set(open_files()) - set(files_before):
        path = os.path.realpath(f"/proc/self/fd/{number}")
        if os.path.isfile(path):
            raise NotSafe(f"a module has left {path} open, and all steps would share one position in it")


def refuse_threads() -> None:
    # A library that is prepared for forks, as OpenBLAS is, ends its threads before one.
    child = os.fork()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)
    for name in other_threads():
        if name not in HARMLESS_THREADS:
            raise NotSafe(f"a module has started the thread `{name}`, which a forked step would lack")


def other_threads() -> "Iterator[str]":
    is_exiting = 0x4
    for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        try:
            with open(f"/proc/self/task/{thread}/stat", errors="replace") as file:
                start, _, rest = file.read().rpartition(")")
        except OSError:
            continue
        # A thread that has been joined is still listed for a moment. proc_pid_stat(5) has the fields.
        if not int(rest.split()[6]) & is_exiting:
            yield start.partition("(")[2]


def refuse_used_generator_of_torch() -> None:
    """An unused generator has the state that follows from its seed, and the system's seeds are large."""
    if "torch.random" in sys.modules:
        torch = sys.modules["torch"]
        unused = torch.Generator().manual_seed(torch.initial_seed())
        if torch.initial_seed() < 2**32 or not unused.get_state().equal(torch.get_rng_state()):
            raise NotSafe("a module seeds or uses `torch.random` as it is imported")


def private_generators() -> "list[Any]":
    """All but those of `random`, `tempfile` and PyTorch, however they are held: in a default, a class, a closure."""
    gc.collect()
    objects = gc.get_objects()
    # The collector lists neither plain objects of C, nor the containers that hold only such.
    newest = objects
    unlisted: dict[int, object] = {}
    while newest:
        held = {id(one): one for one in gc.get_referents(*newest) if not gc.is_tracked(one)}
        newest = [one for key, one in held.items() if key not in unlisted]
        unlisted.update(held)
    objects.extend(unlisted.values())
    kinds = {id(type(one)): type(one) for one in objects}
    of_generators = {key for key, kind in kinds.items() if is_generator(kind)}
    renewed = {
        id(sys.modules["random"]._inst),
        id(getattr(sys.modules.get("torch.random"), "default_generator", None)),
    }
    temporary_names = getattr(sys.modules.get("tempfile"), "_RandomNameSequence", None)
    renewed.update(id(getattr(one, "_rng", None)) for one in objects if type(one) is temporary_names)
    return [one for one in objects if id(type(one)) in of_generators and id(one) not in renewed]


def is_generator(kind: type) -> bool:
    # This one has no state, but asks the system each time.
    if issubclass(kind, sys.modules["random"].SystemRandom):
        return False
    for base in kind.__mro__:
        package = str(getattr(base, "__module__", "")).partition(".")[0]
        if base.__name__ in GENERATORS.get(package, ()):
            return True
    return False


def is_a(generator: object, numpy_class: str) -> bool:
    return isinstance(generator, getattr(sys.modules.get("numpy.random"), numpy_class, ()))


def is_unused_of_numpy(generator: "Any", draws: Draws) -> bool:
    """A NumPy generator has a bit generator, which has the state, and a seed sequence, from which that was made."""
    if is_a(generator, "SeedSequence"):
        is_from_system = isinstance(generator.entropy, int) and generator.entropy in draws.numbers
        return is_from_system and not generator.spawn_key and not generator.n_children_spawned
    if is_a(generator, "BitGenerator"):
        seeds = generator._seed_seq
        return is_unused_of_numpy(seeds, draws) and str(type(generator)(seeds).state) == str(generator.state)
    if is_a(generator, "Generator") or is_a(generator, "RandomState"):
        return is_unused_of_numpy(generator._bit_generator, draws)
    return False


def name_of(generator: object) -> str:
    for module_name, module in list(sys.modules.items()):
        # A lazy module would wake if it were asked.
        variables = object.__getattribute__(module, "__dict__") if issubclass(type(module), type(sys)) else {}
        for name, value in variables.items():
            if value is generator:
                return f"{module_name}.{name}"
    return f"a {type(generator).__name__} that one of the modules holds"
