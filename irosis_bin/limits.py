"""The largest sizes that options and model files may ask for. docs/limits.md lists every limit."""

SAMPLE_RATES = NARROW_BAND, WIDE_BAND = 8000, 16000  # Of a model; audio of any rate is resampled.
MAX_NUMBER = 1 << 32  # Of any whole-number option, so that products of two stay within 64 bits.
MAX_GAUSSIANS = 16384
MAX_RANK = 2000
MAX_GRAM_VALUES = 1 << 31  # 8 GiB, and training holds two such arrays.
MAX_EXAMPLES = 300_000
MAX_COMPARED = 20_000  # SVM negatives and each side of a cohort, which are scored all against all.
MAX_MARGIN = 6000  # Frames.
MAX_LINE_BYTES = 1 << 26
