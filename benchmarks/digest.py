"""How much of the labelled facts the digest keeps, and how large it is.

usage: python benchmarks/digest.py [FOLDER]

It takes the same transcripts as score.py. A fact is kept when one paragraph of one page has all the
key terms of one of the fact's wordings. The size is that of all pages, instructions included.
"""

import argparse
from pathlib import Path

from corpus import labelled_transcripts
from score import found

from handover.knowledge.digest import digest
from handover.knowledge.sources import load


def measure(file: Path, labels: dict) -> tuple[int, int, int, int, int]:
    transcripts = [load(file)]
    numbers = range(1, digest(transcripts).pages + 1)
    pages = [digest(transcripts, number).text for number in numbers]
    paragraphs = [paragraph for page in pages for paragraph in page.split("\n\n")]
    lost = [label for label in labels["facts"] if not found(label, paragraphs)]
    for label in lost:
        print(f"  lost from {labels['id']}: {label['statement']}")
    facts, size = len(labels["facts"]), len("".join(pages).encode())
    return facts - len(lost), facts, size, file.stat().st_size, len(pages)


def report(name: str, kept: int, facts: int, size: int, whole: int, pages: int) -> None:
    print(
        f"{name:13} kept {kept:3}/{facts:<3} ({kept / facts:6.1%})"
        f"  {size:7,} of {whole:10,} bytes ({size / whole:5.1%})  {pages} pages"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", help="your own transcripts and labels")
    rows = []
    for file, labels in labelled_transcripts(parser.parse_args().folder):
        rows.append(measure(file, labels))
        report(labels["id"], *rows[-1])
    report("all", *map(sum, zip(*rows, strict=True)))
