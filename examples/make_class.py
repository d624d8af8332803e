"""Make the example class from synthetic voices. See README.md in this folder for what to install."""

from collections.abc import Callable
from pathlib import Path

import librosa
import numpy as np
import parselmouth
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from openpyxl import Workbook
from parselmouth.praat import call
from piper import PiperVoice, SynthesisConfig

Floats = NDArray[np.float64]
Melody = Callable[[parselmouth.Sound, parselmouth.Sound], Floats]

FOLDER = Path(__file__).parent / "class"
RATE = 16_000
STEP = 0.01  # seconds between the points of a melody
LOWEST_LEVEL = 115  # Hz; a fall from any lower would sink into creak
SENTENCES = (
    "My neighbour is learning the violin.",
    "Where did you leave the yellow umbrella?",
    "We are moving to London in the morning.",
    "I never knew you were a runner.",
)
LJSPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium"
JOHN = "en/en_US/john/medium/en_US-john-medium"
CORI = "en/en_GB/cori/high/en_GB-cori-high"


def load_voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def speak(voice: PiperVoice, sentence: str) -> parselmouth.Sound:
    (chunk,) = voice.synthesize(sentence, SynthesisConfig(length_scale=1.1, volume=0.7))
    samples = librosa.resample(chunk.audio_float_array, orig_sr=chunk.sample_rate, target_sr=RATE)
    return parselmouth.Sound(np.pad(samples, RATE // 5), RATE)


def frame_times(sound: parselmouth.Sound) -> Floats:
    return np.arange(0, sound.duration, STEP)


def voiced_frames(sound: parselmouth.Sound) -> tuple[Floats, Floats]:
    """Seconds and Hz. A first pass finds the speaker's range, which keeps octave errors out of the second."""
    hz = sound.to_pitch(STEP, 65, 500).selected_array["frequency"]
    level = np.median(hz[hz > 0])
    pitch = sound.to_pitch(STEP, 0.62 * level, 1.9 * level)
    hz = pitch.selected_array["frequency"]
    return pitch.xs()[hz > 0], hz[hz > 0]


def semitones(sound: parselmouth.Sound) -> Floats:
    """The melody about the speaker's median at each frame, with unvoiced stretches bridged."""
    # A sentence dies away in creak, whose pitch is often tracked as a leap upwards.
    times, hz = (values[:-4] for values in voiced_frames(sound))
    return np.interp(frame_times(sound), times, 12 * np.log2(hz / np.median(hz)))


def imitate(model: parselmouth.Sound, student: parselmouth.Sound) -> Floats:
    """The model's melody at the student's pace, with a little of the student's own left in."""
    features = [
        librosa.feature.mfcc(y=sound.values[0], sr=RATE, n_mfcc=13, n_fft=512, hop_length=round(RATE * STEP))
        for sound in (model, student)
    ]
    features = [
        (mfcc - mfcc.mean(axis=1, keepdims=True)) / mfcc.std(axis=1, keepdims=True) for mfcc in features
    ]
    model_frames, student_frames = librosa.sequence.dtw(*features, metric="cosine")[1].T
    matching = np.bincount(student_frames, model_frames) / np.bincount(student_frames) * STEP
    own = semitones(student)
    copied = np.interp(matching[: len(own)], frame_times(model), semitones(model))
    return 0.88 * np.convolve(copied, np.ones(5) / 5, "same") + 0.12 * own


def flatten(model: parselmouth.Sound, student: parselmouth.Sound) -> Floats:
    """A monotone that still wavers as a voice does."""
    own = semitones(student)
    return 0.12 * own + np.linspace(0.3, -0.3, len(own))


def rise_at_the_end(model: parselmouth.Sound, student: parselmouth.Sound) -> Floats:
    """The imitation, but climbing through the last half second of voice."""
    melody, times = imitate(model, student), frame_times(student)
    end = voiced_frames(student)[0][-1]
    climb = np.clip((times - end) / 0.5 + 1, 0, 1)
    start = np.flatnonzero(climb)[0]
    melody[start:] = melody[start] + (8 - melody[start]) * climb[start:] ** 1.3
    return melody


def resynthesize(sound: parselmouth.Sound, melody: Floats) -> parselmouth.Sound:
    """Give `sound` another melody, in semitones about its own median, by PSOLA."""
    level = np.median(voiced_frames(sound)[1])
    manipulation = call(sound, "To Manipulation", STEP, 0.62 * level, 1.9 * level)
    tier = call("Create PitchTier", "melody", 0, sound.duration)
    for time, hz in zip(frame_times(sound), max(level, LOWEST_LEVEL) * 2 ** (melody / 12), strict=True):
        call(tier, "Add point", time, hz)
    call([manipulation, tier], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)")


def save(sound: parselmouth.Sound, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound.values[0], RATE, "PCM_16")


def main() -> None:
    teacher, cori, john = (load_voice(name) for name in (LJSPEECH, CORI, JOHN))
    students: dict[str, tuple[PiperVoice, Melody]] = {
        "S01": (john, imitate),
        "S02": (cori, flatten),
        "S03": (cori, rise_at_the_end),
    }
    models = [speak(teacher, sentence) for sentence in SENTENCES]
    for number, model in enumerate(models, 1):
        save(model, FOLDER / "NS_wav" / f"{number}.wav")

    workbook = Workbook()
    sheet = workbook.active
    sheet.append(["Sent_NO", "Sentence", "Audio_File"])
    for student, (voice, melody) in students.items():
        for number, (sentence, model) in enumerate(zip(SENTENCES, models, strict=True), 1):
            name = f"{student}_Sent{number:02}.wav"
            reading = speak(voice, sentence)
            save(resynthesize(reading, melody(model, reading)), FOLDER / "Students_wav" / name)
            sheet.append([number, sentence, name])
    for column, width in zip("ABC", (10, 44, 18), strict=True):
        sheet.column_dimensions[column].width = width
    workbook.save(FOLDER / "DTW_audio_list.xlsx")


if __name__ == "__main__":
    main()
