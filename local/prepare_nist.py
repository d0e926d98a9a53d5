"""Turn NIST's model, trial and key files of SRE 2008 or 2010 into OUT/enroll, OUT/test and OUT/trials.

Without --index and --key, every model goes to OUT/enroll, which can then serve as background speech.

Example:
  irosis-run-script -- local/prepare_nist.py --year=2008 --index=short2-short3.ndx --key=trial.key sre08 short2.trn out
"""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from common import files_below, log, write_sets

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError, NothingProcessed
from irosis_bin.io.atomic import write_text
from irosis_bin.io.converters import source_for
from irosis_bin.io.datadir import DataDir
from irosis_bin.io.lists import read_lines

program = Program(__doc__)
program.option("--year", "of the key's format", 2008, choices=[2008, 2010])
program.option("--index", "the trial file: 'model gender segment:side'", metavar="NDX")
program.option("--key", "the key: 'model,segment,side,target|nontarget', then columns of Y or N", metavar="FILE")
program.option("--condition", "keep the trials of this common condition; 0 for all", 0)
program.option("--gender", "keep this gender's trials", "both", choices=["m", "f", "both"])
program.argument("corpus", "folder with the .sph files, at any depth")
program.argument("models", "the model file: 'model [gender] segment:side[,segment:side]...'")
program.argument("out", "folder to write")

GENDERS = ("m", "f")
CONDITIONS = {2008: 8, 2010: 9}


class Side(NamedTuple):
    segment: str
    letter: str

    def __str__(self) -> str:
        return f"{self.segment}_{self.letter}"


def parse_side(text: str, place: str) -> Side:
    if not (found := re.fullmatch(r"(?:\S*/)?([\w-]+)(?:\.sph)?:([ab])", text, re.IGNORECASE)):
        raise InputError(f"{place}: found {text[:100]!r}; write a segment and its side, like tabcd.sph:A")
    return Side(found[1].lower(), found[2].upper())


def read_records(path: str) -> Iterator[tuple[str, str, str | None, list[Side]]]:
    """Place, model, gender and sides of each line of a model or trial file."""
    for number, line in read_lines(path):
        place = f"{path}:{number}"
        model, *words = re.split(r"[\s,]+", line)
        gender = words.pop(0).lower() if words and words[0].lower() in GENDERS else None
        if not words:
            raise InputError(f"{place}: model {model} has no segment; write one like tabcd.sph:A")
        yield place, model, gender, [parse_side(word, place) for word in words]


def read_key(path: str, year: int, condition: int) -> Iterator[tuple[str, str, Side, str]]:
    """Place, model, side and label of each scored trial of the condition."""
    scored = int(year == 2010)  # Its key first says whether a trial is scored at all.
    flag_count = scored + CONDITIONS[year]
    if condition > CONDITIONS[year]:
        raise InputError(f"SRE {year} has no condition {condition}; choose one up to {CONDITIONS[year]}")
    for position, (number, line) in enumerate(read_lines(path)):
        place, cells = f"{path}:{number}", [cell.strip() for cell in next(csv.reader([line[:10_000]]))]
        label, flags = "".join(cells[3:4]).lower(), [cell.upper() for cell in cells[4 : 4 + flag_count]]
        if not any(cells) or (position == 0 and not {"Y", "N"} & set(flags) and label not in ("target", "nontarget")):
            continue  # An empty row, or the header.
        if label not in ("target", "nontarget") or len(flags) < flag_count or set(flags) - {"Y", "N"}:
            raise InputError(f"{place}: write model,segment,side,target|nontarget and {flag_count} columns of Y or N")
        if "N" not in flags[:scored] and (not condition or flags[scored + condition - 1] == "Y"):
            yield place, cells[0], parse_side(f"{cells[1]}:{cells[2]}", place), label


def choose_trials(
    args: Arguments, genders: dict[str, str], models: Mapping[str, object]
) -> dict[tuple[str, Side], str]:
    """Also adds the trial file's genders to `genders`."""
    indexed = set()
    for place, model, gender, sides in read_records(args.index):
        if gender is None or len(sides) > 1 or genders.setdefault(model, gender) != gender:
            raise InputError(f"{place}: write the model, the gender that it has everywhere, and one segment:side")
        indexed.add((model, sides[0]))
    trials: dict[tuple[str, Side], str] = {}
    for place, model, side, label in read_key(args.key, args.year, args.condition):
        if (model, side) not in indexed:
            raise InputError(f"{place}: trial {model} {side} is not in {args.index}; give the key's own trial file")
        if args.gender in ("both", genders[model]):
            if model not in models:
                raise InputError(f"{place}: model {model} is not in {args.models}; add it, or choose another --gender")
            if (model, side) in trials:
                raise InputError(f"{place}: trial {model} {side} is listed twice; keep one line")
            trials[model, side] = label
    if not trials:
        raise NothingProcessed(f"{args.key} has no trial of this condition and gender; choose others")
    log.info("kept %d of the %d trials of %s", len(trials), len(indexed), args.index)
    return trials


def audio_lists(sides: Mapping[str, Side], files: Mapping[str, Path], corpus: str) -> dict[str, dict[str, str]]:
    """A side is a segment of one channel, so that a call is decoded in the same way whatever its compression."""
    segments = {side.segment for side in sides.values()}
    if missing := sorted(segments - files.keys()):
        raise InputError(f"{corpus} lacks {len(missing)} of {len(segments)} files, such as {missing[0]}.sph; add them")
    return {
        "wav.scp": {segment: source_for(str(files[segment])) for segment in segments},
        "segments": {key: f"{side.segment} 0 -1 {'AB'.index(side.letter)}" for key, side in sides.items()},
    }


@program.main
def main(args: Arguments) -> None:
    if bool(args.index) != bool(args.key):
        program.error("--index and --key go together")
    models: dict[str, list[Side]] = {}
    genders: dict[str, str] = {}
    for place, model, gender, sides in read_records(args.models):
        if models.setdefault(model, sides) is not sides:
            raise InputError(f"{place}: model {model} is listed twice; put its segments on one line")
        genders |= {model: gender} if gender else {}
    trials = choose_trials(args, genders, models) if args.key else {}
    used = {model for model, _ in trials} or models.keys()
    files = {path.stem.lower(): path for path in files_below(args.corpus, (".sph",))}

    enrolments = {f"{model}-{side}": (model, side) for model in used for side in models[model]}
    lists = audio_lists({key: side for key, (_, side) in enrolments.items()}, files, args.corpus)
    lists["utt2spk"] = {key: model for key, (model, _) in enrolments.items()}
    if used <= genders.keys():
        lists["spk2gender"] = {model: genders[model] for model in used}
    sets = {"enroll": DataDir(lists)}
    if trials:
        sets["test"] = DataDir(audio_lists({str(side): side for _, side in trials}, files, args.corpus))
        lines = sorted(f"{model} {side} {label}\n" for (model, side), label in trials.items())
        write_text(Path(args.out, "trials"), "".join(lines))
    write_sets(args.out, **sets)


if __name__ == "__main__":
    raise SystemExit(main())
