"""What `handover doctor` reports."""

from typing import Literal, NamedTuple

RUN_INIT = "Run `handover init`."


class Check(NamedTuple):
    name: str
    """A stable id, such as `commit-msg` or `merge-driver`."""
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str = ""
