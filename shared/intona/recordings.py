"""Recordings as the workflow takes them, and a cache that analyses each distinct one once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, is_dataclass
from functools import cache, partial

from cachetools import LRUCache

from intona.analysis import Analysis, analyse
from intona.arrays import Mask
from intona.audio.decoding import Audio
from intona.errors import AudioError, ErrorCode, InputError
from intona.pitch_range import parse_pitch_range
from intona.praat import read_pitch_tier
from intona.results import Profile

CACHE_BYTES = 256 << 20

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


def _size(known: Analysis | AudioError) -> int:
    parts = (
        [] if isinstance(known, AudioError) else [part for part in vars(known).values() if is_dataclass(part)]
    )
    return 1 + sum(getattr(value, "nbytes", 0) for part in parts for value in vars(part).values())


class AnalysisCache:
    """Analyses in memory, and optionally in a store behind it.

    `load` gives those that the store has, and `save` is told of each new one. `stage` is entered around
    each step of the work, with the step's name.
    """

    def __init__(
        self,
        *,
        load: Callable[[Profile, Collection[str]], Mapping[str, Analysis]] = lambda *_: {},
        save: Callable[[Profile, str, Analysis], object] = lambda *_: None,
        stage: Stage = nullcontext,
    ) -> None:
        self._load, self._save, self.stage = load, save, stage
        self._known: LRUCache[tuple[Profile, str], Analysis | AudioError] = LRUCache(CACHE_BYTES, _size)
        self._looked_up: set[tuple[Profile, str]] = set()

    def prefetch(self, profile: Profile, recordings: Iterable[Recording]) -> None:
        """Ask the store for all of these at once."""
        if wanted := {(profile, each.key) for each in recordings} - self._looked_up:
            self._looked_up |= wanted
            for key, analysis in self._load(profile, [key for _, key in wanted]).items():
                self._known[profile, key] = analysis

    def analysis(self, profile: Profile, recording: Recording) -> Analysis:
        """Raises AudioError."""
        self.prefetch(profile, [recording])
        known = self._known.get((profile, recording.key))
        if known is None:
            try:
                known = self._analyse(profile, recording)
                self._save(profile, recording.key, known)
            except AudioError as error:
                known = AudioError(error.code, error.reason)  # without the frames that hold samples
            self._known[profile, recording.key] = known
        if isinstance(known, AudioError):
            raise known
        return known

    def _analyse(self, profile: Profile, recording: Recording) -> Analysis:
        with self.stage("decode"):
            run = _analyser(profile, recording)
        with self.stage(f"analyse_{profile}"):
            return run()


def listener(recording: Recording) -> Callable[[Mask], Analysis]:
    """Analyses any parts of the recording under `speech`. It decodes when first called, and only then."""
    analyser = cache(partial(_analyser, Profile.SPEECH, recording))
    return lambda kept: analyser()(kept=kept)


def _analyser(profile: Profile, recording: Recording) -> Callable[..., Analysis]:
    audio = recording.decode()
    tier = read_pitch_tier(recording.pitch_tier.read()) if recording.pitch_tier else None
    limits = parse_pitch_range(recording.pitch_range) if recording.pitch_range else None
    return partial(analyse, audio, profile, pitch_range=limits, pitch_tier=tier)
