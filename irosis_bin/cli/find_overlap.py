"""Report the speakers and recordings that background data shares with other data.

Writes "<background speaker> <speaker of OTHER>" for each pair who are one person: they have the same name, or the
same audio (one file, equal files or one command). Without labels in OTHER, only shared audio is reported.
In folders that have a vectors.scp in place of audio, equal vectors count.

Example:
  irosis-find-overlap data/train data/enroll exp/same_speakers
"""

import logging

from irosis_bin.cli._program import Arguments, Program

EXAMPLES_SHOWN = 5

program = Program(__doc__)
program.argument("background", "data directory of the training speech")
program.argument("other", "data directory of enrolment or test speech")
program.argument("out", "list of speaker pairs to write; empty if there are none")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.overlap import compare_sets

    log = logging.getLogger(__name__)
    background, other, shared = compare_sets(args.background, args.other)
    people = {(name, name) for name in set(background.values()) & set(other.values())}
    if background and other:
        people |= {(background[ours], other[theirs]) for ours, theirs in shared}
    write_text(args.out, "".join(f"{ours} {theirs}\n" for ours, theirs in sorted(people)))
    for kind, pairs in ("utterance", shared), ("speaker", sorted(people)):
        for ours, theirs in pairs[:EXAMPLES_SHOWN]:
            log.warning("background %s %s is also %s of %s", kind, ours, theirs, args.other)
    counts = len({theirs for _, theirs in people}), len({theirs for _, theirs in shared})
    log.info("%s shares %d speakers and %d utterances with %s", args.other, *counts, args.background)
