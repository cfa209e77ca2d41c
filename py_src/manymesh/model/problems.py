"""What a reader says about a file: problems it worked around, and the error that stops it."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Problem:
    """One finding. `message` names the line or field."""

    severity: Severity
    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.severity}: {self.file}: {self.message}"


class FormatError(ValueError):
    """A file cannot be read. Readers raise nothing else for bad content."""

    def __init__(self, file: str, message: str) -> None:
        super().__init__(f"{file}: {message}")
        self.problem = Problem("error", file, message)
