"""The default system's speaker network in PyTorch, which only its training needs: a ResNet with attentive pooling."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from irosis_bin.ensemble.bands import BANDS, LOW_BANDS

# Each residual block's channels, and its stride over time and frequency. The first layer has halved both already.
BLOCKS = ((32, (1, 1)), (64, (2, 2)), (64, (1, 1)), (96, (1, 2)), (96, (1, 1)), (96, (1, 1)))
FIRST_CHANNELS, FRAME_DIM, ATTENTION_DIM, EMBEDDING_DIM = 32, 512, 64, 256


def layer(inputs: int, outputs: int, kernel: int = 3, stride: tuple[int, int] = (1, 1)) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.branch = nn.Sequential(layer(inputs, outputs, 3, stride), nn.ReLU(True), layer(outputs, outputs))
        self.shortcut = nn.Identity() if (inputs, stride) == (outputs, (1, 1)) else layer(inputs, outputs, 1, stride)
        nn.init.constant_(self.branch[2][1].weight, 0.3)  # A block starts near the identity.

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(self.branch(maps) + self.shortcut(maps), True)


class ResNet(nn.Module):
    """Maps log mel energies (batch, frames, BANDS) to statistics over time."""

    def __init__(self) -> None:
        super().__init__()
        layers, channels, bands = [layer(4, FIRST_CHANNELS, 5, (2, 2)), nn.ReLU(True)], FIRST_CHANNELS, BANDS // 2
        for outputs, stride in BLOCKS:
            layers.append(Block(channels, outputs, stride))
            channels, bands = outputs, bands // stride[1]
        self.body = nn.Sequential(*layers)
        self.across_bands = nn.Sequential(
            nn.Linear(channels * bands, FRAME_DIM, bias=False), nn.BatchNorm1d(FRAME_DIM), nn.ReLU(True)
        )
        self.attention = nn.Sequential(
            nn.Linear(FRAME_DIM, ATTENTION_DIM), nn.Tanh(), nn.Linear(ATTENTION_DIM, FRAME_DIM, bias=False)
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, log_mel: Tensor) -> Tensor:
        """Return the statistics that an embedding is made of: the pooled ones, and those of the last maps.

        The maps are less fitted to the training speakers, and hold more of a stranger's voice. A square root evens out
        the statistics' spread.
        """
        maps = self.maps(log_mel)
        return torch.cat([self.pooled(maps), mean_and_deviation(maps, lambda x: x.mean(1))], 1).sqrt()

    def maps(self, log_mel: Tensor) -> Tensor:
        """Return the last block's output, as (batch, frames / 4, bands * channels)."""
        return self.body(views(log_mel)).permute(0, 2, 3, 1).flatten(2)

    def pooled(self, maps: Tensor) -> Tensor:
        """Return the statistics that are trained: each channel weighs the frames by its own attention."""
        frames = self.across_bands(maps.flatten(0, 1)).reshape(maps.shape[0], -1, FRAME_DIM)
        weights = self.attention(frames).float().softmax(1)
        return mean_and_deviation(frames.float(), lambda x: (weights * x).sum(1))


def mean_and_deviation(frames: Tensor, average: Callable[[Tensor], Tensor]) -> Tensor:
    means = average(frames)
    variances = (average(frames * frames) - means * means).relu()
    return torch.cat([means, (variances + 1e-3).sqrt()], 1)  # The root's gradient is infinite at zero.


def views(log_mel: Tensor) -> Tensor:
    """Return four maps (batch, 4, frames, BANDS): less the level, less each band's mean, those means, and the place.

    The long-term spectrum tells people apart on a good channel and misleads on a bad one, so the network gets both
    views. The level is that of the low bands, which every channel passes.
    """
    spectrum = log_mel.mean(1, keepdim=True)
    level, zeros = spectrum[:, :, :LOW_BANDS].mean(2, keepdim=True), 0 * log_mel
    maps = (log_mel - level) / 4, (log_mel - spectrum) / 2, zeros + (spectrum - level) / 4
    return torch.stack([*maps, zeros + torch.linspace(-1, 1, BANDS)], 3).permute(0, 3, 1, 2)


class Classifier(nn.Module):
    """An embedding layer, and the additive-margin softmax loss over the speaker classes."""

    SCALE = 30

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * FRAME_DIM, affine=False),
            nn.Linear(2 * FRAME_DIM, EMBEDDING_DIM, bias=False),
            nn.BatchNorm1d(EMBEDDING_DIM, affine=False),
        )
        self.classes = nn.Parameter(0.05 * torch.randn(classes, EMBEDDING_DIM))

    def forward(self, pooled: Tensor, labels: Tensor, margin: float) -> Tensor:
        cosines = (functional.normalize(self.embed(pooled)) @ functional.normalize(self.classes).T).float()
        cosines = cosines.scatter_add(1, labels[:, None], torch.full((len(labels), 1), -margin))
        return functional.cross_entropy(self.SCALE * cosines, labels)
