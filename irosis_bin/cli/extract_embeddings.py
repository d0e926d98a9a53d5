"""Turn each recording into the default system's embedding, straight from the audio.

Example:
  irosis-extract-embeddings frontend.npz embedder.npz scp:wav.scp ark,scp:embeddings.ark,embeddings.scp
"""

from collections.abc import Iterator
from itertools import islice

from irosis_bin.cli._audio import audio_arguments, map_utterances, recordings
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.option(
    "--enrolment", "these recordings will be enrolled, so add what degraded copies of them sound like", False
)
program.argument("frontend", "from irosis-train-frontend")
program.argument("embedder", "from irosis-train-embedder")
audio_arguments(program, with_rate=False)
program.argument("embeddings", "table to write")


@program.main
def main(args: Arguments) -> None:
    import numpy as np

    from irosis_bin.io.tables import TableWriter
    from irosis_bin.system.pipeline import load_listener

    listener, label = load_listener(args.frontend, args.embedder)
    audio, rate = recordings(args), listener.frontend.sample_rate

    def tests() -> Iterator[tuple[str, np.ndarray]]:
        pooled = map_utterances(lambda _, samples: listener.pooled(samples), args, audio, rate)
        while batch := dict(islice(pooled, 128)):
            yield from zip(batch, listener.embedder.finish([*batch.values()])[:, None], strict=True)

    enrolments = map_utterances(lambda _, samples: listener.enrolment(samples), args, audio, rate)
    with TableWriter(args.embeddings, label) as writer:
        for key, embedding in enrolments if args.enrolment else tests():
            writer.write(key, embedding)
