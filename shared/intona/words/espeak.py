"""eSpeak NG, which is GPL and keeps global state. No other module touches it."""

import ctypes
import functools
import locale
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import espeakng_loader  # type: ignore[import-untyped]
import numpy as np

from intona.arrays import Float32

RATE = 22_050

# From speak_lib.h
_SYNCHRONOUS, _DO_NOT_EXIT = 2, 0x8000
_CHARACTER_POSITION, _PLAIN_UTF8 = 1, 1  # no flag for SSML or [[phonemes]], so neither is obeyed
_LIST_END, _WORD = 0, 1
_WORDS_A_MINUTE = 1
_BUFFER_MS = 1000
_FULL_SCALE = 2**15
_WITHOUT_DICTIONARY = {"fo", "kaa", "xex"}  # listed, but not shipped

_lock = threading.RLock()  # two threads may both register it for forks


class _Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("message", ctypes.c_uint),
        ("text_position", ctypes.c_int),  # in characters, from 1
        ("length", ctypes.c_int),
        ("milliseconds", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("id", ctypes.c_char * 8),
    )


class _Voice(ctypes.Structure):
    """The beginning of espeak_VOICE."""

    _fields_ = (("name", ctypes.c_char_p), ("languages", ctypes.c_void_p), ("identifier", ctypes.c_char_p))


_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(_Event))


@dataclass(frozen=True)
class Speech:
    samples: Float32  # at `RATE`
    word_starts: tuple[tuple[int, float], ...]  # an index into the text, and the second


@functools.cache
def voices() -> dict[str, str]:
    """The best voice for each language, by its tag in lower case."""
    offers = []
    with _fresh_library() as library:
        library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
        for voice in library.espeak_ListVoices(None):
            if not voice:
                break
            # Each language is a byte of priority, the lower the better, and a string. 0 ends the list.
            address = voice.contents.languages
            while entry := ctypes.string_at(address):
                offers.append((entry[0], entry[1:].decode().lower(), voice.contents.identifier.decode()))
                address += len(entry) + 1
    return {
        tag: identifier
        for _, tag, identifier in sorted(offers, reverse=True)
        if tag not in _WITHOUT_DICTIONARY
    }


def speak(text: str, voice: str, *, words_a_minute: int, max_seconds: float) -> Speech | None:
    """`text` in one of `voices`, the same on every call. None if it takes longer than `max_seconds`."""
    sound = bytearray()
    starts: list[tuple[int, float]] = []
    max_bytes = max_seconds * RATE * np.int16().itemsize

    def receive(samples: int | None, count: int, events: Any) -> bool:
        if samples:
            sound.extend(ctypes.string_at(samples, count * np.int16().itemsize))
        for event in events:
            if event.type == _LIST_END:
                break
            if event.type == _WORD and event.length:
                starts.append((event.text_position - 1, event.milliseconds / 1000))
        return len(sound) > max_bytes  # True stops the voice

    callback, data = _Callback(receive), text.encode()
    with _fresh_library() as library:
        library.espeak_SetSynthCallback(callback)
        if library.espeak_SetVoiceByName(voice.encode()):
            raise RuntimeError(f"eSpeak NG cannot load its voice {voice}.")
        library.espeak_SetParameter(_WORDS_A_MINUTE, words_a_minute, 0)
        library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        size = ctypes.c_size_t(len(data) + 1)
        library.espeak_Synth(data, size, 0, _CHARACTER_POSITION, 0, _PLAIN_UTF8, None, None)
    if len(sound) > max_bytes:
        return None
    return Speech(np.divide(np.frombuffer(sound, np.int16), _FULL_SCALE, dtype=np.float32), tuple(starts))


@contextmanager
def _fresh_library() -> Iterator[ctypes.CDLL]:
    """Loads the library for one use, which takes a millisecond.

    Its oscillators run on from one text to the next, and only unloading it resets them. This also
    leaves no thread of its own for a fork to lose.
    """
    _hold_lock_across_forks()
    with _lock:
        character_locale = locale.setlocale(locale.LC_CTYPE)
        library = ctypes.CDLL(espeakng_loader.get_library_path())
        try:
            data_path = os.fsencode(espeakng_loader.get_data_path())
            if library.espeak_Initialize(_SYNCHRONOUS, _BUFFER_MS, data_path, _DO_NOT_EXIT) != RATE:
                raise RuntimeError(f"eSpeak NG cannot read its data in {os.fsdecode(data_path)}.")
            yield library
        finally:
            library.espeak_Terminate()
            ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))  # documented, despite its name
            locale.setlocale(locale.LC_CTYPE, character_locale)  # eSpeak sets its own


@functools.cache
def _hold_lock_across_forks() -> None:
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
