"""Matches a training request to a table's columns, and refuses what the schema shows is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.base import Notice
from core.errors import InputError, did_you_mean
from core.settings import REGRESSORS, Settings
from core.tables.columns import Column
from core.tables.values import retyped
from core.terms.requests import check_reading

_MEASURED = ("number", "date", "time", "duration")
_REGRESSION_TARGETS = ("number", "duration", "boolean")


@dataclass(frozen=True)
class Roles:
    """The columns that a request uses, as it wants them read."""

    target: Column
    features: list[Column]
    weights: Column | None
    counts: Column | None
    cluster: Column | None
    exposure: Column | None
    split_by: Column | None
    notices: list[Notice]

    @property
    def columns(self) -> list[Column]:
        others = (self.weights, self.counts, self.cluster, self.exposure, self.split_by)
        used = (self.target, *others, *self.features)
        return list({column.name: column for column in used if column}.values())


def check_request(settings: Settings, columns: Sequence[Column], rows: int) -> Roles:
    schema = {column.name: column for column in columns}
    _check_names(settings, schema)
    for name, asked in settings.columns.items():
        schema[name] = retyped(schema[name], asked.as_type, asked.missing, asked.date_order)
        _check_column_settings(settings, schema[name])
    _check_target(settings, schema[settings.target], rows)
    time, split_by, cluster = (
        settings.validation.time,
        settings.validation.split_by,
        settings.cluster,
    )
    if time is not None and schema[time].type not in _MEASURED:
        raise _mistake(f"'{time}' is a {schema[time].type}; 'time' needs dates or numbers.", time)
    if cluster == settings.target:
        raise _mistake("'cluster' must name a column other than the target.", cluster)
    features, notices = _features(settings, schema)
    _check_interactions(settings, {column.name: column for column in features})
    roles = Roles(
        target=schema[settings.target],
        features=features,
        weights=_weighting("weights", settings, schema),
        counts=_weighting("counts", settings, schema),
        cluster=None if cluster is None else schema[cluster],
        exposure=_exposure(settings, schema),
        split_by=None if split_by is None else schema[split_by],
        notices=notices,
    )
    return replace(roles, notices=notices + _idle_settings(settings, roles.columns))


def _mistake(detail: str, column: str | None = None) -> InputError:
    return InputError("invalid_setting", detail, column)


def _check_names(settings: Settings, schema: dict[str, Column]) -> None:
    named: dict[str, Sequence[str | None]] = {
        "target": [settings.target],
        "features": settings.features or [],
        "exclude": settings.exclude,
        "columns": list(settings.columns),
        "interactions": [name for pair in settings.interactions or () for name in pair],
        "weights": [settings.weights],
        "counts": [settings.counts],
        "cluster": [settings.cluster],
        "exposure": [settings.exposure],
        "validation": [settings.validation.time, settings.validation.group],
    }
    for setting, names in named.items():
        for name in names:
            if name is not None and name not in schema:
                hint = did_you_mean(name, schema) or f" It has: {', '.join([*schema][:30])}."
                detail = f"'{setting}' names '{name}', but the table has no such column.{hint}"
                raise InputError("unknown_column", detail, name)


def _check_column_settings(settings: Settings, column: Column) -> None:
    name, asked = column.name, settings.of(column.name)
    check_reading(settings, column)
    for setting in ("transform", "degree", "knots", "max_levels"):
        if getattr(asked, setting) is None:
            continue
        if (setting == "max_levels") == (column.type in _MEASURED):
            raise _mistake(f"'{setting}' does not apply to '{name}', a {column.type}.", name)
        if name == settings.target and (setting != "transform" or not settings.is_least_squares):
            raise _mistake(f"'{setting}' does not apply to the target of '{settings.type}'.", name)
        if name == settings.exposure:
            raise _mistake(f"'{setting}' does not apply to the exposure.", name)
        if setting in ("degree", "knots") and settings.type == "naive_bayes":
            raise _mistake(f"'{setting}' does not apply to type 'naive_bayes'.", name)


def _check_target(settings: Settings, target: Column, rows: int) -> None:
    name = target.name
    if target.missing >= rows:
        raise InputError("no_rows", f"No row has a value for the target, '{name}'.", name)
    if target.type in ("date", "time"):
        detail = f"The target, '{name}', has type {target.type}. Predict a number or a class."
        raise _mistake(detail, name)
    regresses = settings.type in REGRESSORS or settings.task == "regression"
    if regresses and target.type not in _REGRESSION_TARGETS:
        raise _mistake(
            f"Regression predicts numbers, and the target, '{name}', has type {target.type}. "
            "Use type 'logistic' or 'naive_bayes' to predict classes.",
            name,
        )


def _weighting(setting: str, settings: Settings, schema: dict[str, Column]) -> Column | None:
    if (name := getattr(settings, setting)) is None:
        return None
    if schema[name].type != "number" or name == settings.target:
        raise _mistake(f"'{setting}' must name a column of numbers other than the target.", name)
    if settings.weights == settings.counts:
        raise _mistake(f"'{name}' cannot be both 'weights' and 'counts'. Keep one.", name)
    return schema[name]


def _idle_settings(settings: Settings, used: list[Column]) -> list[Notice]:
    names = {column.name for column in used}
    return [
        Notice(
            code="unused_setting",
            column=name,
            message=f"'columns' has settings for '{name}', which is not a feature, so they do "
            "nothing. To learn from it, list it in 'features' and not in 'exclude'.",
        )
        for name in settings.columns
        if name not in names
    ]


def _exposure(settings: Settings, schema: dict[str, Column]) -> Column | None:
    if (name := settings.exposure) is None:
        return None
    if name == settings.target or name in (settings.features or ()):
        raise _mistake("The exposure cannot also be the target, or one of 'features'.", name)
    if schema[name].type not in ("number", "duration"):
        detail = (
            f"'{name}' has type {schema[name].type}, and 'exposure' needs numbers or durations."
        )
        raise _mistake(f"""{detail} Give it "as": "number" in 'columns'.""", name)
    return schema[name]


def _features(settings: Settings, schema: dict[str, Column]) -> tuple[list[Column], list[Notice]]:
    if settings.features is not None:
        if settings.target in settings.features:
            raise _mistake("The target cannot also be one of 'features'.", settings.target)
        names = dict.fromkeys(settings.features)
        return [schema[name] for name in names if name not in settings.exclude], []
    roles = (settings.weights, settings.counts, settings.cluster, settings.exposure)
    taken = {settings.target, *roles, *settings.exclude}
    free = [column for column in schema.values() if column.name not in taken]
    notices = [
        Notice(
            code="id_column",
            column=column.name,
            message=f"'{column.name}' labels rows, and was left out. "
            "To learn from it anyway, list it in 'features'.",
        )
        for column in free
        if column.type == "id"
    ]
    return [column for column in free if column.type != "id"], notices


def _check_interactions(settings: Settings, features: dict[str, Column]) -> None:
    seen: set[frozenset[str]] = set()
    for left, right in settings.interactions or ():
        for name in (left, right):
            if name not in features:
                raise _mistake(f"'interactions' names '{name}', which is not a feature.", name)
            if features[name].type in ("text", "list"):
                detail = f"'{name}' is {features[name].type}, which cannot be in an interaction."
                raise _mistake(f'{detail} Read it with "as": "category".', name)
        if left == right:
            raise _mistake(f"For '{left}' times itself, give it \"degree\": 2 in 'columns'.", left)
        if frozenset((left, right)) in seen:
            raise _mistake(f"'interactions' pairs '{left}' and '{right}' twice.", left)
        seen.add(frozenset((left, right)))
