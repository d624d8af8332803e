"""Whether the learner's own speech is scored, and flags are raised where they should be and nowhere else.

    python -m bench.mishaps SPEECH_DIR [--check]

Needs praat-parselmouth, piper-tts and huggingface_hub.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import accidents as made
from bench.corpus import (
    Figure,
    Pair,
    learner_sets,
    least_cpu_ms,
    native_sets,
    percent,
    recording,
    run,
    table,
)
from intona.alignment.excerpts import match_excerpts
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE
from intona.flags import FlagCode
from intona.measures import FeedbackKind
from intona.recordings import AnalysisCache, Recording, listener
from intona.results import Entry, Profile, Row, new_row
from intona.screening.duplicates import FINGERPRINT_BYTES, find_copies_of, find_duplicates, fingerprint
from intona.screening.flagging import flags_of
from intona.screening.isolation import isolate
from intona.workflow import References, Take, evaluate

EXAMPLES = Path(__file__).parents[1] / "examples/class"
SAME_POINTS = 5
CACHE, SERIAL = AnalysisCache(), itertools.count()
Sound = Path | np.ndarray


def as_recording(sound: Sound) -> Recording:
    if isinstance(sound, Path):
        return recording(sound)
    return Recording("made", str(next(SERIAL)), lambda: Audio(np.float32(np.atleast_2d(sound)), SPEECH_RATE))


def row_of(model: Sound, attempt: Sound) -> Row:
    references = References([Take(0, "1", None, as_recording(model))])
    return evaluate(new_row(Entry(sent_no="1"), Profile.SPEECH), as_recording(attempt), references, CACHE).row


def is_withheld(row: Row) -> bool:
    return row.score is None or bool(row.flags)


def is_right(row: Row, clean: Row, expect: str) -> bool:
    is_same = None not in (row.score, clean.score) and abs(row.score - clean.score) <= SAME_POINTS
    is_named = bool(row.flags or row.error)
    return {"same": is_same and not row.flags, "named": is_same or is_named, "flagged": is_named}[expect]


def recorded_mishaps(speech: Path) -> Iterator[Figure]:
    right = defaultdict(list)
    for case in table(speech / "mishaps/mishaps.csv"):
        row, clean = (row_of(speech / case["model"], speech / case[key]) for key in ("file", "clean"))
        right[f"{case['kind']} ({case['expect']})"].append(is_right(row, clean, case["expect"]))
    for kind, each in right.items():
        floor = 80 if kind.startswith("room") else 85
        yield Figure(f"Right: {kind}, %", percent(each), target="85", at_least=floor)


def beside(voice, other, rng) -> Iterator[tuple[str, np.ndarray]]:
    """Sounds that keep clear of the speech, and so should not move the score. `other` is another voice."""
    join, level, tight = made.joined, partial(made.at_level, speech=voice), made.trimmed(voice)
    yield "three beeps, 15 dB louder", join(level(made.beeps(rng), db=15), 0.3, voice)
    yield "ringtone after", join(voice, 0.3, level(made.notes(rng, 2), db=0))
    yield "bark at each end", join(level(made.bark(rng), db=6), 0.3, voice, 0.3, level(made.bark(rng), db=3))
    yield "door after", join(tight, 0.25, level(made.door(rng), db=10), 0.3)
    yield "another voice before", join(level(other, db=3), 0.3, voice)
    yield "false start", join(tight[: len(tight) // 3], 0.5, voice)
    yield "two tries", join(voice, 0.5, voice)


def arrangements(model, voice, other, rooms, cafe, rng) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each kind's name, what is expected of it, and the recording. `other` is another voice and sentence."""
    join, level, tight = made.joined, partial(made.at_level, speech=voice), made.trimmed(voice)
    played = made.through_room(model, rooms[0])
    yield from ((kind, "same", sound) for kind, sound in beside(voice, other, rng))
    yield "model after, in a room", "same", join(voice, 0.3, level(played, db=-3))
    yield "model twice before, louder", "same", join(level(played, db=12), level(played, db=12), 0.3, voice)
    yield "slowed model before", "same", join(level(made.psola_stretched(model, 1.25), db=0), 0.5, voice)
    yield "another room", "named", made.through_room(voice, rooms[1])
    yield "piano under", "named", made.mixed(voice, made.notes(rng, 4, each=0.4), -10)
    yield "piano up to the first word", "named", join(level(made.notes(rng, 1), db=-3), tight, 0.3)
    yield "another voice under", "named", made.mixed(voice, made.trimmed(other), -12)
    yield "café, 10 dB under", "named", made.mixed(voice, np.roll(cafe, rng.integers(len(cafe))), -10)
    yield "hiss, 5 dB under", "named", made.mixed(voice, rng.normal(size=len(cafe)), -5)
    yield "overdriven by 24 dB", "named", np.clip(16 * voice, -1, 1)
    yield (
        "model on the other channel",
        "named",
        np.stack([np.resize(np.pad(model, (0, len(voice))), len(voice)), voice]),
    )


def made_mishaps(speech: Path) -> Iterator[Figure]:
    """On other speakers than those of `mishaps/`."""
    rng, rooms = np.random.default_rng(0), [made.samples(p) for p in sorted(speech.glob("sounds/room*"))]
    cafe, sets = made.samples(speech / "sounds/background-coffee-shop.flac"), honest_sets(speech)
    pairs = sets["contrasts"][::8] + sets["imitations"][::60] + sets["learners"][::75] + sets["tunes"][::110]
    pairs = [pair for pair in pairs if not is_withheld(row_of(*pair))]
    right = defaultdict(list)
    for number, (model, attempt) in enumerate(pairs):
        other, clean = made.samples(speech / f"pitch/rl{number + 1:03}.wav"), row_of(model, attempt)
        for kind, expect, sound in arrangements(
            made.samples(model), made.samples(attempt), other, rooms, cafe, rng
        ):
            right[f"{kind} ({expect})"].append(is_right(row_of(model, sound), clean, expect))
    for kind, each in right.items():
        yield Figure(f"Right: {kind}, %", percent(each), target="85", at_least=80)
    yield Figure(
        f"Right: all of these, {len(pairs)} each, %", percent(itertools.chain(*right.values())), at_least=93
    )


def beside_learners(speech: Path) -> Iterator[Figure]:
    """A learner's own words are far from the model's, so they are the hardest to tell from other sounds."""
    rng, pairs, right = np.random.default_rng(0), honest_sets(speech)["learners"], defaultdict(list)
    rows = [row_of(*pair) for pair in pairs]
    shortened = percent(any(item.kind == FeedbackKind.EXTRA_SPEECH for item in row.feedback) for row in rows)
    yield Figure("Honest learners with a sound left out, %", shortened, at_most=4.5)
    others = itertools.cycle(sorted(speech.glob("pitch/*.wav")))
    for (model, attempt), clean, other in zip(pairs[::7], rows[::7], others, strict=False):
        for kind, sound in () if is_withheld(clean) else beside(*map(made.samples, (attempt, other)), rng):
            right[kind].append(is_right(row_of(model, sound), clean, "same"))
    for kind, each in right.items():
        yield Figure(f"Right of {len(each)} learners: {kind}, %", percent(each), target="85", at_least=70)


def degradations(voice, other, rooms) -> Iterator[tuple[str, str, float, np.ndarray]]:
    """As `arrangements`, with each kind's floor. These change the very sound of the speech."""
    narrow = made.band_limited(voice)
    yield "a living room", "same", 73, made.in_room(voice, rooms[0])
    yield "an empty bedroom", "named", 92, made.in_room(voice, rooms[1])
    yield "300 to 3,400 Hz", "same", 84, narrow
    yield "that band by Opus at 12 kbit/s", "same", 81, made.encoded(narrow, "libopus", 12_000)
    yield "a steeper band by G.711", "same", 75, made.by_telephone(voice)
    yield "a voice 12 dB under", "named", 86, made.mixed(voice, other, -12)
    yield "a voice 18 dB under", "named", 92, made.mixed(voice, other, -18)
    within = made.at_level(np.resize(other, len(voice)), voice, -12)
    yield "12 dB under, within the speech only", "named", 52, voice + within


def degraded(speech: Path) -> Iterator[Figure]:
    """On enough recordings to judge each kind by."""
    rooms, sets = [made.samples(p) for p in sorted(speech.glob("sounds/room*"))], honest_sets(speech)
    pairs = sets["contrasts"] + sets["imitations"][1::6] + sets["learners"][4::9] + sets["tunes"][3::8]
    others = itertools.cycle(sorted(speech.glob("pitch/*.wav")) + sorted(speech.glob("class/NS_wav/*")))
    right = defaultdict(list)
    for (model, attempt), other in zip(pairs, others, strict=False):
        if not is_withheld(clean := row_of(model, attempt)):
            sounds = degradations(made.samples(attempt), made.trimmed(made.samples(other)), rooms)
            for kind, expect, floor, sound in sounds:
                right[f"{kind} ({expect})", floor].append(is_right(row_of(model, sound), clean, expect))
    for (kind, floor), each in right.items():
        yield Figure(f"Right of {len(each)}: {kind}, %", percent(each), target="85", at_least=floor)


def tunes(speech: Path) -> list[tuple[Path, str, str]]:
    return [
        (speech / "tunes" / r["file"], r["speaker"], r["text"]) for r in table(speech / "tunes/tunes.csv")
    ]


def honest_sets(speech: Path) -> dict[str, list[Pair]]:
    rng, natives, said = np.random.default_rng(1), native_sets(speech), tunes(speech)
    tones = sorted(speech.glob("tones/fifield/*.mp3"))

    def listed(name: str, *attempts: str) -> list[Pair]:
        rows = table(speech / name / f"{name}.csv")
        return [(speech / name / r["model"], speech / name / r[key]) for r in rows for key in attempts]

    return {
        "class": list(itertools.chain(*natives["class"])),
        "learners": list(itertools.chain(*learner_sets(speech))),
        "tunes": [
            (rng.choice([model for model, who, words in said if words == text and who != speaker]), path)
            for path, speaker, text in said
        ],
        "imitations": listed("imitations", "attempt"),
        "contrasts": natives["contrasts"][0],
        "tones": [(speech / f"tones/chenwang/{p.stem[:-1]}{rng.integers(1, 5)}.mp3", p) for p in tones],
        "tone_pairs": listed("tone_pairs", "right", "wrong"),
    }


def honest_work(speech: Path) -> Iterator[Figure]:
    for name, pairs in honest_sets(speech).items():
        most = 0 if name in ("class", "contrasts") else 4
        withheld = percent(is_withheld(row_of(*pair)) for pair in pairs)
        yield Figure(f"Refused or flagged: {name}, %", withheld, target=f"{most} or less", at_most=most)


def other_sentences(speech: Path) -> Iterator[Figure]:
    rng, sets, texts = np.random.default_rng(2), honest_sets(speech), {p: t for p, _, t in tunes(speech)}
    for name, floor in ("class", 99), ("learners", 97), ("imitations", 99), ("tunes", 90):
        pairs = sets[name]
        drawn = [(pairs[rng.integers(len(pairs))], pair) for pair in pairs]
        wrong = [
            (model, attempt)
            for (model, its_attempt), (own, attempt) in drawn
            if attempt != its_attempt and texts.get(model, model) != texts.get(own, own)
        ]
        caught = {pair: is_withheld(row_of(*pair)) for pair in wrong}
        share = percent(caught[pair] for pair in wrong)
        yield Figure(f"Other sentences refused or flagged: {name}, %", share, target="99", at_least=floor)
        if name == "tunes":  # all begin with "You", and some share the next word too
            alike = {pair for pair in wrong if len({texts[path].split()[1] for path in pair}) == 1}
            for words, part, least in ("one word", set(wrong) - alike, 94), ("two words", alike, 50):
                share = percent(caught[pair] for pair in part)
                yield Figure(f"  the {len(part)} that share {words}, %", share, target="99", at_least=least)
    examples = itertools.product(sorted(EXAMPLES.glob("NS_wav/*")), sorted(EXAMPLES.glob("Students_wav/*")))
    caught = percent(is_withheld(row_of(m, a)) for m, a in examples if int(m.stem) != int(a.stem[-2:]))
    yield Figure("Other sentences refused or flagged: examples, %", caught, target="100", at_least=100)


def second_takes(speech: Path) -> dict[str, list[Pair]]:
    digits = itertools.combinations(sorted(speech.glob("digits/*.wav")), 2)
    said = itertools.combinations(tunes(speech), 2)
    return {
        "digits": [(a, b) for a, b in digits if a.stem[:-1] == b.stem[:-1]],
        "tunes": [(a[0], b[0]) for a, b in said if a[1:] == b[1:]],
    }


def originals(speech: Path) -> dict[str, list[Path]]:
    return {
        "sentences": sorted(speech.glob("learners/*.flac"))[::20]
        + sorted(speech.glob("tunes/*.flac"))[5::64],
        "words": sorted(speech.glob("digits/*_1.wav"))[::7],
    }


def model_audio(speech: Path) -> Iterator[Figure]:
    def is_caught(model: Sound, attempt: Sound) -> bool:
        return any(flag.code == FlagCode.MODEL_AUDIO for flag in row_of(model, attempt).flags)

    rooms = itertools.cycle([made.samples(path) for path in sorted(speech.glob("sounds/room*"))])
    for name, disguise, floors in (
        ("Opus at 12 kbit/s", partial(made.encoded, codec="libopus", bit_rate=12_000), (100, 100)),
        ("through a room", lambda sound: made.through_room(sound, next(rooms)), (90, 30)),
        ("stretched by PSOLA", partial(made.psola_stretched, factor=1.15), (90, 10)),
        ("stretched by vocoder", partial(made.vocoder_stretched, factor=0.9), (80, 10)),
        ("played 8% faster", partial(made.sped_up, factor=1.08), (90, 20)),
        ("2 semitones lower", partial(made.shifted, semitones=-2), (90, 40)),
    ):
        for (kind, paths), floor in zip(originals(speech).items(), floors, strict=True):
            caught = percent(is_caught(path, disguise(made.samples(path))) for path in paths)
            yield Figure(f"model_audio: {kind}, {name}, %", caught, at_least=floor)
    for name, pairs in second_takes(speech).items():
        wrongly = percent(is_caught(*pair) for pair in pairs)
        yield Figure(f"model_audio: {len(pairs)} second takes, {name}, %", wrongly, target="0", at_most=0.5)


def duplicates(speech: Path) -> Iterator[Figure]:
    def of(sound: Sound) -> bytes:
        return fingerprint(CACHE.analysis(Profile.SPEECH, as_recording(sound)))

    for name, disguise, floors in (
        ("MP3 at 32 kbit/s", partial(made.encoded, codec="libmp3lame", bit_rate=32_000), (90, 75)),
        ("Opus at 16 kbit/s", partial(made.encoded, codec="libopus", bit_rate=16_000), (90, 60)),
        ("trimmed and quieter", lambda sound: 0.3 * made.trimmed(sound)[75:], (90, 75)),
    ):
        for (kind, paths), floor in zip(originals(speech).items(), floors, strict=True):
            caught = percent(find_copies_of(of(path), [of(disguise(made.samples(path)))]) for path in paths)
            yield Figure(f"duplicate: {kind}, {name}, %", caught, at_least=floor)
    folders = "digits", "tunes", "learners", "class/Students_wav"
    distinct = [of(p) for f in folders for p in sorted((speech / f).iterdir()) if p.suffix != ".csv"]
    wrongly = len(find_duplicates(distinct, range(len(distinct))))
    yield Figure(f"duplicate: among {len(distinct)} distinct recordings", wrongly, target="0", at_most=0)

    # A crowd with the heights and spectra of those, in which no two have the same loudness and pitch.
    rng = np.random.default_rng(0)
    crowd = np.frombuffer(b"".join(distinct), np.uint8).reshape(-1, FINGERPRINT_BYTES)
    crowd = crowd[rng.integers(len(crowd), size=20_000)]
    crowd[:, 1:9], crowd[:, -384:] = (
        rng.integers(256, size=(len(crowd), 8)),
        rng.integers(1, 180, (len(crowd), 384)),
    )
    many = [each.tobytes() for each in crowd]
    yield Figure(
        "CPU ms: duplicates among 20,000", least_cpu_ms(find_duplicates, many, range(len(many)), rounds=1)
    )
    yield Figure(
        "CPU ms: one against 10,000", least_cpu_ms(find_copies_of, many[-1], many[:10_000], rounds=3)
    )


def cost(speech: Path) -> Iterator[Figure]:
    spent = []
    for pair in honest_sets(speech)["class"]:
        model, attempt = (CACHE.analysis(Profile.SPEECH, as_recording(path)) for path in pair)

        def screen(model=model, attempt=attempt, path=pair[1]) -> None:
            flags_of(isolate([model], attempt, listener(as_recording(path))), attempt, is_scored=True)
            fingerprint(attempt)

        aligning = least_cpu_ms(match_excerpts, model.features, attempt.features, rounds=5)
        spent.append(least_cpu_ms(screen, rounds=5) - aligning)
    yield Figure("CPU ms: screening a clean sentence, median", float(np.median(spent)))


def figures(speech: Path) -> Iterator[Figure]:
    for measure in (
        recorded_mishaps,
        made_mishaps,
        beside_learners,
        degraded,
        honest_work,
        other_sentences,
        model_audio,
        duplicates,
        cost,
    ):
        yield from measure(speech)


if __name__ == "__main__":
    run(figures, description=__doc__, peer="")
