import numpy as np
import pytest
from tiny_network import METADATA

from irosis_bin.models.projection import unit_length
from irosis_bin.pretrained.features import MakersFeatures
from irosis_bin.pretrained.probes import stranger_cosines


@pytest.mark.parametrize(("dim", "offset", "band_shift"), [(64, 0, 0.6), (256, 3, 0)])
def test_the_estimates_follow_a_networks_width_offset_and_response_to_the_band(rng, dim, offset, band_shift):
    def network(log_mel):
        """Gives a random unit vector, with an offset on one more axis and a shift on another if the band is narrow."""
        upper = log_mel[:, :, 70:].mean(axis=(1, 2))
        narrow = upper == upper.min()  # A batch has one voice in both bands, and a noise.
        own = unit_length(rng.normal(size=(len(log_mel), dim)))
        return unit_length(np.column_stack([own, np.full(len(own), offset), band_shift * narrow]))

    network.features = MakersFeatures.of(METADATA, 80)
    for moments, shared in zip(stranger_cosines(network), (offset**2, offset**2 + band_shift**2), strict=True):
        deviation = dim**-0.5 / (1 + shared)
        assert moments.deviation == pytest.approx(deviation, rel=0.1)
        assert moments.mean == pytest.approx(shared / (1 + shared), abs=deviation / 2)
