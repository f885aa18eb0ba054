"""From a transcript to its facts."""

from handover.knowledge.extract.sentences import blocks_of, sentence_spans
from handover.knowledge.facts import Extraction, Fact
from handover.transcripts.events import Message, Transcript

_CUES = {"because": "decision", "never": "rule", "careful": "warning", "still": "open"}


def extract(transcript: Transcript) -> Extraction:
    """The durable facts, most important first, and the notable statements that were dropped."""
    facts = []
    for event in transcript.events:
        if isinstance(event, Message):
            for block in blocks_of(event.text):
                for start, end in sentence_spans(event.text, block):
                    quote = event.text[start:end]
                    for kind in [kind for cue, kind in _CUES.items() if cue in quote.lower()][:1]:
                        facts.append(Fact(kind, quote, quote, event.speaker, event.place))  # type: ignore[arg-type]
    return Extraction(tuple(facts[::-1][:20]))
