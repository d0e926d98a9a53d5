"""Turn each recording into the array that a back end works on, with any extractor, straight from the audio.

EXTRACTOR is a model folder, or an extractor's files in their order. A pretrained network's .onnx file or name gives
that network's own embeddings, as unit vectors.

Example:
  irosis-extract-embeddings exp/model scp:wav.scp ark,scp:embeddings.ark,embeddings.scp
  irosis-extract-embeddings campplus scp:wav.scp ark,scp:embeddings.ark,embeddings.scp
  irosis-extract-embeddings frontend.npz embedder.npz scp:wav.scp ark,scp:embeddings.ark,embeddings.scp
"""

from pathlib import Path

from irosis_bin.cli._audio import audio_arguments, finish_in_batches, map_utterances, recordings
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.option("--enrolment", "these recordings will be enrolled; some extractors then add augmented copies", False)
program.option("--speech-detector", "first remove what is not speech, as the irosis command does", True)
program.argument("extractor", "a model folder, a network, or an extractor's files", nargs="+", type=Path)
audio_arguments(program, with_rate=False)
program.argument("embeddings", "table to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.published_networks import download
    from irosis_bin.io.speech_detector import speech_detector
    from irosis_bin.io.tables import TableWriter
    from irosis_bin.system.extractors import load_extractor, model_extractor
    from irosis_bin.system.networks import is_published
    from irosis_bin.system.speech import SpeechOnly, WholeRecording

    files = [download(str(each)) if is_published(each) else each for each in args.extractor]
    extractor = model_extractor(files[0]) if files[0].is_dir() else load_extractor(files)
    extractor = SpeechOnly(extractor, speech_detector() if args.speech_detector else WholeRecording())
    audio, rate = recordings(args), extractor.sample_rate

    if args.enrolment:
        embeddings = map_utterances(lambda _, samples: extractor.embed_enrolment(samples), args, audio, rate)
    else:
        extracted = map_utterances(lambda _, samples: extractor.extract(samples), args, audio, rate)
        embeddings = finish_in_batches(extractor, extracted)
    with TableWriter(args.embeddings, extractor.label) as writer:
        for key, embedding in embeddings:
            writer.write(key, embedding)
