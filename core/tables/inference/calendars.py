"""What a column's dates show together: the language of their months, and their century."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from core.tables.cells.dates import USUAL_FIRST_YEAR, parse_date
from core.tables.cells.months import folded, in_english, locales, vocabulary
from core.tables.columns import DateOrder
from core.tables.inference.headings import looks_ahead, names_births
from core.tables.inference.kinds import Kind, kind_of
from core.tables.inference.sample import DistinctSample

_WORD = re.compile(r"[^\s\d.,:/+-]+")
_YEAR = r"(?<!\d)(?:1[89]|20)\d\d(?!\d)"
_DAY_AND_YEAR = re.compile(rf"\d\D+{_YEAR}|{_YEAR}\D+\d")
_NAMED_DATE = re.compile(
    rf"(?=.*{_YEAR})(?!.*(?<!\d)(?:\d{{3}}|\d{{5,}})(?!\d)).{{7,64}}"
    r"|\d\d?[-/. ]{1,2}[^\s\d]{3,20}[-/. ]\d\d(?: [\d:]+)?"
)
_FOUR_DIGITS = re.compile(r"\d{4}")
_MOST_WORDS = 60  # Twelve months and seven weekdays, short and in full, and a few small words.
_STRAY_SHARE = 0.1  # Of the cells, that may be no dates.
_NARROWEST_GAP = 5  # Years.


def month_languages(sample: DistinctSample) -> tuple[str, ...]:
    """The locales that best read a column of dates whose months are not all in English."""
    examples, rows = _foreign_examples(sample)
    if not examples:
        return ()
    words = {word for wording in examples for word in wording}
    read = {
        locale: {
            wording: month for wording, text in examples.items() if (month := _month(text, locale))
        }
        for locale in locales()
        if any(word in name for name in vocabulary(locale).months for word in words)
    }
    counts = {locale: sum(rows[wording] for wording in months) for locale, months in read.items()}
    most = max(counts.values(), default=0)
    if not most or rows.total() - most > _STRAY_SHARE * sample.counts.total():
        return ()
    best = tuple(locale for locale, count in counts.items() if count == most)
    # One word is no evidence in a code such as 12-SET-24, or in a name such as Pro 2021.
    is_shown = len(read[best[0]]) > 1 or any(map(_DAY_AND_YEAR.search, examples.values()))
    return best if is_shown or Kind.DATE in map(kind_of, sample.texts) else ()


def disputed_month(sample: DistinctSample, languages: Sequence[str]) -> str | None:
    """A date that is another in some of these languages, as in Polish and Croatian."""
    texts = _foreign_examples(sample)[0].values()
    return next((t for t in texts if len({_month(t, one) for one in languages} - {None}) > 1), None)


def _foreign_examples(
    sample: DistinctSample,
) -> tuple[dict[tuple[str, ...], str], Counter[tuple[str, ...]]]:
    """A cell for each wording that English does not read, and its rows. Empty if no dates."""
    examples: dict[tuple[str, ...], str] = {}
    rows: Counter[tuple[str, ...]] = Counter()
    words: set[str] = set()
    strays, most_strays = 0, _STRAY_SHARE * sample.counts.total()
    for text, count in sample.counts.items():
        kind = kind_of(text)
        if kind is Kind.WORDS and _NAMED_DATE.fullmatch(text):
            wording = tuple(_WORD.findall(folded(text)))
            examples.setdefault(wording, text)
            rows[wording] += count
            words.update(wording)
        elif kind not in (Kind.DATE, Kind.MISSING_WORD):
            strays += count
        if strays > most_strays or len(words) > _MOST_WORDS:
            return {}, Counter()
    may_be_months = any(len(word) > 2 or not word.isascii() for word in words)  # Q1 2024 is not.
    return examples if may_be_months else {}, rows


def _month(text: str, locale: str) -> int | None:
    found = parse_date(in_english(text, (locale,)), None)
    return found.month if found else None


def are_short_years(texts: Sequence[str]) -> bool:
    return bool(texts) and not any(map(_FOUR_DIGITS.search, texts))


def first_year(
    header: str, texts: Sequence[str], order: DateOrder | None, languages: tuple[str, ...]
) -> int | None:
    """Where the hundred years of two digits start, so that a column's dates stay together."""

    def years_in(digits: int) -> list[int]:
        written = (text for text in texts if bool(_FOUR_DIGITS.search(text)) == (digits == 4))
        dates = (parse_date(text, order, languages=languages) for text in written)
        return sorted(found.year for found in dates if found)

    if not (years := years_in(digits=2)):
        return None
    if names_births(header) and not looks_ahead(header):
        return date.today().year - 99
    if full := years_in(digits=4):
        start = min(max(full[len(full) // 2] - 50, 1), 9900)
        is_usual = start <= years[0] and years[-1] < start + 100
        return USUAL_FIRST_YEAR if is_usual else start
    usual_gap = years[0] + 100 - years[-1]
    gap, before = max(((b - a, a) for a, b in pairwise(years)), default=(0, 0))
    if gap < max(1.5 * usual_gap, _NARROWEST_GAP):
        return USUAL_FIRST_YEAR
    start = before + (gap + 1) // 2
    # The years either side of 50 belong together: in the past, unless they are still to come.
    if looks_ahead(header):
        return start
    # But a few odd dates do not carry the others back, if those lie in the past already.
    are_odd = sum(year < start for year in years) < _STRAY_SHARE * len(years)
    return USUAL_FIRST_YEAR if are_odd and years[-1] <= date.today().year else start - 100
