import io
import struct
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from recordings import encode
from scipy.io import wavfile

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io import decoders, mono
from irosis_bin.io.audio import load_audio
from irosis_bin.io.recordings import LONG_SAMPLES, Recordings, map_usable

FIXTURES = Path(__file__).parents[1] / "fixtures/version1/audio"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def voice(rate=8000, seconds=2, phase=0.0):
    """Tones in bursts; a phase of pi puts the bursts in the gaps."""
    time = np.arange(rate * seconds) / rate
    bursts = np.maximum(0, np.sin(2 * np.pi * time + phase)) ** 2
    return bursts * (0.4 * np.sin(2 * np.pi * 310 * time) + 0.2 * np.sin(2 * np.pi * 1270 * time))


def talkers():
    """Two people who take turns, as (samples, 2)."""
    ada, bo = (load_audio(FIXTURES / f"{name}.flac", 8000)[:16000] / 32768 for name in ("Ada", "Bo"))
    return np.stack([np.append(ada, 0 * bo), np.append(0 * ada, bo)], axis=1)


def assert_holds(samples, expected):
    """A lossy codec delays the sound, pads it, and keeps only its spectrum and its loudness."""
    assert -400 <= len(samples) - len(expected) < 2500
    wanted, found = (np.pad(x, (0, 100000 - len(x))).reshape(-1, 100).std(axis=1) for x in (expected, samples / 32768))
    assert min(np.linalg.norm(np.roll(found, -lag) - wanted) for lag in range(-4, 20)) < 0.25 * np.linalg.norm(wanted)


def patch(path, offset, data):
    old = Path(path).read_bytes()
    Path(path).write_bytes(old[:offset] + data + old[offset + len(data) :])


def assert_close(samples, expected, error=1e-3):
    assert samples.dtype == np.float32 and samples.shape == expected.shape
    assert np.linalg.norm(samples / 32768 - expected) < error * np.linalg.norm(expected)


def utterances(script, segments=None, options="", **settings):
    Path("wav.scp").write_text(script)
    Path("segments").write_text(segments or "")
    return dict(Recordings.listed(f"scp{options}:wav.scp", segments and "segments").read(8000, **settings))


@pytest.mark.parametrize(
    ("container", "subtype", "error"),
    [
        *[("WAV", subtype, 1e-3) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT")],
        *[("WAV", subtype, 0.04) for subtype in ("PCM_U8", "ULAW", "ALAW")],
        *[(container, "PCM_16", 1e-3) for container in ("WAVEX", "FLAC", "NIST", "AIFF")],
        *[("NIST", "ULAW", 0.04), ("MP3", None, 0.1), ("OGG", "VORBIS", 0.1)],
    ],
)
def test_formats_give_the_same_samples(container, subtype, error, monkeypatch):
    soundfile.write("x", voice(seconds=8), 8000, subtype, format=container)
    whole = load_audio("x", 8000)
    assert_close(whole, voice(seconds=8), error)
    monkeypatch.setattr(decoders, "_BLOCK_VALUES", 1000)
    assert_allclose(utterances("k cat x |")["k"], whole, atol=0.01)


@pytest.mark.parametrize("source_rate", [8000, 11025, 16000, 44100, 48000])
@pytest.mark.parametrize("rate", [8000, 16000])
def test_rates(source_rate, rate, monkeypatch):
    monkeypatch.setattr(decoders, "_BLOCK_VALUES", 5000)
    soundfile.write("x.wav", voice(source_rate), source_rate, "FLOAT")
    assert_close(load_audio("x.wav", rate), voice(rate))
    assert_array_equal(load_audio((voice(source_rate), source_rate), rate), load_audio("x.wav", rate))


def test_stereo_that_carries_one_sound_just_works(rng):
    sound, hiss = voice(), rng.normal(0, 1e-3, 16000)
    spaced = 0.7 * np.roll(sound, 7) + hiss
    for pair in (sound, sound), (sound, -sound), (sound, spaced), (sound, 0 * sound), (hiss, sound):
        soundfile.write("x.wav", np.stack(pair, axis=1), 8000)
        assert_close(load_audio("x.wav", 8000), sound)
    assert_array_equal(load_audio((np.zeros((900, 2)), 8000), 8000), np.zeros(900))
    assert len(load_audio((np.ones((7, 2)), 8000), 8000)) == 7


def test_sides_of_a_call_need_a_choice():
    call = talkers()
    soundfile.write("x.wav", call, 8000, "FLOAT")
    with pytest.raises(InputError, match="--channel=0, 1 or mix"):
        utterances("k x.wav")
    assert_close(utterances("k x.wav", channel="1")["k"], call[:, 1])
    assert_close(load_audio("x.wav", 8000, "mix"), call.mean(axis=1))
    for channel in "2", "left":
        with pytest.raises(InputError, match="no channel"):
            load_audio("x.wav", 8000, channel)


@pytest.mark.parametrize("level", [0.001, 0.02, 0.3])
def test_a_channel_of_steady_noise_is_not_a_second_talker(level, rng):
    speech = talkers().sum(axis=1) / 10
    hiss, hum = rng.normal(0, level, len(speech)), level * np.sin(0.04 * np.arange(len(speech)))
    for channels in (speech, hiss), (hiss, speech), (hum, hiss, speech):
        assert_close(load_audio((np.stack(channels, axis=1), 8000), 8000), speech)
    with pytest.raises(UnusableAudio, match="no speech"):
        load_audio((np.stack([hiss, hiss[::-1]], axis=1), 8000), 8000)


@pytest.mark.parametrize(
    ("container", "codec", "rate", "video"),
    [
        *[("wav", "g722", 16000, False), ("wav", "libmp3lame", 22050, False), ("caf", "alac", 24000, False)],
        *[("ipod", "alac", 8000, False), ("adts", "aac", 16000, False), ("asf", "wmav2", 44100, False)],
        *[("webm", "libopus", 48000, False), ("ogg", "flac", 8000, False), ("wv", "wavpack", 8000, False)],
        *[("3gp", "aac", 16000, True), ("mov", "pcm_s16be", 8000, True), ("mpegts", "mp2", 32000, True)],
        *[("avi", "ac3", 32000, True), ("matroska", "pcm_u8", 8000, True)],
    ],
)
def test_phone_and_video_formats_need_no_other_program(container, codec, rate, video, monkeypatch):
    encode("x", container, codec, rate, voice(rate), video=video)
    monkeypatch.setenv("PATH", "")
    whole = load_audio("x", 8000)
    assert_holds(whole, voice())
    monkeypatch.setattr(decoders, "_BLOCK_VALUES", 1000)
    assert_allclose(utterances("k x")["k"], whole, atol=0.01)


def test_the_pauses_of_amr_keep_their_length():
    speech, no_data = b"\x3c" + bytes(31), b"\x7c"  # Frames of 20 ms, by RFC 4867.
    assert len(load_audio(b"#!AMR\n" + 20 * speech + 60 * no_data + 20 * speech, 8000)) == 16000


def test_mp3_is_read_to_its_end_without_a_length_or_a_proper_start(rng):
    soundfile.write("x.mp3", np.append(rng.uniform(-0.5, 0.5, 4000), np.zeros(160000)), 8000)
    data = Path("x.mp3").read_bytes()
    for damaged in data.replace(b"Xing", bytes(4)), data[401:]:
        assert len(load_audio(damaged, 8000)) == pytest.approx(164000, abs=2000)


@pytest.mark.parametrize(
    "parts",
    [
        [("OGG", "VORBIS", 8000, 1), ("OGG", "VORBIS", 44100, 2), ("OGG", "OPUS", 16000, 1)],
        [("OGG", "OPUS", 16000, 1)] * 2,
        [("MP3", None, 16000, 1), ("MP3", None, 44100, 2)],
        [("WAV", "PCM_16", 8000, 1), ("WAV", "FLOAT", 16000, 2)],
    ],
)
def test_joined_files_are_read_whole(parts):
    joined = b""
    for container, subtype, rate, channels in parts:
        soundfile.write("x", np.tile(voice(rate)[:, None], channels), rate, subtype, format=container)
        joined += Path("x").read_bytes()
    samples = load_audio(joined, 8000)
    assert_holds(samples[:16000], voice())
    assert_holds(samples[16000 * (len(parts) - 1) :], voice())


def test_a_broken_last_link_does_not_cost_the_rest_of_an_ogg(caplog):
    soundfile.write("x.ogg", voice(), 8000)
    data = Path("x.ogg").read_bytes()
    assert_holds(load_audio(data + data[:100], 8000), voice())
    assert "left out 1" in caplog.text


@pytest.mark.parametrize(("container", "codec"), [("mp4", "aac"), ("matroska", "flac"), ("ogg", "libopus")])
@pytest.mark.parametrize("width", [1, 2])
def test_tracks_are_channels(container, codec, width):
    ada, bo = talkers().T
    encode("x", container, codec, 8000, *(np.tile(side[:, None], width) for side in (ada[:24000], bo)))
    with pytest.raises(InputError, match="--channel=0, 1"):
        load_audio("x", 8000)
    for channel, expected in {"0": ada[:24000], "1": bo, "mix": (ada + bo) / 2}.items():
        assert_holds(load_audio("x", 8000, channel), expected)
    encode("x", container, codec, 8000, 0 * ada, bo)
    assert_holds(load_audio("x", 8000), bo)


def test_a_video_without_sound_says_so():
    encode("x", "mp4", None, 8000, video=True)
    with pytest.raises(UnusableAudio, match="no audio track"):
        load_audio("x", 8000)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile x.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{folder}/x.aac\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("guard", ["protocol_whitelist", "format_whitelist"])
def test_a_playlist_cannot_open_another_file(text, guard, monkeypatch):
    encode("x.aac", "adts", "aac", 8000, voice())
    Path("list.m3u8").write_text(text.format(folder=Path.cwd()))
    with av.open("list.m3u8") as unguarded:
        assert sum(frame.samples for frame in unguarded.decode(audio=0)) >= 16000
    monkeypatch.setattr(decoders, "_FFMPEG_OPTIONS", {guard: decoders._FFMPEG_OPTIONS[guard]})  # Each is enough.
    with pytest.raises(UnusableAudio, match="not audio"):
        load_audio("list.m3u8", 8000)


@pytest.mark.parametrize("name", ["a:b.wav", "file:other", "concat:other|other", "-i", "a:2", "%d"])
def test_a_name_is_never_a_url(name):
    encode("other", "adts", "aac", 8000, voice(seconds=1))
    encode(name, "adts", "aac", 8000, voice())
    assert_holds(load_audio(name, 8000), voice())
    assert_holds(utterances(f"k {name}")["k"], voice())


def shorten_sphere(coding, samples):
    """Shorten version 2, with each block of 256 samples as Rice-coded differences."""

    def rice(value, bits):
        return "0" * (value >> bits) + format(value & (1 << bits) - 1 | 1 << bits, "b")

    stream = "".join(rice(9, 2) + rice(value, 9) for value in (5, 1, 256, 0, 0, 0))
    for block in np.diff(samples, prepend=0).reshape(-1, 256).tolist():
        stream += rice(1, 2) + rice(11, 3) + "".join(rice(2 * x if x >= 0 else -2 * x - 1, 12) for x in block)
    stream += rice(4, 2) + "0" * 64
    fields = f"sample_count -i {len(samples)}\nchannel_count -i 1\nsample_rate -i 8000\nsample_n_bytes -i 2\n"
    head = f"NIST_1A\n   1024\n{fields}sample_coding -s{len(coding) + 23} {coding},embedded-shorten-v2.00\nend_head\n"
    body = bytes(int(stream[start : start + 8], 2) for start in range(0, len(stream) - 8, 8))
    return head.encode().ljust(1024) + b"ajkg\2" + body


def test_shorten_is_decoded_or_asks_for_sph2pipe(monkeypatch):
    samples = (voice()[:15360] * 32767).astype(int)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert_array_equal(load_audio(shorten_sphere("pcm", samples), 8000), samples)
    Path("a b.sph").write_bytes(shorten_sphere("ulaw", samples))
    for read in Recordings.supported_rate, lambda recordings: list(recordings.read(8000)):
        Path("wav.scp").write_text("k a b.sph")
        with pytest.raises(InputError, match="install sph2pipe") as caught:
            read(Recordings.listed("scp:wav.scp"))
        assert not isinstance(caught.value, UnusableAudio)
    soundfile.write("x.wav", voice(), 8000)
    Path("sph2pipe").write_text('#!/bin/sh\n[ -f "$4" ] && command -p cat x.wav\n')
    Path("sph2pipe").chmod(0o755)
    assert_close(load_audio("a b.sph", 8000), voice())


@pytest.mark.parametrize(
    ("container", "name", "skip", "form", "trailer"),
    [
        ("WAV", b"data", 4, "<I", b"LIST\0\4\0\0" + 1024 * b"x"),
        ("WAVEX", b"data", 4, "<I", b"ID3\3\0" + 1024 * b"x"),
        ("RF64", b"ds64", 16, "<Q", b"iXML\0\4\0\0" + 1024 * b"x"),
        ("W64", b"data", 16, "<Q", b""),
        ("AIFF", b"SSND", 4, ">I", b"ANNO\0\0\4\0" + 1024 * b"x"),
        ("CAF", b"data", 4, ">Q", b""),
        ("AU", b".snd", 8, ">I", b"TAG" + 125 * b"x"),
        ("FLAC", b"fLaC", 22, ">I", b"TAG" + 125 * b"x"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("length", [None, 0, 4000, 12000, 31000, 40000, 900000, 0xFFFFFFFF])
def test_a_wrong_length_neither_hides_nor_loses_audio(container, name, skip, form, trailer, length):
    soundfile.write("x", voice(), 8000, "PCM_16", format=container)
    whole = load_audio("x", 8000)
    if length is not None:
        patch("x", Path("x").read_bytes().index(name) + skip, struct.pack(form, length))
    for data in Path("x").read_bytes(), Path("x").read_bytes() + trailer:
        Path("x").write_bytes(data)
        assert_array_equal(load_audio("x", 8000), whole)
        assert Path("x").read_bytes() == data


def test_a_file_that_lost_its_tail_gives_the_rest_with_a_warning(caplog):
    soundfile.write("x.wav", voice(), 8000)
    assert_close(load_audio(Path("x.wav").read_bytes()[:-8000], 8000), voice()[:-4000])
    assert "the 75% that is there" in caplog.text


@pytest.mark.parametrize("claim", [0, 100, 40000, 0x7FFFF000, 0xFFFFFFFF])
def test_pipes_are_read_to_their_end(claim):
    soundfile.write("x.wav", voice(), 8000)
    data = Path("x.wav").read_bytes()
    Path("x.wav").write_bytes(data[:40] + struct.pack("<I", claim) + data[44:])
    assert_close(utterances("k cat x.wav |")["k"], voice())


def test_tags_after_piped_audio_are_not_samples():
    soundfile.write("x.wav", voice(), 8000)
    Path("tags").write_bytes(b"LIST\4\0\0\0INFO")
    assert_close(utterances("k cat x.wav tags |")["k"], voice())


def test_unusable_files_keep_their_place_with_a_reason():
    Path("empty").touch()
    Path("text").write_text("not speech\n" * 50)
    soundfile.write("header", np.zeros(0), 8000, format="WAV")
    soundfile.write("nan", np.append(voice(), np.nan), 8000, "FLOAT", format="WAV")
    soundfile.write("slow", voice(), 1, format="WAV")
    reasons = {"empty": "empty", "text": "not audio", "header": "no samples", "nan": "NaN", "slow": "1 Hz"}
    for container in "WAV", "FLAC", "NIST", "AIFF", "RF64":
        soundfile.write(container, voice(), 8000, format=container)
        Path(container).write_bytes(Path(container).read_bytes()[:2000])
        reasons[container] = "truncated"
    found = utterances("".join(f"{name} {name}\n" for name in reasons))
    for name, reason in reasons.items():
        assert isinstance(found[name], UnusableAudio) and reason in str(found[name]), name


@pytest.mark.parametrize(("source", "message"), [("gone.wav", "gone.wav"), ("cat x.wav; exit 1 |", "status 1")])
def test_missing_files_and_failing_commands_are_fatal_unless_permitted(source, message):
    soundfile.write("x.wav", voice(), 8000)
    with pytest.raises(InputError, match=f"wav.scp: recording bad: .*{message}"):
        utterances(f"bad {source}\ngood x.wav")
    found = utterances(f"bad {source}\ngood x.wav", options=",p")
    assert isinstance(found["bad"], UnusableAudio) and len(found["good"]) == 16000


def test_a_writer_may_fail_only_because_its_reader_has_had_enough():
    soundfile.write("x.wav", voice(), 8000)
    writer = "(trap '' PIPE; cat x.wav /dev/zero || exit 1)"  # Like ffmpeg, which ignores SIGPIPE and then fails.
    for reader in "head -c 32044", "cat|head -c 32044 | cat", "head -c 32044 | tee 'a | b'":
        assert_close(utterances(f"k {writer} | {reader} |")["k"], voice())
    assert Path("a | b").exists()
    for command in "(cat x.wav; exit 3) | cat", f"{writer} | (head -c 32044; exit 3)", "(exit 3) | cat - x.wav":
        with pytest.raises(InputError, match="status 3"):
            utterances(f"k {command} |")


def test_wav_in_an_archive():
    soundfile.write("a.wav", voice(), 8000)
    soundfile.write("b.wav", voice(phase=1), 8000)
    first = b"a " + Path("a.wav").read_bytes()
    Path("w.ark").write_bytes(first + b"b " + Path("b.wav").read_bytes())
    found = utterances(f"a w.ark:2\nb w.ark:{len(first) + 2}")
    assert_close(found["a"], voice())
    assert_close(found["b"], voice(phase=1))
    with pytest.raises(InputError, match="no WAV at byte 3"):
        utterances("a w.ark:3")


def test_bytes_and_open_files():
    soundfile.write("x.flac", voice(), 8000)
    with open("x.flac", "rb") as file:
        for each in file, Path("x.flac").read_bytes(), io.BytesIO(Path("x.flac").read_bytes()):
            assert_close(load_audio(each, 8000), voice())


def test_a_file_too_long_for_the_memory_costs_only_itself(monkeypatch):
    def within_memory(samples, limit):
        if len(samples) >= limit:
            raise MemoryError
        return samples

    soundfile.write("long.wav", voice(seconds=3), 8000)
    soundfile.write("short.wav", voice(), 8000)
    monkeypatch.setattr(mono, "_as_scaled_floats", lambda block: within_memory(block, 24000).astype(np.float32))
    with pytest.raises(InputError, match=r"long\.wav is too long for the memory"):
        load_audio("long.wav", 8000)
    found, skipped = utterances("long long.wav\nshort short.wav") | {"longer": np.zeros(LONG_SAMPLES)}, {}
    assert list(dict(map_usable(lambda _, x: within_memory(x, LONG_SAMPLES), found.items(), skipped))) == ["short"]
    assert skipped == dict.fromkeys(["long", "longer"], "too long for the memory")
    with pytest.raises(MemoryError):  # Not the recording's fault.
        list(map_usable(lambda _, x: within_memory(x, 1), found.items(), skipped))


def test_a_file_name_is_never_run():
    with pytest.raises(InputError, match="cannot read"):
        load_audio("touch ran |", 8000)
    assert not Path("ran").exists()


def test_segments_run_their_command_once():
    call = np.stack([voice(), voice(phase=np.pi)], axis=1)
    soundfile.write("x.wav", call, 8000)
    lines = "a r 0.25 0.5 0\nb r 0.5 -1 1\nc r 1 2.4 0\nfar r 1 2.6 0\nlate r 2 -1 0\n"
    found = utterances("r echo run >> runs; cat x.wav |", lines)
    assert_close(found["a"], call[2000:4000, 0])
    assert_close(found["b"], call[4000:, 1])
    assert_close(found["c"], call[8000:, 0])
    assert isinstance(found["far"], UnusableAudio) and isinstance(found["late"], UnusableAudio)
    assert Path("runs").read_text() == "run\n"


@pytest.mark.parametrize("line", ["other 0 1", "r 1 1", "r -1 2", "r 0", "r 0 1,5", "r nan 1", "r 0 inf", "r 0 1 A"])
def test_bad_segments_name_their_line(line):
    with pytest.raises(InputError, match="segments:2: segment b"):
        utterances("r x.wav", f"a r 0 1\nb {line}\n")


def test_memory_follows_the_result_and_duration_is_limited(monkeypatch):
    soundfile.write("x.wav", np.tile(voice(48000)[:, None], (30, 2)), 48000)
    monkeypatch.setattr(decoders, "_BLOCK_VALUES", 1 << 15)
    tracemalloc.start()
    samples = load_audio("x.wav", 8000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) == 60 * 8000 and peak < 2 * samples.nbytes
    monkeypatch.setattr(mono, "MAX_HOURS", 0.01)
    with pytest.raises(InputError, match="longer than"):
        load_audio("x.wav", 8000)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "DOUBLE"])
@pytest.mark.filterwarnings("ignore:Chunk")
def test_arrays_in_any_order_and_type_equal_the_file(subtype):
    soundfile.write("x.wav", np.stack([voice(), voice(phase=np.pi)], axis=1), 8000, subtype)
    samples, rate = soundfile.read("x.wav")
    for pair in (samples, rate), (samples.T, float(rate)), (samples.tolist(), rate), wavfile.read("x.wav"):
        assert_array_equal(load_audio(pair, 8000, "1"), load_audio("x.wav", 8000, "1"))


@pytest.mark.parametrize(
    "audio",
    [
        *[None, 8000, np.zeros(9), ("a.wav", "b.wav"), (8000, 8000), (np.zeros(9), np.nan), (np.zeros(9),) * 2],
        *[(samples, 8000) for samples in ("a.wav", [1, 2], [[0.1], []], np.zeros((9, 2, 2)), np.zeros(9, complex))],
    ],
)
def test_anything_else_is_refused(audio):
    with pytest.raises(InputError, match="; give"):
        load_audio(audio, 8000)


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["WAV", "FLAC", "NIST", "AIFF", "W64", "RF64", "CAF", "AU", "MP3"]),
    st.integers(0, 170),
    st.binary(min_size=1, max_size=4),
)
def test_damaged_headers_give_finite_samples_or_a_message(container, start, patch):
    soundfile.write("x", voice()[:2000], 8000, format=container)
    data = Path("x").read_bytes()
    Path("x").write_bytes(data[:start] + patch + data[start + len(patch) :])
    try:
        assert np.isfinite(load_audio("x", 8000)).all()
    except InputError as error:
        assert "\n" not in str(error)
