import io
import random
import socket
import struct
import tracemalloc
from contextlib import suppress

import av
import numpy as np
import pytest
import scipy.signal
import soxr

from intona.audio.decoding import decode
from intona.audio.signals import classic_signal
from intona.errors import AudioError
from tests.sounds import RATE, encoded, voice, wav_bytes

SECONDS = 2.0
VOICE = voice(seconds=SECONDS)
WAV = wav_bytes(VOICE)
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov", "frag_duration": "400000"}
WAV_CODECS = "PCM_U8 PCM_16 PCM_24 PCM_32 FLOAT DOUBLE ULAW ALAW IMA_ADPCM MS_ADPCM GSM610"

WITH_LENGTH = {
    **{f"wav {codec}": wav_bytes(VOICE, subtype=codec) for codec in WAV_CODECS.split()},
    **{kind: wav_bytes(VOICE, container=kind) for kind in ("WAVEX", "RF64", "W64", "AIFF", "CAF", "FLAC")},
    "wav with a wrong byte rate": WAV[:28] + struct.pack("<I", 100) + WAV[32:],
    "mp3 in wav": encoded(VOICE, "wav", "libmp3lame"),
    "mp3": encoded(VOICE, "mp3", "libmp3lame"),
    "mp3 at 44.1 kHz": encoded(VOICE, "mp3", "libmp3lame", codec_rate=44_100),
    "mp3 of varying bit rate": wav_bytes(VOICE, subtype="MPEG_LAYER_III", container="MP3"),
    "webm": encoded(VOICE, "webm", "libopus"),
    "m4a": encoded(VOICE, "ipod", "aac"),
    "wma": encoded(VOICE, "asf", "wmav2"),
    "3gp": encoded(VOICE, "3gp", "aac", codec_rate=8_000),
    "mp4 video": encoded(VOICE, "mp4", "aac", video_seconds=SECONDS),
    "avi video": encoded(VOICE, "avi", "libmp3lame", video_seconds=SECONDS),
    "webm video": encoded(VOICE, "webm", "libopus", video_seconds=SECONDS),
}
STREAMED = {
    "streamed wav": encoded(VOICE, "wav", "pcm_s16le", streamed=True),
    "wav with sizes of zero": b"RIFF\0\0\0\0" + WAV[8:40] + b"\0\0\0\0" + WAV[44:],
    "streamed webm": encoded(VOICE, "webm", "libopus", streamed=True),
    "streamed mp3": encoded(VOICE, "mp3", "libmp3lame", streamed=True),
    "ogg opus": encoded(VOICE, "ogg", "libopus", options={"page_duration": "100000"}),
    "raw aac": encoded(VOICE, "adts", "aac"),
    "streamed avi": encoded(VOICE, "avi", "pcm_s16le", streamed=True, video_seconds=SECONDS),
}
FILES = {
    **WITH_LENGTH,
    **STREAMED,
    "ogg vorbis": wav_bytes(VOICE, subtype="VORBIS", container="OGG"),
    "fragmented mp4": encoded(VOICE, "mp4", "aac", streamed=True, options=FRAGMENTED),
    "transport stream": encoded(VOICE, "mpegts", "aac", video_seconds=SECONDS),
    "video that outlasts its sound": encoded(VOICE, "webm", "libopus", video_seconds=2 * SECONDS),
    "wav with a stale header": wav_bytes(VOICE[:4096])[:44] + WAV[44:],
}


def read(data, max_seconds=300):
    return decode(io.BytesIO(data), max_seconds=max_seconds)


def fault(data, max_seconds=300):
    with pytest.raises(AudioError) as raised:
        read(data, max_seconds)
    return raised.value


@pytest.mark.parametrize("kind", FILES)
def test_an_ordinary_file_gives_the_sound_that_went_in(kind):
    audio = read(FILES[kind])
    assert audio.duration == pytest.approx(SECONDS, abs=0.2)
    heard = soxr.resample(audio.samples[0], audio.rate, RATE)
    likeness = scipy.signal.correlate(heard, VOICE).max() / np.linalg.norm(heard) / np.linalg.norm(VOICE)
    assert likeness > 0.9


def test_amr_from_a_phone_is_read():
    frames = (b"\x3c" + random.Random(index).randbytes(31) for index in range(50))  # 20 ms at 12.2 kbit/s
    audio = read(b"#!AMR\n" + b"".join(frames))
    assert (audio.rate, audio.duration) == (8_000, 1.0)


def test_the_extension_is_ignored(tmp_path):
    path = tmp_path / "attempt.ul"  # which FFmpeg would take for headerless samples
    path.write_bytes(FILES["streamed mp3"])
    with path.open("rb") as file:
        assert np.array_equal(decode(file, max_seconds=300).samples, read(FILES["streamed mp3"]).samples)


def test_a_tag_in_a_legacy_encoding_does_no_harm():
    title = "발음 연습".encode("cp949") + b"\0"
    tags = b"INFOINAM" + struct.pack("<I", len(title)) + title
    tagged = WAV[:36] + b"LIST" + struct.pack("<I", len(tags)) + tags + WAV[36:]
    assert np.array_equal(read(tagged).samples, read(WAV).samples)


@pytest.mark.parametrize("opening", [b"ID3", b"iXML" + struct.pack("<I", 20_000)])
def test_a_large_tag_after_a_wav_is_not_taken_for_sound(opening):
    assert read(WAV + opening + random.Random(0).randbytes(20_000)).duration == SECONDS


@pytest.mark.parametrize("container, codec", [("mp3", "libmp3lame"), ("adts", "aac")])
def test_files_of_two_forms_joined_end_to_end_are_read_whole(container, codec):
    second = encoded([VOICE, VOICE], container, codec, codec_rate=48_000)
    assert read(encoded(VOICE, container, codec) + second).duration == pytest.approx(2 * SECONDS, abs=0.2)


@pytest.mark.parametrize("kind", WITH_LENGTH)
def test_a_file_cut_short_of_its_declared_length_is_truncated(kind):
    assert fault(FILES[kind][: len(FILES[kind]) * 3 // 4]).code == "truncated_audio"


@pytest.mark.parametrize("kind", ["FLAC", "mp3", "webm", "m4a"])
def test_a_file_with_its_middle_destroyed_is_not_taken_for_whole(kind):
    data, third = FILES[kind], len(FILES[kind]) // 3
    assert fault(data[:third] + b"\x55" * third + data[2 * third :]).code == "truncated_audio"


def test_many_packets_that_do_not_decode_fail_even_a_file_of_no_declared_length():
    with av.open(io.BytesIO(FILES["raw aac"])) as container:
        packets = [bytes(packet) for packet in container.demux()]
    packets[10:20] = [packet[:7].ljust(len(packet), b"\x55") for packet in packets[10:20]]
    assert "damaged" in fault(b"".join(packets)).reason


@pytest.mark.parametrize("kind", STREAMED)
def test_a_streamed_file_is_read_as_far_as_it_goes(kind):
    assert read(FILES[kind][: len(FILES[kind]) * 3 // 4]).duration == pytest.approx(0.75 * SECONDS, abs=0.3)


@pytest.mark.parametrize("kind", ["wav PCM_24", "FLAC", "mp3", "webm", "wma", "fragmented mp4", *STREAMED])
def test_a_damaged_last_packet_is_ordinary(kind):
    assert read(FILES[kind][:-7]).duration == pytest.approx(SECONDS, abs=0.3)


def test_a_duration_that_a_web_page_timed_itself_may_overshoot():
    webm = FILES["webm"]
    at = webm.index(b"\x44\x89\x88") + 3  # the Duration element, in milliseconds
    assert read(webm[:at] + struct.pack(">d", 2450) + webm[at + 8 :]).duration == SECONDS


def test_an_mp3_whose_length_can_only_be_guessed_is_neither_truncated_nor_too_long():
    quiet = encoded(VOICE, "mp3", "libmp3lame", bit_rate=8_000, streamed=True)
    rich = encoded(VOICE, "mp3", "libmp3lame", bit_rate=160_000, streamed=True)
    assert read(quiet + rich, max_seconds=5).duration == pytest.approx(2 * SECONDS, abs=0.3)


UNUSABLE = {
    "an empty file": (b"", "unreadable_audio", "empty"),
    "text": (b"Sorry, I forgot to record it.\n" * 100, "unreadable_audio", "not an audio"),
    "a header of no samples": (wav_bytes(VOICE[:0]), "no_speech", "no sound"),
    "a header cut from its samples": (WAV[:44], "truncated_audio", "header"),
    "silence": (wav_bytes(np.zeros(RATE)), "no_speech", "silent"),
    "silence with an offset": (wav_bytes(np.full(RATE, 0.25)), "no_speech", "silent"),
    "a 50 ms clip": (wav_bytes(VOICE[:800]), "no_speech", "50 ms"),
    "a NaN": (wav_bytes(np.append(VOICE, np.nan), subtype="FLOAT"), "unreadable_audio", "NaN"),
    "an overflow": (wav_bytes(np.append(VOICE, 1e300), subtype="DOUBLE"), "unreadable_audio", "infinite"),
    "a mute video": (encoded(None, "mp4", None, video_seconds=1), "no_audio_track", "no sound track"),
    "an unknown codec": (wav_bytes(VOICE, subtype="NMS_ADPCM_16"), "unreadable_audio", "codec"),
    "a codec that FFmpeg garbles": (wav_bytes(VOICE, subtype="G721_32"), "unreadable_audio", "codec"),
    "a rate of 100 Hz": (wav_bytes(VOICE[:500], rate=100), "unreadable_audio", "100 Hz"),
    "a rate of 2 GHz": (WAV[:24] + struct.pack("<I", 2 * 10**9) + WAV[28:], "unreadable_audio", "rate"),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_file_fails_with_its_cause(kind):
    data, code, words = UNUSABLE[kind]
    error = fault(data)
    assert error.code == code
    assert words in error.reason


def test_damage_anywhere_gives_samples_or_a_fault_and_nothing_else():
    chance = random.Random(0)
    outcomes = []
    for data in list(FILES.values()) * 8:
        damaged = bytearray(data)
        for _ in range(4):
            damaged[chance.randrange(chance.choice([64, 1000, len(data)]))] = chance.randrange(256)
        with suppress(AudioError):
            outcomes.append(np.isfinite(read(bytes(damaged)).samples).all())
    assert outcomes
    assert all(outcomes)


@pytest.mark.parametrize("kind", ["wav PCM_16", "FLAC", "m4a", *STREAMED])
def test_the_limit_on_length_is_named_and_a_file_at_the_limit_passes(kind):
    assert read(FILES[kind], max_seconds=SECONDS).duration == pytest.approx(SECONDS, abs=0.2)
    error = fault(FILES[kind], max_seconds=1)
    assert error.code == "too_long"
    assert "1 s" in error.reason


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_a_long_file_is_refused_without_being_read_to_its_end(container):
    file = io.BytesIO(wav_bytes(np.tile(VOICE, 100), container=container))
    with pytest.raises(AudioError, match="longer than"):
        decode(file, max_seconds=5)
    assert file.tell() < len(file.getvalue()) / 5


def test_channels_that_exceed_the_memory_limit_are_averaged_on_the_way_in(monkeypatch):
    data = wav_bytes(np.outer(np.linspace(0.2, 1, 6), np.tile(VOICE, 30)))
    whole = read(data)
    monkeypatch.setattr("intona.audio.samples.MAX_UNMIXED_SAMPLES", 300_000)
    tracemalloc.start()
    mixed = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < whole.samples.nbytes / 2
    assert np.array_equal(classic_signal(mixed), classic_signal(whole))


def test_one_channel_that_exceeds_the_memory_limit_is_too_long(monkeypatch):
    monkeypatch.setattr("intona.audio.samples.MAX_SAMPLES", len(VOICE) - 1)
    assert fault(WAV).code == "too_long"


def playlists(target):
    return [
        f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n".encode(),
        f"ffconcat version 1.0\nfile '{target}'\n".encode(),
    ]


def test_a_playlist_cannot_read_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(FILES["mp3"])
    with av.open(io.BytesIO(playlists("other.mp3")[1])) as unguarded:
        assert unguarded.streams.audio, "the playlist should work where nothing stops it"
    for playlist in playlists("other.mp3") + playlists(tmp_path / "other.mp3"):
        assert fault(playlist).code == "unreadable_audio"


def test_a_playlist_cannot_reach_a_server(tmp_path):
    path = tmp_path / "attempt.m3u8"
    with socket.create_server(("127.0.0.1", 0)) as server:
        for playlist in playlists(f"http://127.0.0.1:{server.getsockname()[1]}/other.mp3"):
            path.write_bytes(playlist)
            with path.open("rb") as file, pytest.raises(AudioError, match="not an audio"):
                decode(file, max_seconds=300)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
