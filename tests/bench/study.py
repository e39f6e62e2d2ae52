"""A Monte Carlo study for fgdb, make and Snakemake: pairs of an f0 step and a pandas step, and one merge."""

from pathlib import Path

STAT = """\
import argparse, pathlib
import pandas
parser = argparse.ArgumentParser()
parser.add_argument("-i", type=pathlib.Path)
parser.add_argument("-o", type=pathlib.Path)
args = parser.parse_args()
pandas.read_csv(args.i / "data.csv").describe().T.to_csv(args.o / "data.csv", index=False)
"""
# It takes either the folder with index.csv, or else each member's folder.
MERGE = """\
import argparse, csv, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("-i", type=pathlib.Path, nargs="+")
parser.add_argument("-o", type=pathlib.Path)
args = parser.parse_args()
folders = args.i
if (index := folders[0] / "index.csv").exists():
    folders = [index.parent / row["path"] for row in csv.DictReader(index.read_text().splitlines())]
(args.o / "data.csv").write_text("".join((one / "data.csv").read_text().splitlines(True)[-1] for one in folders))
"""
MAKEFILE = """\
SEEDS := $(shell seq {count})
.SECONDARY:
m/data.csv: $(SEEDS:%=s%/data.csv) merge/func.py
\tmkdir -p m && python merge/func.py -i $(SEEDS:%=s%) -o m
s%/data.csv: x%/data.csv stat/func.py
\tmkdir -p s$* && python stat/func.py -i x$* -o s$*
x%/data.csv:
\tf0 -o x$* -n 1000 --seed $*
"""
SNAKEFILE = """\
SEEDS = range(1, {count} + 1)
rule merge:
    input: expand("s{{seed}}/data.csv", seed=SEEDS), "merge/func.py"
    output: "m/data.csv"
    shell: "python merge/func.py -o m -i " + " ".join(expand("s{{seed}}", seed=SEEDS))
rule stat:
    input: "x{{seed}}/data.csv", "stat/func.py"
    output: "s{{seed}}/data.csv"
    shell: "python stat/func.py -i x{{wildcards.seed}} -o s{{wildcards.seed}}"
rule draw:
    output: "x{{seed}}/data.csv"
    shell: "f0 -o x{{wildcards.seed}} -n 1000 --seed {{wildcards.seed}}"
"""


def write(folder: Path, count: int, preload: bool = False) -> None:
    files = {
        "stat/func.py": STAT,
        "stat/block.json": '{"preload": ["pandas"]}' if preload else "{}",
        "merge/func.py": MERGE,
        "operation.txt": f"x[seed]=f0(n=1000, seed=[1..{count}])\ns[seed]=stat(x[seed])\nm=merge(s[*])\n",
        "members.txt": f"x[seed]=f0(seed=[1..{count}])\nm=merge(x[*])\n",
        "Makefile": MAKEFILE.format(count=count),
        "Snakefile": SNAKEFILE.format(count=count),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
