"""The one exception of this package. `fgdb wrap` copies this code into each func.py."""

from __future__ import annotations


class Error(Exception):
    """A failure, with its `message`, its `kind` and perhaps a `hint`."""

    def __init__(self, message: str, hint: str | None = None, kind: str = "other") -> None:
        super().__init__(message, hint, kind)
        self.message = message
        self.hint = hint
        self.kind = kind

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message
