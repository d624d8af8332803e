"""Analyses by content: each distinct recording of an owner is analysed once."""

from collections.abc import Iterable

from intona.analysis import Analysis, analyse_classic, analyse_speech
from intona.errors import AudioError
from intona.results import ALGORITHM_VERSIONS, Profile
from intona.stored import load_analysis, to_bytes
from intona_shared.records import Extent, KeptAnalysis
from intona_shared.store.rows import find_analyses
from intona_worker.context import TaskContext

_ANALYSE = {Profile.SPEECH: analyse_speech, Profile.CLASSIC: analyse_classic}


class Library:
    """Lives for one task. What it had to analyse is in `new`, to be committed with the task's rows."""

    def __init__(self, bench: TaskContext) -> None:
        self._bench = bench
        self._known: dict[tuple[Profile, str], Analysis | AudioError] = {}
        self.new: list[KeptAnalysis] = []

    def fetch(self, profile: Profile, extents: Iterable[Extent]) -> None:
        """Load in one query whichever of these have been analysed before."""
        if digests := {each.digest for each in extents if (profile, each.digest) not in self._known}:
            database, owner = self._bench.backend.database, self._bench.job.owner
            for digest, data in find_analyses(database, owner, ALGORITHM_VERSIONS[profile], digests).items():
                self._known[profile, digest] = load_analysis(data)

    def analysis(self, profile: Profile, holder: str, extent: Extent) -> Analysis:
        """Raises AudioError."""
        key = profile, extent.digest
        if key not in self._known:
            try:
                audio = self._bench.audio(holder, extent)
                with self._bench.stage(f"analyse_{profile}"):
                    self._known[key] = analysis = _ANALYSE[profile](audio)
                self.new.append(
                    KeptAnalysis(holder, extent.digest, ALGORITHM_VERSIONS[profile], to_bytes(analysis))
                )
            except AudioError as fault:
                self._known[key] = AudioError(
                    fault.code, fault.reason
                )  # without the frames that hold samples
        known = self._known[key]
        if isinstance(known, AudioError):
            raise known
        return known
