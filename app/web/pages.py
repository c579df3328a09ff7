"""Lists, a page at a time."""

from collections.abc import Callable, Sequence
from typing import Annotated, Generic, Self, TypeVar

from fastapi import Query
from pydantic import BaseModel, Field

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to answer with.")]
Cursor = Annotated[str | None, Query(max_length=100, description="The last page's `next`.")]
NumberCursor = Annotated[
    int, Query(ge=0, lt=2**31, description="The last page's `next`.", alias="cursor")
]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")

    @classmethod
    def of(cls, items: Sequence[T], limit: int, cursor: Callable[[T], object]) -> Self:
        """`items` holds one more than `limit` if there is another page."""
        following = str(cursor(items[limit - 1])) if len(items) > limit else None
        return cls(items=list(items[:limit]), next=following)
