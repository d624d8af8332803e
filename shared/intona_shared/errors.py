"""A refused request."""

from collections.abc import Mapping, Sequence


class Problem(Exception):
    """A request that cannot be served. The API sends it as an RFC 9457 problem document."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        *,
        field: str | None = None,
        errors: Sequence[Mapping[str, str]] = (),
        retry_after: int | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.field = field
        self.errors = errors
        self.retry_after = retry_after


def no_such(what: str) -> Problem:
    return Problem(404, "not_found", f"There is no such {what}.")


def unknown_set() -> Problem:
    return Problem(422, "unknown_reference_set", "There is no such reference set.", field="reference_set")
