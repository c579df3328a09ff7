"""Small tasks that a process repeats for as long as it runs."""

import threading
from collections.abc import Callable

from app.logs import fields, log

_RETRY_SECONDS = 5


def repeat(seconds: float, name: str, chore: Callable[[], object], until: threading.Event) -> None:
    """Now and then at intervals, in a thread of its own, so that one that hangs stops no other."""

    def loop() -> None:
        failing = False
        while not until.is_set():
            try:
                chore()
            except Exception as error:
                if not failing:
                    reason = str(error.__cause__ or error)
                    log.warning(f"{name} failed", extra=fields(reason=reason))
                failing = True
            else:
                if failing:
                    log.info(f"{name} recovered")
                failing = False
            until.wait(min(max(seconds, 0.25), _RETRY_SECONDS) if failing else seconds)

    threading.Thread(target=loop, name=name, daemon=True).start()
