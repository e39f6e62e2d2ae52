"""Splits the rows of data.csv at random. fgdb checks the parameters, fills in the default, and draws the seed."""

import argparse
import random
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("-i", type=Path)
parser.add_argument("-o", type=Path)
parser.add_argument("--fraction", type=float)
parser.add_argument("--seed", type=int)
args = parser.parse_args()

header, *rows = (args.i / "data.csv").read_text(encoding="utf-8").splitlines()
random.Random(args.seed).shuffle(rows)
count = round(len(rows) * args.fraction)
for name, part in [("test.csv", rows[:count]), ("train.csv", rows[count:])]:
    with open(args.o / name, "w", encoding="utf-8", newline="") as file:
        file.writelines(f"{row}\n" for row in [header, *part])
