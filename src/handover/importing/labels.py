"""What people call the fields of an entry."""

import re
import unicodedata
from typing import Literal, NamedTuple

from handover.importing.source import BULLET, Line
from handover.model import KINDS, Field, fields_with

Kind = Field | Literal["time", "agent", "task", "files", "completed", "why", "git"]

# A label of several parts, such as `Risks / TODO`, takes the first of its kinds in this table.
_SYNONYMS: dict[Kind, str] = {
    "backlog": """next, next step, next action, next task, next work, next up, up next, next time,
        next expected work, next session, next agent todo, next priorities, what's next, what next,
        what is next, todo, to do, todo list, backlog, unfinished, unfinished work, remaining,
        remaining work, remaining task, remaining item, remaining hold, remaining issue, not done,
        not yet done, still to do, still open, left to do, what's left, what is left, what remains,
        what i left undone, open, open item, open items deferred, open question, open issue,
        open task, open work, open thread, outstanding, outstanding work, outstanding item, pending,
        pending task, pending work, pending item, deferred, follow up, followup, action item,
        future work, in progress, work in progress, pick up here, resume here, notes for next chat,
        việc dang dở, việc tiếp theo, bước tiếp theo, pendiente, próximos pasos, próximos passos,
        nächste schritte, offene punkte, prochaines étapes, à faire, næste skridt, sljedeći koraci,
        следующие шаги, дальше, 下一步, 下一阶段, 待办, 待辦, 未完成, 次のステップ, 次回, 残タスク,
        다음 단계, 다음 작업, 남은 작업, 할 일""",
    "unverified": "not verified, unverified, not tested, untested",
    "warnings": """warning, note, notes for next session, blocker, blocked, limitation, issue,
        issues encountered, problem, bug, risk, gotcha, caveat, pitfall, watch out, heads up,
        lessons learned, lưu ý, lưu ý đặc biệt, nota, advertencia, hinweise, bekannte probleme,
        проблемы, заметки, 提醒, 注意, 已知问题, 已知問題, 落とし穴, 주의, 알려진 문제""",
    "decisions": """decision, decisions made, decision outcome, decision log, quyết định,
        decisiones, decisiones del usuario, decisões, décision, entscheidung, entscheidungen,
        решение, решения, 设计结论, 决策, 決定, 결정""",
    "why": """why, rationale, reason, reasoning, root cause, lý do, causa raíz, причина, 原因,
        원인""",
    "rules": "rule, constraint, convention, invariant",
    "validation": """verification, verification performed, verification checklist, verified,
        verified outcome, validation, test, testing, test result, check, checks run, final status,
        kết quả kiểm thử, verificación, проверка, 验证, 驗證, 検証, 검증""",
    "files": """file, files changed, files modified, files touched, files added, files created,
        changed file, modified file, what i touched, scope thay đổi, danh sách file đã chỉnh sửa,
        archivos modificados, 涉及文件, 修改文件, 変更ファイル, 변경 파일""",
    "completed": """completed, completed work, completed task, work completed, done, summary,
        session summary, work done, work performed, change, code change, changes made,
        fixes applied, what changed, what was changed, what was just changed, what was finished,
        what was done, fix, fixed, added, solution, work, session work,
        what i did, what we did, what shipped, shipped, implemented, accomplished, accomplishment,
        progress, outcome, result, đã hoàn thành, kết quả, completado, hecho, cambio, resumen,
        erledigt, änderungen, сделано, что сделано, 已修復, 已修复, 已完成, 完成内容, 完了, 완료,
        작업 내용""",
    "task": """task, task id, focus, focus area, goal, objective, context, scope, topic, mục tiêu,
        phạm vi, objetivo, ziel, задача, 目标, 目標, 목표""",
    "time": """date, session, session date, last updated, last update, updated, timestamp,
        entry timestamp, started, ngày, ngày hoàn thành, ngày bắt đầu, sesión, fecha, datum, dato,
        дата, 時間, 时间, 日期, 日付, 最終更新, 날짜, 일시""",
    "agent": "agent, by, author, from, who, updated by, autor, автор, 作者, 작성자",
    "git": "commit, branch, git, git state, git snapshot at handoff, uncommitted change, nhánh git",
}
_KINDS: dict[str, Kind] = {
    " ".join(label.split()).removesuffix("s"): kind
    for kind, labels in _SYNONYMS.items()
    for label in labels.split(",")
}
for _field in fields_with("knowledge", "caution", "evidence"):
    for _label in (KINDS[_field].label, *KINDS[_field].synonyms):
        _KINDS.setdefault(_label.lower().removesuffix("s"), _field)
_UNSPACED = [label for label in _KINDS if unicodedata.east_asian_width(label[0]) == "W"]
_QUALIFIERS = re.compile(
    r"^(?:(?:key|main|major|important|critical|immediate|recommended|suggested|possible|known|other"
    r"|current|active|recent|latest|design|architectural|architecture|technical) )+"
    r"| (?:(?:for|in|from) )?(?:the )?(?:(?:this|next) (?:session|agent|chat|developer)|today)$"
)
_PARTS = re.compile(r"[/&,|+·]| and ")
_ASIDE = re.compile(r"[(\[\uff08][^()\[\]]*[)\]\uff09]")
_INLINE = re.compile(
    r"(?:[^\w\s*]{1,4} ?)?(?:(?P<bold>\*\*|__)(?P<label>[^*\n]{1,80}?)(?P=bold)"
    r"(?: \([^()]*\))?(?P<colon> ?[:\uff1a])?|(?P<bare>[^:\uff1a*`]{1,40})(?:[:\uff1a]|$))"
)
_BARE_DATE = re.compile(r"`?[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.+Z -]{4,25})?`?")
_DUE = re.compile(r"(?i)\b(?:due|deadline|target|eta|until|expires?|next|planned)\b")
_LONGEST_LABEL = 100


class Label(NamedTuple):
    """A label at the start of a line that is no heading."""

    kind: Kind | None
    value: str
    bullet: bool
    bold: bool


def kind_of(label: str) -> Kind | None:
    """The field that a heading or label names, whatever emoji, numbers and asides adorn it."""
    if len(label) > _LONGEST_LABEL:
        return None
    label = _ASIDE.sub(" ", unicodedata.normalize("NFC", label).lower().replace("\u2019", "'"))
    # What follows a colon or a dash is the value: `Fix: tests` is not about tests.
    name = re.split(r"[:\uff1a\u2013\u2014]| -+ ", label)[0]
    found = {_kind_of_part(part) for part in (name, *_PARTS.split(name))}
    return next((kind for kind in (*_SYNONYMS, *KINDS) if kind in found), None)


def inline_label(line: Line) -> Label | None:
    """`**Label:** value`, `- **Label**: value`, `Label: value` or `1) Label`, flush left."""
    if line.level or line.code or line.text[:1].isspace():
        return None
    text = line.text.removeprefix("> ")
    marker = BULLET.match(text)
    found = _INLINE.match(text, marker.end() if marker else 0)
    if not found:
        return None
    value = text[found.end() :].strip()
    name = found["label"] or found["bare"]
    has_colon = bool(found["colon"]) or found[0].rstrip("*_").endswith((":", "\uff1a"))
    numbered = bool(marker and ")" in marker[0])
    if not has_colon and (value or not (found["bold"] or numbered)):
        return None
    kind = kind_of(name)
    # Whatever it is called, as in `Verified: 2026-03-01`, a bare date says when, unless it is due.
    if _BARE_DATE.fullmatch(value) and not _DUE.search(name) and kind != "backlog":
        kind = "time"
    label = Label(kind, value, bool(marker) and not numbered, bool(found["bold"]))
    return label if label.kind or label.bold else None


def _kind_of_part(part: str) -> Kind | None:
    words = " ".join(re.findall(r"[^\W\d_]+(?:'s)?", part))
    for candidate in (words, _QUALIFIERS.sub("", words)):
        if kind := _KINDS.get(candidate.removesuffix("s")):
            return kind
    # Chinese, Japanese and Korean labels run on into the words around them.
    return next((_KINDS[label] for label in _UNSPACED if label in words and len(words) < 13), None)
