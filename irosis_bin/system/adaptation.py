"""Adapting a default-system model to a user's labelled recordings, without its background."""

import logging
import tempfile
from functools import partial
from pathlib import Path

from irosis_bin.ensemble import calibration
from irosis_bin.ensemble.listener import Listener
from irosis_bin.ensemble.scorer import EnsembleScorer
from irosis_bin.errors import InputError
from irosis_bin.io.destinations import refuse_inside, refuse_occupied
from irosis_bin.io.folders import read_speech_dir
from irosis_bin.io.modelfile import save_model
from irosis_bin.io.recordings import Recordings, map_usable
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

    utterances = Recordings.of(data, speech).only(protocol.sessions).read(model.sample_rate, channel)
    heard = [each for _, each in map_usable(partial(protocol.hear, listener, None), utterances, {})]
    adapted = calibration.adapt(scorer, calibration.Trials(heard))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{target.name}.", target.parent) as scratch:
        folder = Path(scratch, "model")
        copy_model(model.folder, folder)
        save_model(folder / BACKEND, adapted, model.origin)
        folder.replace(target)
    log.info("adapted on %d of the %d recordings", len(heard), len(data.speakers))
    return Model(target)
