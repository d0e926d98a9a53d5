"""Make a model of each speaker as the back end says: by MAP or JFA adaptation, by training an SVM, or from vectors.

Example:
  irosis-enroll-speakers backend.npz scp:stats.scp utt2spk ark:speakers.ark
"""

import logging

from irosis_bin.cli._labels import overlap_option
from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError

program = Program(__doc__)
overlap_option(program)
program.argument("backend", "any back end")
program.argument("recordings", "table of what the back end works on: features, statistics or vectors")
program.argument("utt2spk", "the enrolment utterances, with their speakers")
program.argument("output", "table of speaker models to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.ids import display_name
    from irosis_bin.io.lists import read_labels
    from irosis_bin.io.tables import TableWriter
    from irosis_bin.system.backends import enroll, load_backend, open_recordings
    from irosis_bin.system.cohort import background_names

    backend, utt2spk = load_backend(args.backend), read_labels(args.utt2spk)
    recordings = open_recordings(args.recordings, backend)
    if lost := sorted(set(utt2spk.values()) - {speaker for key, speaker in utt2spk.items() if key in recordings}):
        names = ", ".join(map(display_name, lost[:10]))
        raise InputError(f"no usable enrolment audio for {len(lost)} speaker(s): {names}; give them other recordings")
    speakers = recordings.by_speaker(utt2spk)
    names_and_recordings = zip(background_names(list(speakers), args.overlap), speakers.values(), strict=True)
    with TableWriter(args.output, backend.label) as writer:
        for speaker, model in zip(speakers, enroll(backend.model, list(names_and_recordings)), strict=True):
            writer.write(speaker, model)
    logging.getLogger(__name__).info("enrolled %d speakers", len(speakers))
