"""What `handover doctor` reports."""

from typing import Literal, NamedTuple

RUN_INIT = "Run `handover init`."


class Check(NamedTuple):
    name: str
    """A stable id, such as `commit-msg` or `merge-driver`."""
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str = ""

    def __str__(self) -> str:
        line = f"{self.status:<8}{self.name}: {self.message}"
        return f"{line}\n{'':<8}{self.remedy}" if self.remedy else line
