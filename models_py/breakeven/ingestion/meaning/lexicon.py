"""Parse a header or a cell into the tagged phrases of a lexicon.

A rule needs a complete parse, in which every word is known. A cue is enough only for a question.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

import yaml

from breakeven.common.vocabulary import KEYWORDS, normalize_words

# The only short words that can be a part of a compound such as DONOTMAIL or Zahlungsstatus.
SHORT_COMPOUND_PARTS = {"do", "no", "is", "ok", "id", "to", "s"}
MIN_COMPOUND_PART_LENGTH = 3
MAX_PARSED_LENGTH = 120
# The namespace and the suffix of a Salesforce field, as in npsp__Deceased__c.
_FIELD_AFFIXES = re.compile(r"^[a-z0-9]+__(?=\w+__p?c$)|__p?c$", re.IGNORECASE)
# A French elision, as in d'opposition.
_ELISION = re.compile(r"\b([dl])['\u2019]", re.IGNORECASE)


def _expand_topics(cue: str) -> str:
    """Return `cue` with each `<topic>` replaced by that topic's phrases in `vocabulary.yml`."""

    def format_alternatives(match: re.Match[str]) -> str:
        return f"(?:{'|'.join(phrase.removeprefix('=') for phrase in KEYWORDS[match[1]])})"

    return re.sub(r"<(\w+)>", format_alternatives, cue)


def _normalize_text(text: str) -> str:
    return normalize_words(_ELISION.sub(r"\1 ", _FIELD_AFFIXES.sub("", text)))


@dataclass(frozen=True)
class Parse:
    """The tags of each known phrase of a text, in order, and whether no word was unknown."""

    phrases: tuple[frozenset[str], ...] = ()
    is_complete: bool = True

    @cached_property
    def tags(self) -> frozenset[str]:
        return frozenset().union(*self.phrases)

    def has_tag(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)


class Lexicon:
    """The phrases and the cues in the YAML file `name` beside this module.

    Under `phrases`, each key is a space-separated set of tags. Under `cues`, each key names a list
    of regular expressions that match at the start of a normalized word. In a cue, `<topic>` stands
    for any phrase of that topic in `common/vocabulary.yml`.
    """

    def __init__(self, name: str) -> None:
        sections = yaml.load(Path(__file__).with_name(name).read_bytes(), yaml.CBaseLoader)
        self._tags: dict[str, frozenset[str]] = {}
        for tags, phrases in sections["phrases"].items():
            for phrase in phrases:
                key = phrase.replace(" ", "")
                self._tags[key] = self._tags.get(key, frozenset()) | frozenset(tags.split())
        self.cue_patterns = {
            topic: rf"\b(?:{'|'.join(map(_expand_topics, cues))})"
            for topic, cues in sections["cues"].items()
        }
        self.parse_text = cache(self._parse_text)

    def has_cue(self, text: str, *topics: str) -> bool:
        """Return whether `text` has a cue of any of `topics`."""
        words = _normalize_text(text)
        return any(re.search(self.cue_patterns[topic], words) for topic in topics)

    def _parse_text(self, text: str) -> Parse:
        """Return the parse of `text` with the fewest unknown words, and then the fewest phrases."""
        if len(text) > MAX_PARSED_LENGTH:
            return Parse(is_complete=False)
        words = _normalize_text(text).split()
        letters, boundaries = "".join(words), [0, *accumulate(map(len, words))]
        # For each prefix of `letters`: its count of unknown words, and its phrases.
        best: dict[int, tuple[int, tuple[frozenset[str], ...]]] = {0: (0, ())}

        def extend_prefix(start: int, end: int, tags: frozenset[str] | None) -> None:
            unknown_count, phrases = best[start]
            candidate = (unknown_count, (*phrases, tags)) if tags else (unknown_count + 1, phrases)
            current = best.get(end)
            if not current or (candidate[0], len(candidate[1])) < (current[0], len(current[1])):
                best[end] = candidate

        for start in range(len(letters)):
            if start not in best:
                continue
            word_end = next(boundary for boundary in boundaries if boundary > start)
            if start in boundaries:
                extend_prefix(start, word_end, None)
            for end in range(start + 1, len(letters) + 1):
                phrase = letters[start:end]
                is_whole_words = start in boundaries and end in boundaries
                is_compound_part = end <= word_end and (
                    len(phrase) >= MIN_COMPOUND_PART_LENGTH or phrase in SHORT_COMPOUND_PARTS
                )
                if phrase in self._tags and (is_whole_words or is_compound_part):
                    extend_prefix(start, end, self._tags[phrase])
        unknown_count, phrases = best[len(letters)]
        return Parse(phrases, is_complete=bool(words) and not unknown_count)
