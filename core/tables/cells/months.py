"""Dates in other languages, put into English with the names in Babel's locale data."""

import pickle
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

_ENGLISH = "january february march april may june july august september october november december"
MONTH_NAMES = _ENGLISH.split()

_LETTER = r"[^\W\d]"
_QUOTED = re.compile(r"'([^']*)'|[A-Za-z]+|([^\W\dA-Za-z]+)")  # The literals of a CLDR pattern.
_ORDINAL = re.compile(r"(?<=\d)(?:er|\.?o|°)(?= )")
_SPARE_COMMA = re.compile(r",(?!\d)")


class Vocabulary(NamedTuple):
    months: dict[str, int]
    spare: frozenset[str]
    """Weekdays, and small words such as "de"."""


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


@cache
def locales() -> list[str]:
    """The official languages of every country, and their local forms."""
    from babel import core, localedata  # Loaded late: most tables never need it.

    names = {
        name
        for country, languages in core.get_global("territory_languages").items()
        for language, use in languages.items()
        if use["official_status"]
        for name in (language, f"{language}_{country}")
    }
    return sorted(name for name in names if localedata.exists(name) and _own_data(name)["months"])


@cache
def _own_data(locale: str) -> dict[str, Any]:
    """Without what it inherits. Babel's own loader would keep a megabyte of every locale."""
    from babel import localedata

    data = pickle.loads(Path(localedata.resolve_locale_filename(locale)).read_bytes())
    return {key: data.get(key, {}) for key in ("months", "days", "date_formats")}


@cache
def vocabulary(locale: str) -> Vocabulary:
    data, language = _own_data(locale), locale.rpartition("_")[0]
    inherited = vocabulary(language) if language else Vocabulary({}, frozenset())
    names = dict(_names(data["months"]))
    variants = [(variant, month) for name, month in names.items() for variant in _variants(name)]
    meanings = Counter(variant for variant, _ in set(variants))
    literals = (
        folded(word).strip(".,")
        for layout in data["date_formats"].values()
        for pieces in _QUOTED.findall(getattr(layout, "pattern", ""))
        for word in "".join(pieces).split()
    )
    return Vocabulary(
        {name: month for name, month in variants if meanings[name] == 1} | inherited.months | names,
        inherited.spare | {*filter(None, literals), *dict(_names(data["days"]))},
    )


def _names(by_context: dict[str, Any]) -> Iterator[tuple[str, int]]:
    for by_width in by_context.values():
        for width in ("abbreviated", "wide"):
            names = by_width.get(width)
            for number, name in names.items() if isinstance(names, dict) else ():
                if re.search(_LETTER, name):
                    yield folded(name).rstrip("."), number


def _variants(name: str) -> set[str]:
    """As people and spreadsheets also write a Latin name: Marz, Mär or Mrz for März."""
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    if not (bare.isascii() and bare.isalpha()):
        return set()
    consonants = re.sub("[aeiou]", "", bare)
    return {bare, bare[:3], name[:3], *([consonants] if len(consonants) == 3 else [])}


@lru_cache(maxsize=256)
def _dictionary(languages: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, int]]:
    """A name that the languages disagree on means what it does in most of them."""
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    for language in languages:
        for name, month in vocabulary(language).months.items():
            votes[name][month] += 1
    words = {*votes}.union(*(vocabulary(language).spare for language in languages))
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!{_LETTER})({longest_first})(?!{_LETTER})\.?")
    return pattern, {name: months.most_common(1)[0][0] for name, months in votes.items()}


def in_english(text: str, languages: tuple[str, ...]) -> str:
    """So "lunes, 4 de marzo de 2024" becomes "4 march 2024"."""
    pattern, months = _dictionary(languages)
    pieces = pattern.split(_ORDINAL.sub("", folded(text)))
    words, pieces[1::2] = pieces[1::2], [" "] * (len(pieces) // 2)
    if named := [place for place, word in enumerate(words) if word in months]:
        # The last, since a weekday before it may look like a month: "mar, 5 mar 2024".
        pieces[2 * named[-1] + 1] = MONTH_NAMES[months[words[named[-1]]] - 1]
    return " ".join(_SPARE_COMMA.sub(" ", "".join(pieces)).split()).rstrip(".")
