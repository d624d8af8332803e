"""From a grid of cells to the rows of a batch: find the header, and read what stands under it."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from intona.errors import InputError
from intona.intake.names import compose, keyword, quoted
from intona.intake.refusals import bad_sheet, over_limit, too_many_cells
from intona.limits import Limits
from intona.pitch_range import parse_pitch_range

# A row's number as the spreadsheet shows it, and its cells from column A on.
Line = tuple[int, Sequence[object]]

HEADER_SEARCH_LINES = 200
_LONGEST_HEADING = 100  # an extra column's heading is repeated in every row
_LONGEST_NAME = 1_000
_EMPTY = "The sheet is empty."
_BYTES_PER_CELL = 8  # what even an empty cell costs, against the limit on a sheet's size

# Where a sheet has several headings for one column, the earliest here counts and the rest are extras.
_HEADINGS = {
    "Sent_NO": ("sentno", "sentenceno", "sentencenumber", "sentnumber", "sentnum", "sentenceid", "sentid"),
    "Audio_File": ("audiofile", "audiofiles", "audiofilename", "testfile", "recording", "filename"),
    "Sentence": ("sentence", "sentences", "sentencetext"),
    "Student": ("student", "studentname"),
    "Learner": ("learner", "learnerid"),
    "Pitch_Range": ("pitchrange", "pitchrangehz", "f0range"),
}


@dataclass(frozen=True)
class SheetRow:
    row: int
    sent_no: str | None
    sentence: str | None = None
    audio_file: str | None = None
    student: str | None = None
    extra: dict[str, str] = field(default_factory=dict)
    # A number cell forgets trailing zeros, so its 1.1 may have been typed as 1.10.
    sent_no_is_number: bool = False
    fault: str | None = None  # why the row cannot be used
    pitch_range: str | None = None
    learner: str | None = None


def required_columns(needs_audio_file: bool) -> tuple[str, str]:
    return "Sent_NO", "Audio_File" if needs_audio_file else "Sentence"


def is_header(cells: Sequence[object], required: Sequence[str]) -> bool:
    found = {keyword(cell) for cell in cells if isinstance(cell, str) and cell}
    return all(found.intersection(_HEADINGS[column]) for column in required)


def no_header(lines: Iterable[Line], required: Sequence[str]) -> InputError:
    """The refusal for a sheet without the required columns. It shows the likeliest header."""
    texts = [[text for cell in cells if (text := _text(cell))] for _, cells in lines]
    best = max(texts, key=lambda row: (sum(is_header(row, [c]) for c in _HEADINGS), len(row)), default=[])
    if not best:
        return bad_sheet(_EMPTY)
    missing = [column for column in required if not is_header(best, [column])]
    return bad_sheet(
        f"{_lacking(missing)} It needs a header row with {' and '.join(required)}; "
        f"the nearest to one has {quoted(best, most=8)}."
    )


def lacks_every_column(error: InputError, required: Sequence[str]) -> bool:
    """Whether `no_header` refused a table that is about something else altogether."""
    return error.message.startswith((_lacking(required), _EMPTY))


def _lacking(columns: Sequence[str]) -> str:
    return f"The sheet has no {' or '.join(columns)} column."


def read_table(
    lines: Iterator[Line], required: Sequence[str], *, limits: Limits, delimited: bool = False
) -> list[SheetRow] | None:
    """The rows under the header, or None where there is no header. `delimited` is for CSV."""
    search = islice(lines, HEADER_SEARCH_LINES)
    header = next(([_text(c) for c in cells] for _, cells in search if is_header(cells, required)), None)
    if header is None:
        return None
    columns = _find_columns(header)
    extras = _name_extras(header, columns)
    rows: list[SheetRow] = []
    cells_left = limits.max_sheet_bytes // _BYTES_PER_CELL
    for number, cells in lines:
        cells_left -= max(len(cells), len(header))
        if cells_left < 0:
            raise too_many_cells()
        texts = [_text(cell) for cell in cells]
        texts += [""] * (len(header) - len(texts))
        known = {column: texts[index] or None for column, index in columns.items()}
        repeats_header = all(texts[columns[column]] == header[columns[column]] for column in required)
        if repeats_header or not any(known.values()):
            continue
        if len(rows) == limits.max_batch_rows:
            raise over_limit("The sheet has", "max_batch_rows", limits, unit="rows", field="sheet")
        id_cell = cells[columns["Sent_NO"]] if known["Sent_NO"] else None
        overflows = delimited and any(texts[len(header) :])
        pitch_range, range_fault = _pitch_range(known.get("Pitch_Range"))
        rows.append(
            SheetRow(
                row=number,
                sent_no=known["Sent_NO"],
                sentence=known.get("Sentence"),
                audio_file=known.get("Audio_File"),
                student=known.get("Student"),
                extra={name: texts[i] for i, name in extras.items() if texts[i] or header[i]},
                sent_no_is_number=isinstance(id_cell, float),
                fault=_fault(known, id_cell, overflows=overflows) or range_fault,
                pitch_range=pitch_range,
                learner=known.get("Learner"),
            )
        )
    return rows


def _pitch_range(cell: str | None) -> tuple[str | None, str | None]:
    """The range in its usual spelling, or what is wrong with it."""
    try:
        return cell and str(parse_pitch_range(cell)), None
    except InputError as error:
        return None, error.message


def _fault(known: dict[str, str | None], id_cell: object, *, overflows: bool) -> str | None:
    if overflows:
        return "The row has more fields than the header. Put quotes around any text that holds the separator."
    if isinstance(id_cell, datetime.date | datetime.time | datetime.timedelta):
        return (
            f"The spreadsheet turned Sent_NO into the date or time {known['Sent_NO']}. "
            "Format the column as text and type it again."
        )
    for column in ("Sent_NO", "Audio_File"):
        if len(known.get(column) or "") > _LONGEST_NAME:
            return f"{column} is too long to be a name."
    return None


def _find_columns(header: Sequence[str]) -> dict[str, int]:
    keywords = [keyword(text) for text in header]
    columns = {}
    for column, spellings in _HEADINGS.items():
        spelling = next((spelling for spelling in spellings if spelling in keywords), None)
        if spelling is None:
            continue
        places = [index for index, word in enumerate(keywords) if word == spelling]
        if len(places) > 1 and column in ("Sent_NO", "Audio_File"):
            raise bad_sheet(
                f"Columns {_letters(places[0])} and {_letters(places[1])} are both headed {column}. "
                "Rename or remove one."
            )
        columns[column] = places[0]
    return columns


def _name_extras(header: Sequence[str], columns: dict[str, int]) -> dict[int, str]:
    indices: dict[str, int] = {}
    for index, heading in enumerate(header):
        if index not in columns.values():
            name = heading[:_LONGEST_HEADING] or f"Column {_letters(index)}"
            while name in indices:
                name += f" ({_letters(index)})"
            indices[name] = index
    return {index: name for name, index in indices.items()}


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        # PostgreSQL cannot store NUL. No-break spaces come unseen with text copied from a web page.
        return compose(cell.replace("\0", "").replace("\xa0", " ")).strip().strip("\ufeff")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"  # the digits that a spreadsheet shows, and 1 for 1.0
    return str(cell)
