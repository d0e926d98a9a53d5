import numpy as np
import pytest


@pytest.fixture(scope="session")
def talk():
    """Makes speech-like samples: vowels of changing pitch and formants, between pauses, over faint noise."""

    def make(rate=8000, syllables=14, seed=0):
        rng = np.random.default_rng(seed)
        time, parts = np.arange(rate // 5) / rate, [np.zeros(rate // 10)]
        for _ in range(syllables):
            pitch, formants = rng.uniform(100, 180), rng.uniform([300, 900, 2200], [800, 2000, 3200])
            harmonics = np.arange(pitch, rate / 2.2, pitch)
            gains = (1 / (1 + ((harmonics[:, None] - formants) / 90) ** 2)) @ rng.uniform(0.1, 1, 3)
            vowel = np.sin(2 * np.pi * np.outer(time + 0.1 * time**2, harmonics)) @ gains
            parts += [2000 * vowel * np.hanning(len(time)) ** 0.5, np.zeros(rate // 10)]
        samples = np.concatenate(parts)
        return (samples + rng.normal(0, 40, len(samples))).astype(np.float32)

    return make
