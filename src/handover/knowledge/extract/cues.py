"""English phrases that show what a sentence is doing: deciding, forbidding, narrating."""

import re
from collections import defaultdict

Cues = frozenset[str]

# Contractions are spelled out, and ^ is the start of a sentence or of a clause after : or ;.
_PHRASES = {
    "reason": """because, since, so that, ^ so, as it, as they, given that, so it, so the, so we,
        so they, so a, so i, so you, so there, due to, otherwise, to avoid, to prevent, to keep,
        to match, the reason, that is why, which is why, which means, root cause, caused, causes,
        trade off, tradeoff, rationale, for clarity, for consistency""",
    "contrast": """instead, rather than, unlike, but not, and not, not just, not the, not a, not an,
        not in, vs, versus""",
    "choice": """decided, decision, decisions, chose, chosen, go with, going with, went with,
        settled on, opted, picked, we will use, we will keep, let us use, let us keep, stick with,
        stay on, switch to, switched to, switching to, we use, we are using, i will use, agreed on,
        agreed to, intentionally, deliberately, on purpose, by design, right call, rejected,
        ruled out, declined, ^ use, ^ keep, we keep""",
    "standing": """never, always, from now on, going forward, ^ in future, ^ in the future,
        ^ rule ^, a rule, the rule, convention, conventions, our policy, ever, ^ keep all,
        ^ keep each, ^ keep every""",
    "must": "must, has to, have to, mandatory, make sure, be sure, ensure",
    "forbid": """^ do not, please do not, and do not, but do not, so do not, must not, should not,
        ^ avoid, ^ stop, i do not want, ^ no more, want to avoid, should avoid, we do not use,
        we do not want, we do not allow, let us not""",
    "should": "should, supposed to",
    "wish": """i want, we want, i would like, i prefer, we prefer, ^ prefer, we need, i need,
        let us, we should, i think, i would rather, i like, we will""",
    "caution": """^ warning, ^ warnings, caveats, gotchas, pitfalls, limitations, known issues,
        careful, beware, watch out, heads up, gotcha, caveat, pitfall, ^ caution, be aware,
        keep in mind, bear in mind, note that, ^ note, ^ important, worth noting, worth knowing,
        limitation, known issue, the catch, footgun, trap, turns out, to flag, one note, one thing,
        quirk""",
    "hazard": """silently, flaky, breaks, will break, would break, will fail, would fail, fails if,
        fails when, fails on, fails without, only works, does not work, will not work,
        does not support, not supported, unsupported, race, deadlock, hangs, crashes, corrupt,
        wipes, overwrites, destructive, dangerous, unsafe, risk, breaking, too slow, times out,
        workaround, incompatible, unreliable, misleading, rate limit, rate limits, truncates,
        ignores, swallows""",
    "unable": "cannot, could not, unable, blocked, impossible, no way",
    "limit": """only, unless, except, at most, at least, exactly, without, until, regardless,
        even if, even when, even though, requires, require, required""",
    "negation": "not, no, never, none, neither, nothing",
    "open": """^ todo, as a todo, left a todo, ^ to do, still to do, left to do, still need,
        still needs, still have to, still has to, still missing, still open, yet, ^ remaining,
        remains to, remains open, ^ follow up, follow ups, as a follow up, loose ends, next step,
        next steps, ^ next, next session, for next time, outstanding, unfinished, unresolved,
        unaddressed, ^ deferred, ^ defer, postponed, out of scope, for later, not implemented,
        not done, did not get to, open item, open question, open items, open questions, left for,
        what is left, ^ left ^, tbd, ^ backlog, ^ tomorrow, separate pr, future work, untested,
        not tested, not verified, added a todo, still have not, at some point""",
    "provisional": """for now, later, placeholder, placeholders, stub, stubs, temporary,
        temporarily, pending, skipped, skip, have not, has not, i did not, uncommitted, unused,
        revisit, eventually, hardcoded, not committed, unmerged, not pushed""",
    "still": "still, remains, remain, stays, stay, kept, keeps, unchanged, left",
    "problem": """fails, failing, failed, failure, failures, broken, bug, error, errors, missing,
        wrong, incorrect, problem, issue, lacks, lack, there is no, there are no, does not exist,
        does not have, not found, empty, outdated, mismatch, problems, bugs, incorrectly,
        inconsistent, inconsistency, regression, typo, not being, not working, does not handle,
        currently, right now, at the moment""",
    "done": """added, implemented, fixed, created, updated, wrote, written, done, finished,
        completed, complete, resolved, addressed, removed, deleted, renamed, moved, replaced, wired,
        migrated, committed, pushed, merged, landed, shipped, documented, converted, refactored,
        extracted, in place""",
    "partial": """partly, partial, partially, started, half, so far, in progress, wip, draft, tried,
        starting, working on, investigated, planned""",
    "now": "now, no longer",
    "passing": """pass, passes, passed, passing, green, clean, cleanly, succeeded, succeeds,
        successful, successfully, verified, compiles""",
    "home": """lives in, live in, lives under, live under, lives at, is defined in, are defined in,
        belongs in, belong in, is located, entry point, entrypoint, source of truth, is handled in,
        is handled by, is generated from, is kept in, goes in, is configured in, moved to""",
    "hedge": """might, may, maybe, could, perhaps, probably, likely, seems, appears, looks like,
        possibly, i wonder, wondering, not sure, consider, potentially, for example, such as""",
    "would": "would",
    "intent": """let me, i will, i am going to, i need to, i should, i am now, ^ now let us,
        ^ let us look, i am checking""",
    "offer": """let me know, if you want, if you would like, if you like, if you prefer, want me to,
        would you like, i can, feel free, happy to, say the word, tell me, please provide,
        go ahead and, ^ try again, if useful, shall i, should i""",
    "recap": """here is, here are, summary, the following, below, above, i see, i found, i have,
        looking at, looks good, i understand, you are right, good catch, good point""",
    "self": "i, my, me",
    "testing": "test, tests, lint, build, coverage, typecheck",
    "reversal": """revert, reverted, reverting, undo, roll back, rolled back, scratch that, scrap,
        forget, never mind, changed my mind, change of plan, on second thought, go back to,
        back out, backed out, after all""",
    "objection": """^ no, ^ nope, ^ wait, ^ actually, ^ but, ^ hmm, ^ not, wrong, incorrect,
        not right, not what, do not like, do not want, do not need, not sure, instead, rather,
        does not work, did not work, should not, why did, why are, i meant""",
}
_CONTRACTIONS = {
    "can't": "cannot", "cant": "cannot", "won't": "will not", "let's": "let us", "lets": "let us",
    "dont": "do not", "doesnt": "does not", "didnt": "did not", "shouldnt": "should not",
    "isnt": "is not", "it's": "it is", "that's": "that is", "there's": "there is",
    "here's": "here is", "what's": "what is", "pls": "please", "plz": "please",
    ":": "^", ";": "^", ".": "^", "!": "^", "\u2014": "^",
}  # fmt: skip
_CLITICS = {
    "n't": " not",
    "'ll": " will",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'d": " would",
}
_TOKEN = re.compile(r"`[^`\n]{0,200}`|\w+(?:[./'][\w]+)*|[:;.!\u2014](?!\S)")


def _index() -> dict[str, list[tuple[list[str], str]]]:
    """Each phrase and its cue under its first word, or its second after a ^."""
    index = defaultdict(list)
    for cue, phrases in _PHRASES.items():
        for words in map(str.split, phrases.split(",")):
            index[words[words[0] == "^"]].append((words, cue))
    return dict(index)


_BY_WORD = _index()


def words_of(text: str) -> list[str]:
    """Lower-case words with contractions spelled out, and ^ where a clause starts."""
    words = ["^"]
    for token in _TOKEN.findall(text.lower().replace("\u2019", "'").replace("*", "")):
        if token in _CONTRACTIONS:
            words += _CONTRACTIONS[token].split()
        elif "'" in token and (clitic := next(filter(token.endswith, _CLITICS), "")):
            words += (token.removesuffix(clitic) + _CLITICS[clitic]).split()
        else:
            words.append(token)
    return words


def cues_of(text: str) -> Cues:
    """The names of the cues in a text. Words inside code spans do not count."""
    words = words_of(text)
    found = set()
    for position, word in enumerate(words):
        for phrase, cue in _BY_WORD.get(word, ()):
            start = position - (phrase[0] == "^")
            if len(phrase) == 1 or words[start : start + len(phrase)] == phrase:
                found.add(cue)
    return frozenset(found)
