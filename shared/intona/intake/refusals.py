"""The wording that refusals share."""

from intona.errors import InputError
from intona.limits import Limits


def over_limit(what: str, limit: str, limits: Limits, *, unit: str, field: str) -> InputError:
    """`what` starts the sentence, as in "The sheet has"; `limit` is a field of Limits."""
    detail = f"{what} more than {getattr(limits, limit):,} {unit}, the limit set by INTONA_{limit.upper()}."
    return InputError("limit_exceeded", detail, field=field)


def too_many_cells() -> InputError:
    detail = (
        "The sheet spans more cells than INTONA_MAX_SHEET_BYTES allows. There may be a stray cell far "
        "below or beside the table: copy the table alone into a new file."
    )
    return InputError("limit_exceeded", detail, field="sheet")


def missing_field(field: str, advice: str) -> InputError:
    return InputError("invalid_field", advice, field)


def bad_sheet(detail: str) -> InputError:
    return InputError("invalid_sheet", detail, field="sheet")
