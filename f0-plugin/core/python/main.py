"""f0's unit tests, UT-001 to UT-004. Written by `fgdb wrap`."""

from __future__ import annotations

import tempfile
import unittest
from pathlib import Path

import func
import lib


class Tests(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_default_count(self) -> None:
        """UT-001: five values by default"""
        # This is the library without what `fgdb wrap --set` has fixed.
        func.NativeBlock.load(func.block().path).run(self.folder)
        values = lib.load_data_from_csv(self.folder / "data.csv")
        self.assertEqual(len(values), 5)
        self.assertLessEqual(set(values), set(range(1000)))

    def test_given_count(self) -> None:
        """UT-002: as many values as were asked for"""
        for count in (1, 10, 1000):
            self.assertEqual(len(lib.generate_random_numbers(count)), count)

    def test_save_and_load(self) -> None:
        """UT-003: what is saved is loaded unchanged"""
        values = lib.generate_random_numbers(100)
        lib.save_data_to_csv(values, self.folder / "data.csv")
        self.assertEqual(lib.load_data_from_csv(self.folder / "data.csv"), values)

    def test_notation(self) -> None:
        """UT-004: func.txt holds y=f0()"""
        lib.write_function_notation(self.folder / "func.txt")
        self.assertEqual((self.folder / "func.txt").read_bytes(), b"y=f0()\n")


if __name__ == "__main__":
    unittest.main(verbosity=2)
