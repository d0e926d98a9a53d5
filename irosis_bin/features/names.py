"""Parsing feature names such as PRE_PEAK8_MFCC40_GAUSS400+SCF20_PCA into streams, and spelling them canonically."""

import math
import re
from dataclasses import asdict, dataclass
from typing import Any

from irosis_bin.errors import InputError
from irosis_bin.features.framing import Framing
from irosis_bin.features.kinds import KINDS, Defaults, spectral_defaults
from irosis_bin.features.options import Options, Settings
from irosis_bin.features.postprocess import Step
from irosis_bin.features.tapers import TAPERS
from irosis_bin.features.waveform import PRE_EMPHASIS

MAX_CHARACTERS, MAX_STREAMS, MAX_STEPS, MAX_DIM = 1000, 8, 8, 1000  # Limits on one name.
# CUMANI60 is the front end of Cumani et al. (2012). The other names are those of Jin and Wang (2012).
ALIASES = {
    "PPMD": "PRE_PEAK8_MFCC20_GAUSS300+PRE_PEAK8_DSCC20_GAUSS300_CMN",
    "CUMANI60": "MFCCE20_CMN300_DD",
    "MFCC42": "MFCC21_D",
    "MFCC40": "MFCC20_D",
}
KALDI_DIMS = {"KALDI": 13, "KALDIFBANK": 23}  # Kaldi's default --num-ceps and --num-mel-bins.
PREFIX_ORDER = (("PRE",), ("LP", "LMS"), ("SUB",), tuple(TAPERS))
STEPS = ("CMN", "CMS", "GAUSS", "RASTA", "PCA", "D", "DD")
FILTER_REACH = {"D": 2, "DD": 4, "RASTA": math.inf}  # Frames on either side that a time filter looks at.
WINDOWS = range(2, 6001)  # The lengths, in frames, that a normaliser's sliding window may have.
# For each prefix or step that takes a number: the allowed numbers, and the default.
NUMBERS = {
    "LP": (range(1, 51), 2),
    "LMS": (range(1, 1025), 128),
    "PEAK": (range(1, 17), 8),
    "THOMSON": (range(1, 17), 4),
    "SWCE": (range(1, 17), 8),
    "CMN": (WINDOWS, 0),
    "CMS": (WINDOWS, 0),
    "GAUSS": (WINDOWS, 300),
}
RM40 = (
    "Jin and Wang never define RM40, so it cannot be reproduced; use the stand-in PRE_MFCC40_GAUSS300 "
    "(20 cepstra and their deltas) and call it a substitute"
)
Word = tuple[str, int]  # A part of a name and its number, such as ("PEAK", 8). The number is 0 if it takes none.


@dataclass(frozen=True)
class Stream:
    """One part of a feature name between + signs: its prefixes, its type with the number after it, and its steps."""

    prefixes: tuple[Word, ...]
    kind: str
    size: int
    steps: tuple[Step, ...]

    @property
    def dim(self) -> int:
        return self.dim_after(len(self.steps))

    @property
    def reach(self) -> float:
        """The frames of context needed on either side of speech: all, if SUB estimates noise from the pauses."""
        if "SUB" in dict(self.prefixes):
            return math.inf
        return KINDS[self.kind].reach + sum(FILTER_REACH.get(step.name, 0) for step in self.steps)

    def defaults(self, rate: int) -> Defaults:
        """Return the fields of `Options` that this stream reads, with the values that they have unless set."""
        kind, prefixes = KINDS[self.kind], dict(self.prefixes)
        values = asdict(Framing(rate)) | (spectral_defaults(rate) if kind.spectral else {})
        values |= kind.defaults(rate, self.size)
        if "PRE" in prefixes:
            values["preemphasis_coefficient"] = PRE_EMPHASIS
        if prefixes.keys() & TAPERS:  # The tapers take the window's place.
            del values["window_type"]
        return values

    def options(self, rate: int, settings: Settings = ()) -> Options:
        """Return this stream's defaults, overridden by those of the settings that it reads."""
        chosen: dict[str, Any] = dict(settings)
        return Options(**{name: chosen.get(name, default) for name, default in self.defaults(rate).items()})

    def dim_after(self, count: int) -> int:
        """Return the dimension after the first `count` steps."""
        return self.size * math.prod({"D": 2, "DD": 3}.get(step.name, 1) for step in self.steps[:count])

    def __str__(self) -> str:
        steps = [(step.name, step.size * (step.name in NUMBERS)) for step in self.steps if step.name != "DCT"]
        return "_".join(f"{word}{number or ''}" for word, number in [*self.prefixes, (self.kind, self.size), *steps])


def parse_name(name: str) -> tuple[Stream, ...]:
    """Return the streams of a feature name, in which case does not matter. A bad name raises InputError."""
    try:
        if len(name) > MAX_CHARACTERS:
            raise InputError(f"it is over {MAX_CHARACTERS} characters long")
        text = "+".join(part.strip() for part in name.upper().split("+"))
        text = re.sub(r"(DSCC[0-9]+)\((GAUSS[0-9]*)\)", r"\1_\2", text)
        if re.search(r"(?<![^+])PPMD_|_PPMD", text):
            raise InputError(f"PPMD takes no prefix or step; change its parts, {ALIASES['PPMD']}")
        streams = tuple(map(_parse_stream, re.sub("[A-Z0-9]+", lambda m: ALIASES.get(m[0], m[0]), text).split("+")))
        if len(streams) > MAX_STREAMS or sum(stream.dim for stream in streams) > MAX_DIM:
            raise InputError(f"use at most {MAX_STREAMS} streams and {MAX_DIM} dimensions")
    except InputError as error:
        raise InputError(f"feature name {name[:80]!r}: {error}") from None
    return streams


def with_dimensions(name: str, settings: Settings) -> str:
    """Return the name with a number after each type that lacks one, from the setting num_ceps or num_mel_bins.

    Kaldi's two types fall back on Kaldi's defaults, so that a configuration file means what it means there.
    """

    def numbered(word: re.Match[str]) -> str:
        kind = word[0].upper()
        number = dict(settings).get(KINDS[kind].counts, KALDI_DIMS.get(kind, "")) if kind in KINDS else ""
        return f"{word[0]}{number}"

    return re.sub("[A-Za-z0-9]+", numbered, name)


def canonical_name(streams: tuple[Stream, ...]) -> str:
    """Return the one spelling that all names of these streams share, using ALIASES where they fit."""
    text = "+".join(map(str, streams))
    for alias, meaning in ALIASES.items():
        neighbours = "+" if "+" in meaning else "+_"
        text = re.sub(f"(?<![^{neighbours}]){re.escape(meaning)}(?![^{neighbours}])", alias, text)
    return text


def _parse_stream(text: str) -> Stream:
    words = [_parse_word(word) for word in text.split("_")]
    prefixes = tuple(words.pop(0) for choices in PREFIX_ORDER if words and words[0][0] in choices)
    if not words or words[0][0] not in KINDS:
        raise InputError(
            f"write [PRE_][LP_|LMS_][SUB_][PEAK_|THOMSON_|SWCE_] in this order, then one of {', '.join(KINDS)} "
            "with its dimension, then the steps"
        )
    (kind, size), steps = words[0], [Step(*word) for word in words[1:]]
    for word, _ in prefixes:
        if word in ("SUB", *TAPERS) and not KINDS[kind].spectral:
            spectral_types = ", ".join(name for name in KINDS if KINDS[name].spectral)
            raise InputError(f"{word} does not apply to {kind}, only to {spectral_types}")
    for step in steps:
        if step.name not in STEPS:
            raise InputError(f"{step.name} cannot follow {kind}; join streams with +, or use {', '.join(STEPS)}")
    if arrange := KINDS[kind].arrange:
        steps = arrange(size, steps)
    written = [step.name for step in steps if step.name != "DCT"]
    if len(written) > MAX_STEPS or written.count("PCA") > 1:
        raise InputError(f"give a stream at most {MAX_STEPS} steps, and PCA once")
    return Stream(prefixes, kind, size, tuple(steps))


def _parse_word(text: str) -> Word:
    if text == "RM40":
        raise InputError(RM40)
    word = text.rstrip("0123456789")
    digits = text[len(word) :]
    if word not in {*KINDS, *STEPS, *NUMBERS, "PRE", "SUB"}:
        raise InputError(
            f"unknown part {text[:20]!r}; use PPMD, CUMANI60, or a name like PRE_MFCC42_CMN "
            f"with a type among {', '.join(KINDS)} and steps among {', '.join(STEPS)}"
        )
    allowed, default = (KINDS[word].dims, None) if word in KINDS else NUMBERS.get(word, (range(0), 0))
    if not digits and default is not None:
        return word, default
    if digits.startswith("0") or int(digits or 0) not in allowed:
        span = f"a number from {allowed[0]} to {allowed[-1]}" if len(allowed) > 1 else "".join(map(str, allowed))
        raise InputError(f"{word} takes {span or 'no number'} after it")
    return word, int(digits)
