"""Judging a link or an `@import`, which says exactly where its target is."""

from handover.maps.audit import verdict
from handover.maps.audit.locate import Locator, is_inside
from handover.maps.audit.verdict import Dead
from handover.maps.documents import Document
from handover.maps.references.anchors import closest_anchor, has_anchor
from handover.maps.references.model import PathReference
from handover.maps.references.paths import has_extension, path_in, sounds_made_up
from handover.maps.tree import Tree, join, name_of


def judge_link(document: Document, reference: PathReference, locator: Locator) -> Dead | None:
    path = reference.path
    rooted = path.startswith("/")
    from_root = join("", path.lstrip("/"))
    target = from_root if rooted else join(document.folder, path) if path else document.path
    if locator.exists(target):
        return _judge_anchor(document, reference, locator.real(target), locator.tree)
    # An agent also tries the root, whatever a browser makes of the link.
    if not is_inside(target) or locator.exists(from_root) or locator.is_generated([target]):
        return None
    if gone := locator.removed_at([target, from_root]):
        return verdict.removed(document, reference, locator.past.removal(gone))
    # The rest may be a route of a web site, a package's name, or an example.
    only_markdown = rooted or reference.form == "import"
    is_file = path.endswith((".md", ".mdx")) if only_markdown else has_extension(path)
    if not is_file or path.endswith(".html") or not path_in(path.replace(" ", "-")):
        return None
    is_example = reference.stance == "example" and sounds_made_up(path)
    if is_example or reference.stance in ("disowned", "forbidden"):
        return None
    message = f"{verdict.subject(reference)} is broken: there is no {target}"
    similar = locator.tree.ending_with(name_of(target))
    return verdict.dead(
        document, reference, message, f"Did you mean {similar[0]}?" if len(similar) == 1 else ""
    )


def _judge_anchor(
    document: Document, reference: PathReference, target: str, tree: Tree
) -> Dead | None:
    if not reference.anchor or not target.endswith(".md") or target not in tree.files:
        return None
    text = tree.text(tree.link_target(target) or target)
    if not text or has_anchor(text, reference.anchor):
        return None
    closest = closest_anchor(text, reference.anchor)
    link = f"{reference.text}#{reference.anchor}"
    message = f"the link to `{link}` is broken: {target} has no such heading"
    return verdict.dead(
        document, reference, message, f"Did you mean `#{closest}`?" if closest else ""
    )
