"""The largest sizes that options and model files may ask for. docs/limits.md lists the main limits."""

SAMPLE_RATES = NARROW_BAND, WIDE_BAND = 8000, 16000  # A model works at one of these; any audio is resampled to it.
FRAME_LENGTHS = 10, 100  # The shortest and the longest frame, in milliseconds.
MAX_MEL_BINS = 256
MAX_NUMBER = 1 << 32  # Bounds every whole-number option, so that the product of two fits in 64 bits.
MAX_GAUSSIANS = 16384
MAX_RANK = 2000  # The dimension of i-vectors, and the rank of V or U.
MAX_GRAM_VALUES = 1 << 31  # Entries in a subspace's Gram matrices: 8 GiB. Training holds two such arrays.
MAX_EXAMPLES = 300_000  # The default system's training examples.
MAX_COMPARED = 20_000  # SVM negatives and each side of a cohort, which are scored all against all.
MAX_SPEAKERS = 100  # The number that a recording may be said to hold, in diarization.
MAX_MARGIN = 6000  # The VAD's margin, in steps of 10 ms.
MAX_LINE_BYTES = 1 << 26  # One line of a list or a text archive: 64 MiB.
