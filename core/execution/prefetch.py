"""Work that goes on in a thread of its own while the caller does something else."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def prefetch(parts: Iterator[T]) -> Generator[T, None, None]:
    """The next part is made while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, parts, None)
        while (part := coming.result()) is not None:
            coming = reader.submit(next, parts, None)
            yield part


def in_background(work: Callable[[], T]) -> Future[T]:
    """A caller that fails meanwhile does not wait for the work."""
    thread = ThreadPoolExecutor(1)
    result = thread.submit(work)
    thread.shutdown(wait=False)
    return result
