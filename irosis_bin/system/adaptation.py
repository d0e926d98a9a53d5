"""Adapting a default-system model to a user's labelled recordings, without its background."""

import logging
import tempfile
from pathlib import Path

from irosis_bin.ensemble import calibration
from irosis_bin.ensemble.listener import Listener
from irosis_bin.ensemble.scorer import EnsembleScorer
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.destinations import refuse_inside, refuse_occupied
from irosis_bin.io.folders import read_speech_dir
from irosis_bin.io.lists import display_name
from irosis_bin.io.modelfile import save_model
from irosis_bin.parallel import ordered_map
from irosis_bin.system.hearing import Samples, utterances_of
from irosis_bin.system.manifest import BACKEND
from irosis_bin.system.model import Model
from irosis_bin.system.packing import copy_model

log = logging.getLogger(__name__)


def adapt(model: Model, speech: str | Path, out: str | Path, channel: str | None = None) -> Model:
    """Write the adapted model to the new or empty folder `out`, where it appears whole or not at all."""
    listener, scorer, target = model.front, model.backend, Path(out).resolve()
    if not isinstance(listener, Listener) or not isinstance(scorer, EnsembleScorer):
        raise InputError(
            f"only the default system can be adapted, and {model.folder} is {model.manifest.system}; "
            "train that again with these recordings in --train or --cohort"
        )
    refuse_occupied(out)
    refuse_inside(out, speech)
    data = read_speech_dir(speech, labelled=True)
    protocol = calibration.Protocol.of(data.speakers, data.sessions())

    def hear(item: tuple[str, Samples]) -> calibration.Heard | None:
        key, samples = item
        try:
            if isinstance(samples, UnusableAudio):
                raise samples
            return protocol.hear(listener, None, key, samples)
        except UnusableAudio as error:
            log.warning("skipping %r: %s", display_name(key), error)
            return None

    utterances = utterances_of(data.restricted_to(protocol.sessions), model.sample_rate, channel)
    heard = list(filter(None, ordered_map(hear, utterances)))
    adapted = calibration.adapt(scorer, calibration.Trials(heard))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{target.name}.", target.parent) as scratch:
        folder = Path(scratch, "model")
        copy_model(model.folder, folder)
        save_model(folder / BACKEND, adapted, model.origin)
        folder.replace(target)
    log.info("adapted on %d of the %d recordings", len(heard), len(data.speakers))
    return Model(target)
