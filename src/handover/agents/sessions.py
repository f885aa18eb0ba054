"""Follows a session from hook to hook, to know which changes are its own."""

import time
from collections.abc import Mapping

from handover.agents import markers
from handover.agents.markers import Marker
from handover.agents.payload import Call
from handover.gate.baseline import Baseline, changed_since, take_baseline
from handover.model import Caller
from handover.project import Project


def current_baseline(project: Project, caller: Caller) -> Baseline | None:
    """The working tree as it was when the caller's session began, if a hook saw that."""
    marker = markers.load(project, caller)
    return baseline_of(marker) if marker else None


def baseline_of(marker: Marker) -> Baseline:
    return Baseline(*marker.baseline)


def new_marker(project: Project, call: Call) -> Marker:
    return Marker(*call.caller, take_baseline(project), time.time(), call.transcript)


def caught_up(project: Project, marker: Marker, *, own: bool) -> Marker:
    """The marker as of now. `own` says whether what changed since the last hook is its work."""
    changes = changed_since(project, baseline_of(marker))
    fresh = differing(marker.changes, changes) if own else set()
    return marker._replace(
        seen=time.time(),
        changes=changes,
        unrecorded=sorted(changes.keys() & {*marker.unrecorded, *fresh}),
        worked=marker.seen if fresh else marker.worked,
    )


def differing(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {path for path, fingerprint in after.items() if before.get(path) != fingerprint}


def begin_turn(project: Project, call: Call) -> None:
    """Note how things stand, so that what people edited between turns is not held against it."""
    if marker := markers.load(project, call.caller):
        # A turn that the user interrupts ends without a stop hook.
        marker = caught_up(project, marker, own=marker.phase == "working")
    else:
        marker = new_marker(project, call)
    transcript = call.transcript or marker.transcript
    markers.save(project, marker._replace(phase="working", transcript=transcript))
