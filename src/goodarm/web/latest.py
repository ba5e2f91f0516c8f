"""An answer that is worked out once for each state of a study."""

import threading
from collections.abc import Callable

from fastapi import Response

from goodarm.study.queries import Queries


class Latest:
    """Keeps a text until the study changes. All who wait while it is worked out share the next one."""

    def __init__(self, queries: Queries, work_out: Callable[[], str], media_type: str) -> None:
        self._queries, self._work_out, self._media_type = queries, work_out, media_type
        self._lock = threading.Lock()
        self._revision, self._text = -1, ""

    def response(self) -> Response:
        """Return an answer that takes in every change made before this call."""
        wanted = self._queries.revision()
        with self._lock:
            if self._revision < wanted:
                revision = self._queries.revision()
                self._text = self._work_out()
                self._revision = revision
            return Response(self._text, media_type=self._media_type)
