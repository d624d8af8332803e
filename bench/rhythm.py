"""The rhythm score and its findings: under changes of tempo, under edits of stress, and for real learners.

    python -m bench.rhythm SPEECH_DIR [--check]

It uses the half of the speakers and sentences on which the constants were not chosen.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.corpus import (
    Figure,
    analysed,
    audio,
    imitation_pairs,
    learner_pairs,
    least_cpu_ms,
    native_sets,
    percent,
    run,
    table,
    word_labels,
)
from bench.timing_edits import TEMPOS, Editor, Span
from bench.voices import VOICES, reading
from intona.alignment.excerpts import MatchedExcerpts, match_excerpts
from intona.analysis import Analysis, analyse_speech
from intona.measures import FeedbackKind
from intona.rhythm import Rhythm, assess_rhythm

TUNING_SPEAKERS = ("falk0", "fblv0", "madc0", "madd0")
READ_BY_ALL = ("sa1", "sa2")
NATIVE_GROUPS = ("human model", "synthetic model", "contrasts")
LOCATED_FLOORS = {"moved": 50, "stressed": 55, "unstressed": 20, "drawn_out": 60, "broken_off": 90}
FALSE_FINDING_LIMITS = {"human model": 20, "contrasts": 20}


@dataclass(frozen=True)
class Case:
    """One reading against one model, as it was (`natural`) and with each edit."""

    group: str
    versions: dict[str, MatchedExcerpts]
    spans: dict[str, Span | None]


def case(group: str, model: Path, versions: dict[str, Analysis], spans=None) -> Case:
    reference = analysed(model).features
    matched = {kind: match_excerpts(reference, each.features) for kind, each in versions.items()}
    return Case(group, matched, spans or {})


def edited(path: Path, words: list[Span], *, seed: int) -> tuple[dict[str, Analysis], dict[str, Span | None]]:
    editor = Editor(audio(path))
    edits = {f"tempo {factor}": editor.at_tempo(factor) for factor in TEMPOS} | {
        "equalised": editor.equalised()
    }
    if words:
        edits |= editor.on_words(words, seed=seed)
    versions = {"natural": analysed(path)} | {
        kind: analyse_speech(edit.audio) for kind, edit in edits.items()
    }
    return versions, {kind: edit.span for kind, edit in edits.items()}


def cases(speech: Path) -> Iterator[Case]:
    rows = [row for row in table(speech / "words/texts.csv") if row["language"] == "en"]
    rows = [row for row in rows if row["file"].split("-")[1] not in TUNING_SPEAKERS]
    paths = [speech / "words" / row["file"] for row in rows]
    for number, (row, path) in enumerate(zip(rows, paths, strict=True)):
        # A few labels overlap where two words share a sound.
        labels = word_labels(speech)[path]
        limits = [start for start, _ in labels[1:]] + [np.inf]
        labels = [(start, min(end, limit)) for (start, end), limit in zip(labels, limits, strict=True)]
        versions = edited(path, labels, seed=number)
        voice = list(VOICES)[number % len(VOICES)]
        yield case("synthetic model", reading(row["text"], voice=voice), *versions)
        yield case("own reading", path, *versions)
        for other in paths:
            same = other.stem[-3:] == path.stem[-3:] in READ_BY_ALL
            if same and other != path:
                yield case("human model", other, *versions)

    for number, (model, path) in enumerate(native_sets(speech)["contrasts"][0][1::2]):
        versions, _ = edited(path, [], seed=number)
        versions |= {
            kind: analysed(path.with_stem(kind)) for kind in ("slower", "higher", "room", "flat", "invert")
        }
        yield case("contrasts", model, versions)
    for group, pairs in ("learners", learner_pairs(speech)), ("imitations", imitation_pairs(speech)[::2]):
        for model, path in pairs[1::2]:
            yield case(group, model, {"natural": analysed(path)})


Judged = list[tuple[Case, dict[str, Rhythm]]]


def scores(judged: Judged, *groups: str) -> np.ndarray:
    return np.array([found["natural"].score for each, found in judged if each.group in groups])


def changes(judged: Judged, kind: str) -> np.ndarray:
    """From the unedited reading's score. An edit that gets no score counts as no change."""
    pairs = [(found["natural"].score, found[kind].score) for _, found in judged if kind in found]
    return np.array([0 if after is None else after - before for before, after in pairs])


def on_the_edit(each: Case, found: dict[str, Rhythm], kind: str) -> list[FeedbackKind]:
    """The kinds of those of the first two findings whose middle lies within 50 ms of the edit."""
    start, end = each.spans[kind]
    return [
        finding.kind
        for finding in found[kind].findings[:2]
        if start - 0.05 <= (finding.student.start + finding.student.end) / 2 <= end + 0.05
    ]


def figures(speech: Path) -> Iterator[Figure]:
    chosen = list(cases(speech))
    judged = [(each, {kind: assess_rhythm(pair) for kind, pair in each.versions.items()}) for each in chosen]
    judged = [(each, found) for each, found in judged if found["natural"].score is not None]
    yield Figure("Pairs with a rhythm score (%)", 100 * len(judged) / len(chosen), at_least=90)
    # Here the edit is the only difference, which would flatter the other figures.
    own = [(each, found) for each, found in judged if each.group == "own reading"]
    judged = [(each, found) for each, found in judged if each.group != "own reading"]
    yield Figure("A recording against itself, lowest", scores(own, "own reading").min(), at_least=100)
    drift = np.mean([-changes(own, f"tempo {factor}") for factor in TEMPOS])
    yield Figure("Drift: a recording against itself at another tempo", drift, target="3 or less", at_most=3)
    for kind in *(f"tempo {factor}" for factor in TEMPOS), "slower", "higher", "room", "flat", "invert":
        yield Figure(f"Drift: {kind}", np.abs(changes(judged, kind)).mean(), target="3 or less", at_most=3)
    for kind in "equalised", "moved":
        lower = percent(changes(judged, kind) < 0)
        yield Figure(f"Scores under the unedited reading: {kind} (%)", lower, target="90", at_least=88)
        yield Figure("  by, on average", -changes(judged, kind).mean(), at_least=5)

    for kind, floor in LOCATED_FLOORS.items():
        hits = [on_the_edit(each, found, kind) for each, found in judged if kind in found]
        yield Figure(f"A finding lands on the edit: {kind} (%)", percent(hits), at_least=floor)
        if kind != "moved":
            yield Figure("  and is of that kind (%)", percent(kind in kinds for kinds in hits))
        alone = percent(on_the_edit(each, found, kind) for each, found in own)
        yield Figure("  lands, where the edit is the only difference (%)", alone, at_least=70)
    for group in *NATIVE_GROUPS, "imitations", "learners":
        noted = percent(found["natural"].findings for each, found in judged if each.group == group)
        mean = scores(judged, group).mean()
        yield Figure(f"Unedited, {group} ({len(scores(judged, group))}): mean score", mean)
        yield Figure("  with a finding (%)", noted, at_most=FALSE_FINDING_LIMITS.get(group, 100))
    for name, groups in ("the same voices", ["synthetic model"]), ("people", ["human model", "contrasts"]):
        wins = scores(judged, *groups)[:, None] > scores(judged, "learners")
        yield Figure(f"AUC: natives against {name}, over learners", wins.mean(), at_least=0.68)
    spent = [least_cpu_ms(assess_rhythm, each.versions["natural"], rounds=3) for each, _ in judged]
    yield Figure("CPU ms for a pair", np.mean(spent), target="0.2")


if __name__ == "__main__":
    run(figures, description=__doc__, peer="")
