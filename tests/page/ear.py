"""Tells what a page has played, by finding its samples in the row's own recordings."""

import base64
import io
import wave
from typing import NamedTuple

import pytest
import requests

from tests.processes import wait_for

SPAN_LEAD, WORD_LEAD = 0.12, 0.04
SAMPLE_BYTES = 2
FADED_BYTES = 1000  # more than the page fades at each end
LINKS = {"model": "reference_audio", "attempt": "student_audio", "corrected": "corrected_audio"}

# A part counts as heard once the browser has decoded it and played it to its end.
LISTEN = """(() => {
    const create = URL.createObjectURL;
    window.heard = [];
    URL.createObjectURL = (blob) => {
        const part = {url: create(blob)}, reader = new FileReader();
        reader.onload = () => (part.data = reader.result.split(",")[1]);
        reader.readAsDataURL(blob);
        heard.push(part);
        return part.url;
    };
    document.addEventListener("ended", ({target}) => {
        heard.find(({url}) => url === target.src).seconds = target.duration;
    }, true);
})()"""


class Part(NamedTuple):
    who: str
    start: float
    end: float


def part(who, start, end, lead=0):
    return Part(who, pytest.approx(start - lead, abs=0.002), pytest.approx(end + lead, abs=0.002))


def span_from_both(item):
    return [
        part("model", item["reference_start"], item["reference_end"], SPAN_LEAD),
        part("attempt", item["start"], item["end"], SPAN_LEAD),
    ]


def _samples(data):
    with wave.open(io.BytesIO(data)) as sound:
        return sound.readframes(sound.getnframes()), sound.getframerate() * SAMPLE_BYTES


class Ear:
    """`evaluate(expression)` runs a script in the page."""

    def __init__(self, evaluate, row):
        self._evaluate, self._links, self._told = evaluate, row["links"], 0
        evaluate(LISTEN)

    def hears(self, count):
        """The next parts, once that many have been played."""
        ended = f"heard.filter((part) => part.seconds).slice({self._told})"
        wait_for(lambda: self._evaluate(f"{ended}.length") >= count, what="the sound to end")
        parts = self._evaluate(ended)
        self._told += len(parts)
        return [self._find(base64.b64decode(each["data"]), each["seconds"]) for each in parts]

    def _find(self, data, seconds):
        played, bytes_a_second = _samples(data)
        for who, link in LINKS.items():
            whole, _ = _samples(requests.get(self._links[link]).content)
            if (at := whole.find(played[FADED_BYTES:-FADED_BYTES])) >= 0:
                start = (at - FADED_BYTES) / bytes_a_second
                return Part(who, start, start + seconds)
        raise AssertionError("What was played is in none of the row's recordings")
