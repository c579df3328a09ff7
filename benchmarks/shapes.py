"""Tables of every shape, whose sizes and contents are drawn from a seed."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

TARGETS = {
    "linear": "amount",
    "ridge": "amount",
    "lasso": "amount",
    "elastic_net": "amount",
    "poisson": "count",
    "gamma": "cost",
    "tweedie": "claim",
    "logistic": "class",
    "naive_bayes": "class",
    "additive": "amount",
    "auto": "class",
}
"""What each type of model predicts."""

# Each size is drawn between these bounds, evenly in its logarithm.
_BOUNDS = {
    "small": {
        "tall": {"rows": (1_000, 4_000), "numbers": (8, 20), "levels": (5, 12)},
        "wide": {"rows": (500, 1_000), "numbers": (80, 200)},
        "levels": {"rows": (2_000, 4_000), "numbers": (3, 8), "levels": (60, 200)},
        "classes": {
            "rows": (1_000, 4_000),
            "numbers": (8, 20),
            "classes": (5, 12),
            "levels": (4, 10),
        },
        "text": {"rows": (1_000, 3_000), "numbers": (1, 3), "words": (1_000, 3_000)},
    },
    "large": {
        "tall": {"rows": (200_000, 600_000), "numbers": (15, 30), "levels": (5, 12)},
        "wide": {"rows": (6_000, 10_000), "numbers": (400, 900)},
        "levels": {"rows": (60_000, 150_000), "numbers": (3, 8), "levels": (800, 6_000)},
        "classes": {
            "rows": (15_000, 30_000),
            "numbers": (15, 25),
            "classes": (12, 40),
            "levels": (4, 10),
        },
        "text": {"rows": (10_000, 30_000), "numbers": (1, 3), "words": (5_000, 20_000)},
    },
}
SIZES, KINDS = list(_BOUNDS), list(_BOUNDS["small"])
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass(frozen=True)
class Shape:
    rows: int
    numbers: int
    levels: int = 0
    words: int = 0
    classes: int = 2
    seed: int = 0

    @classmethod
    def drawn(cls, size, kind, seed):
        random = np.random.default_rng([seed, SIZES.index(size), KINDS.index(kind)])
        sizes = {
            name: int(float(f"{np.exp(random.uniform(*np.log(bounds))):.2g}"))
            for name, bounds in _BOUNDS[size][kind].items()
        }
        return cls(**sizes, seed=seed)

    def __str__(self):
        others = {"levels": self.levels, "words": self.words, "classes": self.classes}
        named = [f"{count:,} {name}" for name, count in others.items() if count > 2]
        return ", ".join([f"{self.rows:,} × {self.numbers:,}", *named])

    def tables(self, type, new_rows=2_000):
        """One to train on, and more rows of the same kind. The target is `y`."""
        table = replace(self, rows=self.rows + new_rows)._table(TARGETS[type], type)
        return table[: self.rows], table[self.rows :]

    def _table(self, target, type):
        random, rows = np.random.default_rng(self.seed), self.rows
        outputs = self.classes if self.classes > 2 else 1
        x = random.normal(size=(rows, self.numbers)) + 0.5 * random.normal(size=(rows, 1))
        useful = x[:, :20]
        if type in ("additive", "auto"):
            useful = useful + np.sin(2 * useful)
        effects = [useful @ random.normal(size=(useful.shape[1], outputs))]
        units = 10.0 ** random.integers(-1, 3, self.numbers)
        table = pl.DataFrame(((x + 3) * units).round(4), [f"x{n}" for n in range(self.numbers)])
        if self.levels:
            codes = _skewed(random, self.levels, rows, power=0.5)
            effects.append(random.normal(size=(self.levels, outputs))[codes])
            table = table.with_columns(place=pl.Series(_names(self.levels)).gather(codes))
        if self.words:
            codes = _skewed(random, self.words, (rows, 25), power=1)
            effects.append(random.laplace(size=(self.words, outputs))[codes].sum(axis=1))
            words = np.array(_names(self.words), dtype=object)[codes]
            table = table.with_columns(review=pl.Series(map(" ".join, words)))
        score = sum((one - one.mean(axis=0)) / one.std() for one in effects) / len(effects) ** 0.5
        return table.with_columns(y=_outcome(random, target, score))


def _skewed(random, count, size, power):
    """Zipf's law: a few are common, and most are rare."""
    shares = 1 / np.arange(1, count + 1) ** power
    return random.choice(count, size, p=shares / shares.sum())


def _names(count):
    digits = np.unravel_index(np.arange(count), (len(_SYLLABLES),) * 3)
    return ["".join(_SYLLABLES[digit] for digit in name) for name in zip(*digits, strict=True)]


def _outcome(random, target, score):
    if target == "class":
        scores = np.pad(score, [(0, 0), (int(score.shape[1] == 1), 0)])
        winners = (2 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
        return pl.Series(_names(scores.shape[1])).gather(winners)
    score, mean = score[:, 0], np.exp(score[:, 0] / 2)
    outcomes = {
        "amount": lambda: 100 + 10 * (score + random.normal(0, 0.7, len(score))),
        "count": lambda: random.poisson(mean),
        "cost": lambda: 1 + random.gamma(2, 50 * mean),
        "claim": lambda: random.gamma(2 * random.poisson(mean), 50),
    }
    return pl.Series(outcomes[target]().round(2))
