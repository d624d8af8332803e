"""TextGrids: read as text, short text, chronological text or binary, and written as text."""

import io
import math
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from intona.praat.syntax import (
    BINARY_FILE_TYPE,
    TEXT_FILE_TYPES,
    class_name,
    decode_text,
    text_file,
    text_values,
)

MAX_TEXTGRID_BYTES = 2**23  # five minutes of phones on several tiers, in the longest form and in UTF-16

_CHRONOLOGICAL_FILE_TYPE = "Praat chronological TextGrid text file"
_TIMES_IN_AN_ITEM = {"IntervalTier": 2, "TextTier": 1}
_UTF16_FOLLOWS = 0xFFFF  # in place of a binary string's length
_HIGH_SURROGATES = range(0xD800, 0xDC00)
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    text: str


@dataclass(frozen=True)
class IntervalTier:
    name: str
    intervals: Sequence[Interval]


class TextGridError(Exception):
    """Its text completes the sentence "The TextGrid ..."."""


def read_textgrid(data: bytes) -> list[IntervalTier]:
    """The interval tiers; tiers of points are passed over. Raises `TextGridError`."""
    if len(data) > MAX_TEXTGRID_BYTES:
        raise TextGridError(f"is larger than the limit of {MAX_TEXTGRID_BYTES:,} bytes.")
    try:
        if data.startswith(BINARY_FILE_TYPE):
            return _tiers(_Binary(data))
        source = _Text(data)
        file_type = source.string()
        if file_type == _CHRONOLOGICAL_FILE_TYPE:
            return _chronological_tiers(source)
        if file_type not in TEXT_FILE_TYPES:
            raise ValueError("The file is not Praat's.")
        return _tiers(source)
    except (ValueError, KeyError, struct.error) as error:
        reason = "is damaged, or is not a TextGrid file. Save it again from Praat as a text file."
        raise TextGridError(reason) from error


def textgrid_bytes(duration: float, tiers: Iterable[IntervalTier]) -> bytes:
    """A text file in UTF-8. Intervals that overlap go on further tiers: "name 2", "name 3" and so on."""
    domain = ["xmin = 0", f"xmax = {float(duration)!r}"]
    layers = [layer for tier in tiers for layer in _layers(tier, duration)]
    lines = [*domain, "tiers? <exists>", f"size = {len(layers)}", "item []:"]
    for number, layer in enumerate(layers, start=1):
        fields = ['class = "IntervalTier"', f"name = {_quoted(layer.name)}", *domain]
        fields.append(f"intervals: size = {len(layer.intervals)}")
        for place, (start, end, text) in enumerate(layer.intervals, start=1):
            values = f"xmin = {float(start)!r}", f"xmax = {float(end)!r}", f"text = {_quoted(text)}"
            fields += [f"intervals [{place}]:", *_indented(values)]
        lines += _indented([f"item [{number}]:", *_indented(fields)])
    return text_file("TextGrid", lines)


class _Text:
    def __init__(self, data: bytes) -> None:
        self.values = text_values(decode_text(data))

    def string(self) -> str:
        if not isinstance(value := next(self.values, None), str):
            raise ValueError("A string is missing.")
        return value

    def time(self) -> float:
        if not isinstance(value := next(self.values, None), float) or not math.isfinite(value):
            raise ValueError("A number is missing.")
        return value

    def count(self) -> int:
        return int(self.time())

    class_name, tier_count = string, count


class _Binary:
    def __init__(self, data: bytes) -> None:
        self._file = io.BytesIO(data.removeprefix(BINARY_FILE_TYPE))

    def class_name(self) -> str:
        return self._file.read(self._integer(">B")).decode("ascii")

    def string(self) -> str:
        if (length := self._integer(">H")) != _UTF16_FOLLOWS:
            return str(struct.unpack(f"{length}s", self._file.read(length))[0], "latin-1")
        units = []
        for _ in range(self._integer(">H")):  # it counts characters, of which some take two units
            units.append(self._integer(">H"))
            if units[-1] in _HIGH_SURROGATES:
                units.append(self._integer(">H"))
        return struct.pack(f">{len(units)}H", *units).decode("utf-16-be")

    def time(self) -> float:
        (value,) = struct.unpack(">d", self._file.read(struct.calcsize(">d")))
        if not math.isfinite(value):
            raise ValueError("A time is not a number.")
        return float(value)

    def count(self) -> int:
        return self._integer(">i")

    def tier_count(self) -> int:
        return self._integer(">?") and self.count()

    def _integer(self, layout: str) -> int:
        return int(struct.unpack(layout, self._file.read(struct.calcsize(layout)))[0])


def _tiers(source: _Text | _Binary) -> list[IntervalTier]:
    if (name := class_name(source.class_name())) != "TextGrid":
        raise TextGridError(f"holds a Praat {name} instead. In Praat, save a TextGrid.")
    source.time(), source.time()
    tiers = []
    for _ in range(source.tier_count()):
        name, times = _tier_header(source)
        items = [_item(source, times) for _ in range(source.count())]
        if times > 1:
            tiers.append(IntervalTier(name, items))
    return tiers


def _chronological_tiers(source: _Text) -> list[IntervalTier]:
    source.time(), source.time()
    headers = {number: _tier_header(source) for number in range(1, source.count() + 1)}
    items: dict[int, list[Interval]] = {number: [] for number in headers}
    for value in source.values:
        number = int(value) if isinstance(value, float) and value.is_integer() else 0
        items[number].append(_item(source, headers[number][1]))
    return [IntervalTier(name, items[number]) for number, (name, times) in headers.items() if times > 1]


def _tier_header(source: _Text | _Binary) -> tuple[str, int]:
    times, name = _TIMES_IN_AN_ITEM[class_name(source.class_name())], source.string()
    source.time(), source.time()
    return name, times


def _item(source: _Text | _Binary, times: int) -> Interval:
    seconds = [source.time() for _ in range(times)]
    return Interval(seconds[0], seconds[-1], source.string())


def _layers(tier: IntervalTier, duration: float) -> Iterator[IntervalTier]:
    """Praat wants each tier filled from end to end, with intervals that neither overlap nor are empty."""
    layers: list[list[Interval]] = [[]]
    for start, end, text in tier.intervals:
        interval = Interval(max(start, 0), min(end, duration), text)
        if interval.start < interval.end:
            free = (each for each in layers if all(o.end <= start or end <= o.start for o in each))
            if (layer := next(free, None)) is None:
                layers.append(layer := [])
            layer.append(interval)
    for number, layer in enumerate(layers, start=1):
        filled, reached = [], 0.0
        for interval in sorted(layer):
            filled += [Interval(reached, interval.start, ""), interval]
            reached = interval.end
        filled.append(Interval(reached, duration, ""))
        name = tier.name if number == 1 else f"{tier.name} {number}"
        yield IntervalTier(name, [interval for interval in filled if interval.start < interval.end])


def _quoted(text: str) -> str:
    return '"' + _UNWRITABLE.sub(" ", re.sub("\r\n?", "\n", text)).replace('"', '""') + '"'


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]
