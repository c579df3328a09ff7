"""Training jobs, and waiting for them."""

import time
from typing import TYPE_CHECKING

from lineal import answers
from lineal.errors import LinealError, warn
from lineal.progress import progress
from lineal.routes import route

if TYPE_CHECKING:
    from lineal.connection import Connection

_HELD_SECONDS = 0.5  # The service answers as soon as the job ends. This paces only the bar.
_POLLS_UNTIL_DOUBT = 6


class Job:
    def __init__(self, http: "Connection", info: answers.Job) -> None:
        self._http = http
        self.id = info["id"]
        self.info: answers.Job = info
        """As of the last answer."""
        self._has_warned = False

    def __repr__(self) -> str:
        return f"<lineal.Job {self.id} for {self.info['model']}: {self.status}>"

    @property
    def status(self) -> answers.Status:
        """As of the last answer."""
        return self.info["status"]

    def refresh(self, wait: float = 0) -> None:
        """Asks again. The service holds its answer for up to `wait` seconds, or until the end."""
        path = route("jobs", self.id)
        self.info = self._http.call("GET", path, params={"wait": wait}, patient=wait > 0)

    def wait(self, timeout: float | None = None) -> str:
        """The new version, such as houses@3. Gives its warnings, once.

        After a timeout or Ctrl-C, the job goes on.
        """
        self.finish(timeout)
        ref = f"{self.info['model']}@{self.info['version']}"
        if not self._has_warned:
            self._has_warned = True
            warn(self._warnings_of(ref))
            if reason := self.info.get("held_back"):
                warn([{"code": "held_back", "message": f"{ref} did not go live. {reason}"}])
        return ref

    def finish(self, timeout: float | None = None) -> None:
        """As `wait`, without a word about the version."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        polls = 0
        with progress("Queued") as report:
            while self._is_unfinished():
                self._poll(min(_HELD_SECONDS, max(deadline - time.monotonic(), 0)))
                step = self.info["progress"]
                report(step["stage"].capitalize(), step["fraction"])
                if self._is_unfinished() and time.monotonic() >= deadline:
                    detail = f"Job {self.id} is still {self.status} after {timeout:g} seconds."
                    raise LinealError("job_unfinished", detail)
                if (polls := polls + 1) == _POLLS_UNTIL_DOUBT and self.status == "queued":
                    self._warn_if_no_worker()
        if self.status != "succeeded":
            error = self.info["error"] or {"code": "cancelled", "detail": "The job was cancelled."}
            raise LinealError(error["code"], error["detail"])

    def cancel(self) -> None:
        self.info = self._http.call("POST", route("jobs", self.id, "cancel"))

    def delete(self) -> None:
        """One that has ended. Its version stays."""
        self._http.call("DELETE", route("jobs", self.id))

    def _warnings_of(self, ref: str) -> list[answers.Notice]:
        try:
            return list(self._http.call("GET", route("models", ref))["warnings"])
        except LinealError as error:
            if error.status != 404:  # The version may since have been deleted.
                raise
            return []

    def _is_unfinished(self) -> bool:
        return self.status in ("queued", "running")

    def _poll(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        self.refresh(seconds)
        if self._is_unfinished():  # A service that is stopping holds no answer.
            time.sleep(max(due - time.monotonic(), 0))

    def _warn_if_no_worker(self) -> None:
        if not self._http.call("GET", "/health/ready")["workers"]:
            message = "No worker is running yet. The job waits for one: see 'lineal worker'."
            warn([{"code": "no_worker", "message": message}])
