"""Labelled training scenes: materials, laid out, lit, recorded and prepared for the network."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from plastic_mapper.engine.training.chance import log_uniform, sometimes, uniform
from plastic_mapper.engine.training.layouts import GROUNDS, Layout
from plastic_mapper.engine.training.materials import GRID, UNNAMED, Materials
from plastic_mapper.engine.training.sensors import (
    BANDS,
    Cameras,
    band_gaps,
    digitise_,
    faulty_elements,
)
from plastic_mapper.engine.training.specimens import Optics, Specimen

# Plastic fainter than this is left out of the loss: it could be learnt only as a guess from
# brightness and shape, and guesses become false alarms on clean ground.
_MIN_BAND_DEPTH = 0.05
_MIN_SIGNAL_TO_NOISE = 7.0
_NOISE_BANK = 2**23


@dataclass(frozen=True)
class Batch:
    ratios: Tensor
    """(scenes, rows, columns, bands): each spectrum over that of the usual ground."""
    cover: Tensor
    """(scenes, rows, columns): the share of the pixel that is plastic."""
    seen: Tensor
    """The same through the camera's blur."""
    polymer: Tensor
    """(scenes, rows, columns): an index into the polymers, or `UNNAMED`."""
    counted: Tensor
    """(scenes, rows, columns): False for unflown pixels and for plastic that cannot be seen."""

    @property
    def near_plastic(self) -> Tensor:
        """On an item or its rim. Swatches, which come in one row, have no neighbours."""
        is_picture = self.seen.shape[1] > 1
        return (max_pool2d(self.seen, 3, stride=1, padding=1) if is_picture else self.seen) >= 0.1


@dataclass(frozen=True)
class _Palette:
    """Each field starts (scenes, materials)."""

    signal: Tensor
    signal_without_bands: Tensor
    is_plastic: Tensor
    polymer: Tensor


class Simulator:
    def __init__(self, specimens: Sequence[Specimen], optics: Optics) -> None:
        self._materials = Materials(specimens, optics)
        self._optics = optics
        self._gaps = band_gaps(200)
        # Drawing fresh noise would take longer than training on it.
        self._noise_bank = torch.randn(_NOISE_BANK)

    def batch(self, layout: Layout, *, vetting: float = 0.0) -> Batch:
        """`vetting` is the share of scenes shown against a guess at the light, not against ground.

        That is how the engine makes sure that a scene's usual ground is not itself plastic.
        """
        count, materials = layout.cover.shape[:2]
        cameras = Cameras(count, self._optics)
        palette = self._palette(cameras, count, materials)
        reference, comparable = _reference(palette, cameras)
        noise = cameras.noise_level(reference)

        signal = _lit(layout, palette.signal)
        signal *= faulty_elements(count, signal.shape[2])
        signal.addcmul_(self._unit_noise(layout), noise[:, None])
        digitise_(signal, noise)
        signal.clamp_(max=cameras.ceiling(reference)[:, None])
        dark_error = cameras.dark_error(reference)
        signal += dark_error[:, None]
        reference = reference + dark_error + 0.03 * noise * torch.randn_like(noise)
        vetted = sometimes(vetting, count, 1) & (
            dark_error.amax(dim=-1) < reference.amin(dim=-1) / 5
        )
        guess = _as_bright_as(cameras.guessed_white, reference)
        reference = torch.where(vetted[..., None], guess, reference)

        ratios = signal.div_(reference[:, None].clamp(min=1e-6))
        gapped = count // 3
        gaps = self._gaps[torch.randint(len(self._gaps), (gapped,))]
        ratios[:gapped] = (ratios[:gapped].flatten(1, 2) @ gaps.mT).view_as(ratios[:gapped])

        visible = comparable & _stands_out(palette, layout, noise, dark_error)
        cover = layout.cover * palette.is_plastic[..., None, None]
        largest, main_piece = cover.max(dim=1)
        polymer = palette.polymer.gather(1, main_piece.flatten(1)).view_as(main_piece)
        hidden = (layout.seen * (palette.is_plastic & ~visible)[..., None, None]).sum(dim=1)
        return Batch(
            ratios=ratios.masked_fill_(~layout.flown[..., None], 1),
            cover=cover.sum(dim=1),
            seen=(layout.seen * palette.is_plastic[..., None, None]).sum(dim=1),
            polymer=polymer.where(largest >= 0.5, UNNAMED),
            counted=layout.flown & (hidden < 0.1),
        )

    def _palette(self, cameras: Cameras, count: int, materials: int) -> _Palette:
        reflectance = self._materials.grounds(count * materials).view(count, materials, -1)
        # Open water and deep shade: little but noise.
        dark = sometimes(0.08, count, materials, 1)
        dark[:, 0] = False
        reflectance *= torch.where(dark, log_uniform(0.005, 0.2, count, materials, 1), 1)
        # From clean ground to a dump, so that no share of plastic is taken for granted.
        plastic_share = uniform(-0.15, 0.95, count, 1)
        is_plastic = torch.rand(count, materials) < plastic_share
        is_plastic[:, :GROUNDS] = False

        beneath = reflectance[:, :1].expand(-1, materials, len(GRID))[is_plastic]
        plastics = self._materials.plastics(beneath)
        without_bands = reflectance.index_put((is_plastic,), plastics.without_bands)
        reflectance[is_plastic] = plastics.reflectance
        polymer = torch.full((count, materials), UNNAMED)
        polymer[is_plastic] = plastics.polymer
        air = cameras.uneven_air(materials)
        return _Palette(
            cameras.see(reflectance * air), cameras.see(without_bands * air), is_plastic, polymer
        )

    def _unit_noise(self, layout: Layout) -> Tensor:
        count, _, rows, columns = layout.cover.shape
        step = layout.oversampling
        noise = self._normal(count, -(-rows // step), -(-columns // step), len(BANDS))
        # A push-broom detector repeats each element's own error down its column.
        stripes = uniform(0, 0.7, count, 1, 1, 1) * sometimes(0.4, count, 1, 1, 1)
        noise = noise + stripes * self._normal(count, 1, *noise.shape[2:])
        # Resampled and smoothed products share noise between neighbouring bands.
        smoothed = slice(None, None, 3)
        noise[smoothed] = 0.7 * (noise[smoothed] + noise[smoothed].roll(1, dims=-1))
        if step == 1:
            return noise
        return noise.repeat_interleave(step, 1).repeat_interleave(step, 2)[:, :rows, :columns]

    def _normal(self, *shape: int) -> Tensor:
        size = torch.Size(shape).numel()
        start = int(torch.randint(_NOISE_BANK - size, ()))
        return self._noise_bank[start : start + size].view(shape)


def _reference(palette: _Palette, cameras: Cameras) -> tuple[Tensor, Tensor]:
    """The spectrum (scenes, 1, bands) taken as usual ground, and which materials show against it.

    At times it is a plastic, because the engine tries each of a scene's common materials in turn.
    """
    count = len(palette.signal)
    shares = torch.rand(count, 1, GROUNDS) ** 4 * sometimes(0.6, count, 1, 1)
    shares[..., 0] += 0.5
    reference = (shares / shares.sum(dim=-1, keepdim=True)) @ palette.signal[:, :GROUNDS]
    grey = _as_bright_as(cameras.white, reference)
    reference = torch.where(sometimes(0.1, count, 1, 1), grey, reference)

    odd_one = sometimes(0.12, count, 1)
    reference = torch.where(odd_one[..., None], palette.signal[:, GROUNDS, None], reference)
    is_plastic = odd_one & palette.is_plastic[:, GROUNDS, None]
    return reference * log_uniform(0.7, 1.4, count, 1, 1), ~is_plastic


def _as_bright_as(spectra: Tensor, others: Tensor) -> Tensor:
    return spectra * others.mean(dim=-1, keepdim=True) / spectra.mean(dim=-1, keepdim=True)


def _lit(layout: Layout, signal: Tensor) -> Tensor:
    """Mixes the materials' signals into pictures (scenes, rows, columns, bands)."""
    count, _, rows, columns = layout.cover.shape
    weights = layout.seen * layout.shading
    # Shadows are lit by the sky, which is bluer than the sun.
    sky = uniform(0.05, 0.5, count, 1, 1) * (BANDS / 1000) ** -uniform(0, 2.5, count, 1, 1)
    both = torch.cat([weights, weights * layout.sunlit[:, None]], dim=1).flatten(2)
    mixed = both.mT @ torch.cat([signal * sky, signal * (1 - sky)], dim=1)
    return mixed.view(count, rows, columns, -1)


def _stands_out(palette: _Palette, layout: Layout, noise: Tensor, dark_error: Tensor) -> Tensor:
    """(scenes, materials): whether a material's polymer bands rise above the noise."""
    absorbed = palette.signal_without_bands - palette.signal
    depth = (absorbed / (palette.signal_without_bands + dark_error.clamp(min=0))).amax(dim=-1)
    samples = layout.cover.sum(dim=(2, 3)) / layout.oversampling**2
    # Only the narrow part of an absorption tells it from a change of colour.
    narrow = (absorbed - absorbed.roll(3, dims=-1))[..., 3:] / noise[..., 3:]
    signal_to_noise = narrow.norm(dim=-1) * samples.clamp(1, 36).sqrt()
    return (depth >= _MIN_BAND_DEPTH) & (signal_to_noise >= _MIN_SIGNAL_TO_NOISE)
