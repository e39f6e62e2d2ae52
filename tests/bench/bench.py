"""The benchmark. tests/bench/run starts it, with the commands and the peers on PATH."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import large_store
import study as study_files
from timing import Work, against, fresh, race, sh, table, timed
from usual import arrays, files, plain_write
from wide import wide

N = 10**8
F0 = f"f0 -o out --seed 1 -n {N}"
HOSTED = f"fgdb --store s run -e 'y=f0(n={N}, seed=1)'"
COLUMNS = ",".join(f"x{number}" for number in range(20))
BETA = "--distribution beta --alpha 2 --beta 5"
STEPS = 20
PAIRS = 200
UV_PAIRS = 50
SCALES = (100, 10_000, 100_000)
Places = dict[str, Path]


def size_of(command: str, base: Path) -> int:
    sh(command, folder := fresh(base))
    return (folder / "out/data.csv").stat().st_size


def compare(title: str, places: Places, entrants: Mapping[str, str | Work], rounds: int) -> None:
    """One row an entrant, against the first."""
    times = [race(base, entrants, rounds) for base in places.values()]
    first = next(iter(entrants))
    table([title, *places], ([name, *(against(t[name], t[first]) for t in times)] for name in entrants))


def f0(places: Places) -> None:
    plain = partial(plain_write, size_of(F0, places["tmpfs"]))
    entrants = {"Writing as many bytes from memory": plain, "`f0`": F0, "`f0` on one core": f"taskset -c 0 {F0}"}
    compare("10^8 values", places, entrants, 31)

    values = f"numpy.random.default_rng(1).integers(0, 1000, {N}, dtype='int16')"
    lines = "''.join(f'{v}\\n' for v in random.choices(range(1000), k=10**6))"
    python = f"import random\nwith open('data.csv', 'w') as f:\n for _ in range({N // 10**6}): f.write({lines})"
    peers = {
        "`f0`": F0,
        "NumPy + Polars `write_csv`": f'python -c "import numpy, polars; polars.DataFrame(dict(data={values}))'
        ".write_csv('data.csv')\"",
    }
    slow = {"`shuf -r`": f"shuf -r -i 0-999 -n {N} > data.csv", "Plain Python": f'python -c "{python}"'}
    times = race(places["tmpfs"], peers, 15) | race(places["tmpfs"], slow, 1)
    table(["10^8 values", "tmpfs"], ([name, against(seconds, times["`f0`"])] for name, seconds in times.items()))


def ranges(places: Places) -> None:
    """A range just above a power of two is the worst: half of its fields are dropped. Each file has about 400 MB."""
    bounds = {
        "0 to 999": (0, 999),
        "0 to 2^13": (0, 2**13),
        "0 to 999,999": (0, 999_999),
        "all of i32": (-(2**31), 2**31 - 1),
        "0 to 2^32": (0, 2**32),
        "all of i64": (-(2**63), 2**63 - 1),
    }
    commands = {
        name: f"f0 -o out --seed 1 -n {4 * N // (len(str(high)) + 1)} --min {low} --max {high}"
        for name, (low, high) in bounds.items()
    }
    times = race(places["tmpfs"], commands, 15)
    rates = {name: size_of(command, places["tmpfs"]) / times[name] for name, command in commands.items()}
    rows = ([name, f"{rate / 1e6:.0f}", f"{rates['0 to 999'] / rate:.2f}x"] for name, rate in rates.items())
    table(["Range, about 400 MB on tmpfs", "MB/s", "Slower than the default by"], rows)


def read(places: Places) -> None:
    base = places["tmpfs"]
    sh(F0, base)
    file = base / "out/data.csv"
    show = {
        "`f0 --show`": f"f0 --show {file} > shown.csv",
        "Polars `scan_csv().sink_csv()`": polars(f"scan_csv('{file}').sink_csv('shown.csv')"),
    }
    compare("Printing 10^8 values to a file", {"tmpfs": base}, show, 7)
    load = {"`load_data_from_csv`": f"load {file}", "Polars `read_csv`": polars(f"read_csv('{file}')")}
    compare("Loading 10^8 values", {"tmpfs": base}, load, 7)
    shutil.rmtree(file.parent)


def polars(call: str) -> str:
    return f'python -c "import polars; polars.{call}"'


def memory(places: Places) -> None:
    commands = {
        "`f0`, 10^8 values": F0,
        "`f0`, 10^9 values": F0 + "0",
        "`f0`, 10^8 values of all of i64": f"{F0} --min {-(2**63)} --max {2**63 - 1}",
        "`f0`, 10^6 rows of 20 normal columns": f"f0 -o out -n 1000000 --distribution normal --columns {COLUMNS}",
        "`f0`, 10^6 rows of 20 beta columns, as npy": f"f0 -o out -n 1e6 --columns {COLUMNS} {BETA} --format npy",
        "`f0 -o -`, 10^6 rows of 6 beta columns": f"f0 -o - --seed 1 -n 1e6 --columns a,b,c,d,e,f {BETA}",
        "`f0`, a permutation of 10^7": "f0 -o out -n 10000000 --max 9999999 --replace false",
        "`f0 --show`, 10^8 values": "f0 --show ../out",
        "`fgdb run`, 10^8 values (the larger of host and worker)": HOSTED,
    }
    sh(F0, places["tmpfs"])
    peaks = {name: int(sh(f"peak {command}", fresh(places["tmpfs"]))) for name, command in commands.items()}
    fresh(places["tmpfs"])
    shutil.rmtree(places["tmpfs"] / "out")
    table(["Peak resident memory", "MB"], ([name, megabytes(kib)] for name, kib in peaks.items()))


def host(places: Places) -> None:
    many = {
        "Starting `f0` 1,000 times": "for i in $(seq 1000); do f0 -o out$i; done",
        "`fgdb run`": "yes 'y=f0()' | head -1000 > operation.txt; fgdb --store s run -i operation.txt",
    }
    compare("1,000 `y=f0()` lines", places, many, 5)
    compare("`y=f0(n=100000000)`", places, {"`f0`": F0, "`fgdb run`, hashing and syncing included": HOSTED}, 9)


def rerun(places: Places) -> None:
    """Each store is made once, and only its unchanged rerun is timed."""
    counts = {"A result of 2 KB": 500, "A result of 2 GB": 520_000_000}
    commands = {name: f"fgdb --store s{n} run --reuse -e 'y=f0(n={n}, seed=1)'" for name, n in counts.items()}
    base = places["disk"]
    for command in commands.values():
        sh(command, base)
    times = race(base, commands, 21, empty=False)
    small = times["A result of 2 KB"]
    table(["An unchanged rerun", "disk"], ([name, against(seconds, small)] for name, seconds in times.items()))
    for n in counts.values():
        shutil.rmtree(base / f"s{n}")


def write_chain(folder: Path) -> None:
    """The same 20 steps for each tool."""
    shutil.copytree("docs/examples/double", folder / "double")
    sh("f0 -o x0 --seed 1", folder)
    pairs = [(f"x{step}", f"x{step + 1}") for step in range(STEPS)]
    steps = [(a, b, f"mkdir -p {b} && python double/func.py -i {a} -o {b}") for a, b in pairs]
    files = {
        "operation.txt": [f"{b}=double({a})" for a, b in pairs],
        "loop.sh": ["mkdir -p " + " ".join(b for _, b in pairs)] + [run.split("&& ")[1] for *_, run in steps],
        "Makefile": [f"{b}/data.csv: {a}/data.csv double/func.py\n\t{run}" for a, b, run in reversed(steps)],
        "Snakefile": [
            f"rule {b}:\n input: '{a}/data.csv', 'double/func.py'\n output: '{b}/data.csv'\n shell: '{run}'"
            for a, b, run in reversed(steps)
        ],
        "dvc.yaml": ["stages:"]
        + [
            f" {b}:\n  cmd: {run}\n  deps: [{a}/data.csv, double/func.py]\n  outs: [{b}/data.csv]"
            for a, b, run in steps
        ],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def chain(places: Places) -> None:
    tools = {
        "A bare shell loop": ("true", "sh -e loop.sh", 15),
        "`fgdb run --reuse`": (
            "fgdb --store s add-block -f double && fgdb --store s add-block -d x0",
            "fgdb --store s run --reuse -i operation.txt",
            15,
        ),
        "make": ("true", "make", 15),
        "DVC": (
            "dvc init --no-scm && dvc config core.analytics false && dvc config core.check_update false",
            "dvc repro",
            3,
        ),
        "Snakemake": ("true", "snakemake --cores 1", 3),
    }
    columns = {}
    for place, base in places.items():
        times: dict[tuple[str, str], list[float]] = {}
        for round_number in range(15):
            for name, (prepare, command, rounds) in tools.items():
                if round_number < rounds:
                    write_chain(folder := fresh(base))
                    sh(prepare, folder)
                    for run in ("First run", "Rerun"):
                        times.setdefault((name, run), []).append(timed(command, folder))
        for run in ("First run", "Rerun"):
            medians = [statistics.median(times[name, run]) for name in tools]
            columns[f"{run}, {place}"] = [against(median, medians[0]) for median in medians]
    table(
        [f"A chain of {STEPS} Python steps", *columns], ([*row] for row in zip(tools, *columns.values(), strict=True))
    )


def study(places: Places) -> None:
    """The merged results are compared too."""
    results = set()

    def entrant(command: str, preload: bool = False) -> Work:
        def work(folder: Path) -> None:
            study_files.write(folder, PAIRS, preload)
            sh(command, folder)
            results.add((folder / "m/data.csv").read_text())

        return work

    fgdb = "fgdb --store s run -j 2 -f stat -f merge -i operation.txt && mkdir m && fgdb --store s cat m > m/data.csv"
    entrants = {
        "`make -j2`": entrant("make -j2"),
        "`snakemake -c2`": entrant("snakemake -c2"),
        "`fgdb run -j 2`": entrant(fgdb),
        "`fgdb run -j 2`, with `preload`": entrant(fgdb, preload=True),
    }
    compare(f"{PAIRS} pairs of an f0 step and a pandas step, and a merge", {"disk": places["disk"]}, entrants, 3)
    if len(results) != 1:
        raise SystemExit("the tools' results differ")


def uv(places: Places) -> None:
    """uv installs no bytecode. Each round starts without any, so the first import is timed too."""
    base = places["disk"]
    sh(f"uv venv --python {sys.executable} uv && uv pip install --python uv pandas=={version('pandas')}", base)
    start = f"export PATH={base}/uv/bin:$PATH FGDB_PYTHON={base}/uv/bin/python; unset PYTHONDONTWRITEBYTECODE"
    start += f"; find {base}/uv -name __pycache__ -prune -exec rm -r {{}} +"

    def entrant(command: str) -> Work:
        def work(folder: Path) -> None:
            study_files.write(folder, UV_PAIRS)
            sh(f"{start}; {command}", folder)

        return work

    entrants = {
        "`make -j2`": entrant("make -j2"),
        "`fgdb run -j 2`": entrant("fgdb --store s run -j 2 -f stat -f merge -i operation.txt"),
    }
    compare(f"{UV_PAIRS} such pairs in a new uv environment", {"disk": base}, entrants, 3)
    shutil.rmtree(base / "uv")


def sweep(places: Places) -> None:
    base = places["disk"]
    peaks: dict[str, int] = {}

    def entrant(count: int) -> Work:
        def work(folder: Path) -> None:
            study_files.write(folder, count)
            peaks[f"{count:,}"] = int(sh("peak fgdb --store s run -j 2 -f merge -i members.txt", folder))

        return work

    times = race(base, {f"{count:,}": entrant(count) for count in (1000, 10_000)}, 3)
    rows = (
        [name, against(times[name], times["1,000"]), f"{megabytes(kib)} MB ({kib / peaks['1,000']:.2f}x)"]
        for name, kib in sorted(peaks.items())
    )
    table(["f0 members and a merge, with `-j 2`", "disk", "Peak memory"], rows)

    files = {
        "A sweep of 1,000,000 steps": (10**6, "x[seed]=f0(seed=[1..1000000])\n"),
        "200,000 single lines": (200_000, "".join(f"x{seed}=f0(n=9, seed={seed})\n" for seed in range(200_000))),
    }
    plans = []
    for name, (count, text) in files.items():
        (fresh(base) / "operation.txt").write_text(text)
        kib = int(sh("peak fgdb --store s run --dry-run -i operation.txt", base / "round").split()[-1])
        plans.append([name, megabytes(kib), f"{kib * 1024 / count:.0f}"])
    table(["`run --dry-run`", "Peak memory in MB", "Bytes a step"], plans)


def megabytes(kib: int) -> str:
    return f"{kib * 1024 / 1e6:.1f}"


def scale(places: Places) -> None:
    """The stores are made on tmpfs by real runs, and copied to the disk."""
    for count in SCALES:
        lines = "".join(f"y{index % (count // 2)}=f0()\n" for index in range(count))
        (places["tmpfs"] / "operation.txt").write_text(lines)
        sh(f"fgdb --store s{count} run -i operation.txt && cp -r s{count} {places['disk']} && sync", places["tmpfs"])
    rows = []
    for command in ("run -e 'y=f0()'", "cat y7", "log y7"):
        entrants = {count: f"fgdb --store s{count} {command}" for count in ("100", "100000")}
        times = [race(base, entrants, 101, empty=False) for base in places.values()]
        rows.append([f"`{command}`", *(against(t["100000"], t["100"]) for t in times)])
    table(["In a store of 100,000 results, against one of 100", *places], rows)
    start = time.perf_counter()
    kib = int(sh("peak fgdb --store s100000 graph", places["tmpfs"]).split()[-1])
    seconds = f"{time.perf_counter() - start:.1f} s"
    size = (places["tmpfs"] / "fgdb_visualization.html").stat().st_size
    table(
        ["`fgdb graph`", "tmpfs", "Peak memory in MB", "File in MB"],
        [["100,000 nodes", seconds, megabytes(kib), f"{size / 1e6:.0f}"]],
    )
    rebuild(places["tmpfs"])
    for base in places.values():
        sh("rm -rf s100 s10000 s100000", base)


def rebuild(base: Path) -> None:
    """A command in a store with no index reads the whole journal. `scale` has made the stores."""
    columns = []
    for command in ("cat y7", "run -e 'y=f0()'"):
        entrants = {
            f"{count:,}": f"rm -f s{count}/fgdb.sqlite && fgdb --store s{count} {command}" for count in SCALES[1:]
        }
        times = race(base, entrants, 3, empty=False)
        columns.append([against(times[name], times["10,000"]) for name in entrants])
    rows = ([*row] for row in zip(entrants, *columns, strict=True))
    table(["Results in a store with no index, on tmpfs", "`cat y7`", "`run -e 'y=f0()'`"], rows)


def archive(places: Places) -> None:
    base, count = fresh(places["tmpfs"]), 12_000
    sh(f"fgdb --store ours run -j 2 -e 'x[seed]=f0(seed=[1..{count}])'", base)
    rows = []
    for name, command in [("export", "ours export 'x[*]' -o x.zip"), ("import", "theirs import x.zip")]:
        kib = int(sh(f"peak fgdb --store {command}", base).split()[-1])
        rows.append([f"`{name}`", megabytes(kib), f"{kib * 1024 / count / 1000:.1f}"])
    table([f"An archive of {count:,} results", "Peak memory in MB", "kB a result"], rows)


def wide_layers(count: int) -> str:
    """Each result has two inputs, from anywhere in the layer above."""
    chance = random.Random(1)
    width = count // 4
    lines = [f"n0_{column}=f0()" for column in range(width)]
    for layer in range(3):
        for column in range(width):
            a, b = chance.sample(range(width), 2)
            lines.append(f"n{layer + 1}_{column}=merge(n{layer}_{a}, n{layer}_{b})")
    return "\n".join(lines)


def write_page(store: str, folder: Path) -> None:
    sh(f"fgdb --store {store} graph -o {store}.html", folder)


def open_page(store: str, folder: Path) -> None:
    """Chromium starts, lays the graphs out, and takes a picture."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND'"
    if os.geteuid() == 0:
        flags += " --no-sandbox"
    sh(f"chromium {flags} --user-data-dir=profile --screenshot=page.png {folder / store}.html", folder)


def read_graph_pages(store: str, folder: Path) -> None:
    command = ["fgdb", "--store", store, "mcp"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def ask(method: str, **params: object) -> Any:
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        uri = "fgdb://graph/og"
        while uri:
            uri = json.loads(ask("resources/read", uri=uri)["contents"][0]["text"]).get("next")


def page(places: Places) -> None:
    shapes: dict[str, Callable[[int], str]] = {
        "Branching experiments": large_store.operations,
        "One chain": lambda count: "y=f0()\n" + "y=smooth(y)\n" * (count - 1),
        "One input, many results": lambda count: "x=f0()\n" + "y=smooth(x)\n" * (count - 1),
        "No inputs": lambda count: "y=f0()\n" * count,
        "Four wide layers": wide_layers,
    }
    base, rows = places["tmpfs"], []
    for name, operations in shapes.items():
        for count in (1000, 10_000):
            large_store.build(Path("fgdb"), base / f"p{count}", operations(count))
        row = [name]
        for work in (write_page, open_page, read_graph_pages):
            entrants = {count: partial(work, f"p{count}") for count in ("1000", "10000")}
            times = race(base, entrants, 3, empty=False)
            row.append(against(times["10000"], times["1000"]))
        rows.append(row)
        sh("rm -rf p1000 p10000", base)
    table(["10,000 nodes against 1,000, on tmpfs", "`fgdb graph`", "Opening it", "All MCP pages of OG"], rows)


def main() -> None:
    of_f0 = (f0, ranges, arrays, files, wide, read, memory)
    of_host = (host, rerun, chain, study, uv, sweep, scale, archive, page)
    sections = {section.__name__: section for section in of_f0 + of_host}
    os.environ.update(FGDB_PYTHON=sys.executable, DVC_NO_ANALYTICS="1")
    peers = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "pandas", "polars", "randompack", "dvc", "snakemake")
    )
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, {peers}\n")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as tmpfs, tempfile.TemporaryDirectory(dir=sys.prefix) as disk:
        for name in sys.argv[1:] or sections:
            sections[name]({"tmpfs": Path(tmpfs), "disk": Path(disk)})


if __name__ == "__main__":
    main()
