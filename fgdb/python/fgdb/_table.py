"""Turns what `fgdb cat "x[*]"` prints into a DataFrame. Only this module needs pandas."""

from __future__ import annotations

import io
import math
from decimal import Decimal

import pandas

# From this version on, pandas warns of the option that earlier ones need.
READS_FLOATS_EXACTLY = tuple(map(int, pandas.__version__.split(".")[:2])) >= (3, 1)


def data_frame(text: str, index_count: int) -> pandas.DataFrame:
    """The first columns are the family's indices."""
    # Without these options pandas may misread a number's last digit, or give one column two types.
    exactly = {} if READS_FLOATS_EXACTLY else {"float_precision": "round_trip"}
    table = pandas.read_csv(io.StringIO(text), low_memory=False, index_col=False, **exactly)
    labels = pandas.read_csv(io.StringIO(text), usecols=range(index_count), dtype=str, na_filter=False)
    for index, column in labels.items():
        numbers = _numbers(column.unique().tolist())
        table[index] = column if numbers is None else pandas.Series([numbers[label] for label in column])
    return table


def _numbers(labels: list[str]) -> dict[str, float] | None:
    """The number of each label, unless one of them would read differently as a number."""
    try:
        integers: dict[str, float] = {label: int(label) for label in labels}
        return integers if all(str(number) == label for label, number in integers.items()) else None
    except ValueError:
        pass
    try:
        floats = {label: float(label) for label in labels}
    except ValueError:
        return None
    are_apart = len(set(floats.values())) == len(floats)
    return floats if are_apart and all(_reads_as(number, label) for label, number in floats.items()) else None


def _reads_as(number: float, label: str) -> bool:
    """Whether the label is how Python or a range with `by` writes that number."""
    return math.isfinite(number) and label in (repr(number), format(Decimal(repr(number)).normalize(), "f"))
