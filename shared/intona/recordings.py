"""Recordings as the workflow takes them, and a cache that analyses each distinct one once."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, is_dataclass
from functools import cache, partial

from cachetools import LRUCache

from intona.analysis import Analysis, analyse, describe, prepare, track
from intona.arrays import Mask
from intona.audio.samples import Audio
from intona.errors import AudioError, ErrorCode, InputError
from intona.pitch_range import PitchRange, parse_pitch_range
from intona.praat import PitchTier, read_pitch_tier
from intona.results import Profile
from intona.steps import Steps, finished
from intona.warmup import warm_up_for_words
from intona.words.records import Placement

CACHE_BYTES = 256 << 20
CACHED_PLACEMENTS = 4096
LONGEST_PAUSED_SECONDS = 15  # a longer recording does not wait for other rows while it holds its samples

Stage = Callable[[str], AbstractContextManager[object]]


@dataclass(frozen=True)
class Companion:
    """A small file that belongs to a recording."""

    name: str
    identity: str
    read: Callable[[], bytes]


@dataclass(frozen=True)
class Recording:
    """Audio that is read only if its analysis is needed."""

    name: str
    identity: str  # equal only for equal audio: a hash of the content, or a path
    decode: Callable[[], Audio]
    pitch_range: str | None = None
    pitch_tier: Companion | None = None
    textgrid: Companion | None = None  # gives a model's words, and is no part of its analysis

    @property
    def key(self) -> str:
        """Stands for everything that the analysis depends on."""
        tier = self.pitch_tier.identity if self.pitch_tier else None
        return "/".join(filter(None, [self.identity, self.pitch_range, tier]))


@contextmanager
def blaming(role: str, recording: Recording) -> Iterator[None]:
    """Turn the analysis's complaint into an error that names the file."""
    try:
        yield
    except AudioError as error:
        name = recording.name
        if error.code == ErrorCode.INVALID_PITCH_TIER and recording.pitch_tier:
            role, name = "PitchTier", recording.pitch_tier.name
        raise InputError(error.code, f"The {role} “{name}” {error.reason}") from None


def size_of(known: Analysis | AudioError) -> int:
    parts = (
        [] if isinstance(known, AudioError) else [part for part in vars(known).values() if is_dataclass(part)]
    )
    return 1 + sum(getattr(value, "nbytes", 0) for part in parts for value in vars(part).values())


class AnalysisCache:
    """Analyses in memory, and optionally in a store behind it.

    `load` gives those that the store has, and `save` is told of each new one. `load_words` and
    `save_words` do the same for a model's words. `stage` is entered around each step of the work, with the
    step's name.
    """

    def __init__(
        self,
        *,
        load: Callable[[Profile, Collection[str]], Mapping[str, Analysis]] = lambda *_: {},
        save: Callable[[Profile, str, Analysis], object] = lambda *_: None,
        load_words: Callable[[str], Placement | None] = lambda _: None,
        save_words: Callable[[str, Placement], object] = lambda *_: None,
        stage: Stage = nullcontext,
    ) -> None:
        self._load, self._save, self.stage = load, save, stage
        self._load_words, self._save_words = load_words, save_words
        self._placements: LRUCache[str, Placement] = LRUCache(CACHED_PLACEMENTS)
        self._known: LRUCache[tuple[Profile, str], Analysis | AudioError] = LRUCache(CACHE_BYTES, size_of)
        self._looked_up: set[tuple[Profile, str]] = set()
        self._under_way: set[tuple[Profile, str]] = set()

    def prefetch(self, profile: Profile, recordings: Iterable[Recording]) -> None:
        """Ask the store for all of these at once."""
        if wanted := {(profile, each.key) for each in recordings} - self._looked_up:
            self._looked_up |= wanted
            for key, analysis in self._load(profile, [key for _, key in wanted]).items():
                self._known[profile, key] = analysis

    def analysis(self, profile: Profile, recording: Recording) -> Analysis:
        """Raises AudioError."""
        self.prefetch(profile, [recording])
        known = self._known.get((profile, recording.key)) or finished(self._analysing(profile, recording))
        if isinstance(known, AudioError):
            raise known
        return known

    def analysing(self, profile: Profile, recording: Recording) -> Steps[None]:
        """Have the analysis, or its error, ready for `analysis`."""
        self.prefetch(profile, [recording])
        key = profile, recording.key
        while key in self._under_way:  # for another row
            yield
        if key not in self._known:
            self._under_way.add(key)
            try:
                yield from self._analysing(profile, recording)
            finally:
                self._under_way.remove(key)

    def placement(self, model: Recording, text: str | None, language: str | None) -> Placement | None:
        """The words of a model that could be analysed. None if it has neither a text nor a TextGrid."""
        if not (text or model.textgrid):
            return None
        warm_up_for_words()
        given = ascii((text, language, model.textgrid.identity if model.textgrid else None))
        key = f"{model.key}/words/{hashlib.sha256(given.encode()).hexdigest()}"
        placement = self._placements.get(key) or self._load_words(key)
        if placement is None:
            from intona.words.placing import place_words

            analysis = self.analysis(Profile.SPEECH, model)
            with self.stage("words"):
                placement = place_words(text, analysis, language=language, textgrid=_textgrid_of(model))
            self._save_words(key, placement)
        self._placements[key] = placement
        return placement

    def _analysing(self, profile: Profile, recording: Recording) -> Steps[Analysis | AudioError]:
        known: Analysis | AudioError
        try:
            known = yield from self._steps(profile, recording)
            self._save(profile, recording.key, known)
        except AudioError as error:
            known = AudioError(error.code, error.reason)  # without the frames that hold samples
        self._known[profile, recording.key] = known
        return known

    def _steps(self, profile: Profile, recording: Recording) -> Steps[Analysis]:
        with self.stage("decode"):
            audio, pitch_range, tier = _opened(recording)
            prepared, may_pause = prepare(audio, profile), audio.duration <= LONGEST_PAUSED_SECONDS
            del audio
        if may_pause:
            yield
        with self.stage(f"analyse_{profile}"):
            contour = track(prepared, pitch_range, tier)
        if may_pause:
            yield
        with self.stage("describe"):
            return describe(prepared, contour)


def _textgrid_of(model: Recording) -> bytes | None:
    """One that cannot be opened is reported as damaged, and fails no row."""
    with suppress(AudioError):
        return model.textgrid.read() if model.textgrid else None
    return b""


def listener(recording: Recording) -> Callable[[Mask], Analysis]:
    """Analyses any parts of the recording under `speech`. It decodes when first called, and only then."""
    opened = cache(partial(_opened, recording))

    def listen(kept: Mask) -> Analysis:
        audio, pitch_range, tier = opened()
        return analyse(audio, Profile.SPEECH, pitch_range=pitch_range, pitch_tier=tier, kept=kept)

    return listen


def _opened(recording: Recording) -> tuple[Audio, PitchRange | None, PitchTier | None]:
    audio = recording.decode()
    tier = read_pitch_tier(recording.pitch_tier.read()) if recording.pitch_tier else None
    return audio, parse_pitch_range(recording.pitch_range) if recording.pitch_range else None, tier
