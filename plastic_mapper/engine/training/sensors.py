"""Random light, cameras and calibrations: how a reflectance becomes a recorded spectrum."""

import math

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor

from plastic_mapper.engine.cubes.resampling import resampling_matrix
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS
from plastic_mapper.engine.training.chance import log_uniform, smooth_curves, sometimes, uniform
from plastic_mapper.engine.training.materials import GRID
from plastic_mapper.engine.training.specimens import Optics, black_body

BANDS = torch.tensor(PAPER_WAVELENGTHS, dtype=torch.float32)
_COSINES = torch.tensor(dct(np.eye(8), axis=0, norm="ortho"), dtype=torch.float32)


def band_response(centres: Tensor, fwhm: Tensor | float) -> Tensor:
    """Weights (..., bands, grid) of Gaussian bands."""
    exponent = -4 * math.log(2) * ((GRID - centres[..., None]) / fwhm) ** 2
    return exponent.clamp(min=-30).softmax(dim=-1)


def sunlight(optics: Optics, air_mass: Tensor | float) -> Tensor:
    """At the ground, where an air mass of 1 is the standard atmosphere."""
    return (
        torch.tensor(black_body(5800.0)).float()
        * (-torch.tensor(optics.air).float() * air_mass).exp()
    )


def nominal_sunlight(optics: Optics, bands: Tensor = BANDS) -> Tensor:
    """What a perfect camera would record of a white panel on a standard day."""
    return band_response(bands, 14.0) @ sunlight(optics, 1.0)


class Cameras:
    """One camera and one sky for each of `count` scenes."""

    def __init__(self, count: int, optics: Optics) -> None:
        self._count = count
        self._air = torch.tensor(optics.air).float().clamp(max=3)
        shift = torch.randn(count, 1) * 2.5 + torch.randn(count, 1) * (BANDS - 1330) / 250
        self._response = band_response(BANDS + shift, log_uniform(6, 24, count, 1, 1))

        lamp = torch.tensor(black_body(3000.0)).float()
        sun = sunlight(optics, log_uniform(0.4, 1.7, count, 1))
        # InGaAs detectors fade towards 1700 nm, and many towards 950 nm.
        gain = (0.25 * smooth_curves(count, len(GRID), 5)).exp()
        gain *= ((uniform(1680, 1800, count, 1) - GRID) / 12).sigmoid()
        gain *= ((GRID - uniform(860, 970, count, 1)) / 15).sigmoid()
        indoors = sometimes(0.15, count, 1)
        self._light = gain * torch.where(indoors, lamp, sun)
        self._light /= self._light.amax(dim=1, keepdim=True)

        self.white = (self._response @ self._light[..., None]).mT
        self.guessed_white = torch.where(indoors, 1.0, nominal_sunlight(optics))[:, None]
        """What the engine assumes for `white` when it knows only whether the sun shone."""
        self.raw = sometimes(0.6, count, 1, 1)
        """True where the scene is delivered as counts, False where as reflectance."""

    def see(self, reflectance: Tensor) -> Tensor:
        """The signal (scenes, materials, bands) from reflectances (scenes, materials, grid)."""
        return (reflectance * self._light[:, None]) @ self._response.mT

    def uneven_air(self, materials: int) -> Tensor:
        """Factors (scenes, materials, grid) for vapour and band centres that vary in a scene."""
        strength = log_uniform(0.05, 1, self._count, 1, 1)
        vapour, smile = torch.randn(2, self._count, materials, 1) * strength
        # Many instruments change from one detector to another just below 1000 nm.
        seam = 0.05 * torch.randn(self._count, materials, len(GRID)) * strength * (GRID < 1000)
        air = 0.07 * vapour * self._air + 0.15 * smile * torch.gradient(self._air)[0]
        # The detector's long edge moves with temperature and across the swath.
        edge = (
            0.025 * torch.randn(self._count, materials, 1) * ((GRID - 1640) / 40).clamp(0, 1.5) ** 2
        )
        return (air + seam + edge * strength.sqrt()).exp()

    def noise_level(self, ground: Tensor) -> Tensor:
        """Standard deviations (scenes, 1, bands), given the usual ground's signal."""
        peak = ground.amax(dim=-1, keepdim=True)
        level = log_uniform(0.0015, 0.13, self._count, 1, 1) * peak
        # From read noise, the same in every band, to noise that follows the light.
        return level * self.white ** uniform(0, 1, self._count, 1, 1).square()

    def dark_error(self, ground: Tensor) -> Tensor:
        """What is left (scenes, 1, bands) of a dark offset, estimated or missed, and of haze."""
        count = self._count
        small = torch.randn(count, 1, 1) * 0.15 * ground.amin(dim=-1, keepdim=True)
        missed = log_uniform(0.02, 1, count, 1, 1) * ground.amax(dim=-1, keepdim=True)
        error = torch.where(self.raw & sometimes(0.15, count, 1, 1), missed, small)
        return error + self._haze() * ground

    def _haze(self) -> Tensor:
        """What an atmospheric correction adds or takes, as a share of the ground.

        It is worst where vapour absorbs, and shows most in dark pixels, as at a water's edge.
        """
        count = self._count
        vapour = (self._response @ self._air).sqrt()
        shape = smooth_curves(count, len(BANDS), 24) * (0.3 + vapour)
        shape += 2 * torch.randn(count, 1) * vapour
        strength = log_uniform(0.002, 0.025, count, 1) * sometimes(0.6, count, 1)
        return (shape * strength)[:, None] * ~self.raw

    def ceiling(self, ground: Tensor) -> Tensor:
        """The signal (scenes, 1, 1) at which the detector saturates."""
        headroom = log_uniform(1.2, 5, self._count, 1, 1) * ground.amax(dim=-1, keepdim=True)
        return torch.where(self.raw & sometimes(0.2, self._count, 1, 1), headroom, torch.inf)


def digitise_(signal: Tensor, noise: Tensor) -> None:
    """Rounds scenes (scenes, rows, columns, bands) to coarse counts, and stores some as JPEG."""
    count, rows, columns, bands = signal.shape
    steps = noise.amin(dim=-1)[..., None, None] * log_uniform(0.5, 3, count, 1, 1, 1)
    rounded, compressed = slice(1, None, 3), slice(1, None, 9)
    if rows % 8 == columns % 8 == 0:
        blocks = signal[compressed].view(-1, rows // 8, 8, columns // 8, 8, bands)
        waves = torch.einsum("ui,vj,sriCjb->srCbuv", _COSINES, _COSINES, blocks)
        coarseness = uniform(0.2, 1.5, len(waves), 1, 1, 1) * steps[compressed]
        table = coarseness[..., None, None] * (3 + torch.arange(8) + torch.arange(8)[:, None])
        waves = (waves / table).round() * table
        blocks[:] = torch.einsum("ui,vj,srCbuv->sriCjb", _COSINES, _COSINES, waves)
    signal[rounded] = (signal[rounded] / steps[rounded]).round() * steps[rounded]


def faulty_elements(count: int, columns: int) -> Tensor:
    """Gains (scenes, 1, columns, bands) of detectors with a few dead or hot elements."""
    gains = torch.ones(count, 1, columns, len(BANDS))
    faults = count // 2
    scene, column, band = (torch.randint(size, (faults,)) for size in (count, columns, len(BANDS)))
    gains[scene, 0, column, band] = uniform(-0.5, 2, faults).clamp(min=0)
    return gains


def band_gaps(patterns: int) -> Tensor:
    """Matrices (patterns, bands, bands) that drop bands and bridge them as the engine does."""
    wavelengths = BANDS.double().numpy()
    matrices = np.zeros((patterns, len(BANDS), len(BANDS)), dtype=np.float32)
    for matrix in matrices:
        dropped = sometimes(0.04, len(BANDS))
        for low, high, probability in (
            (uniform(1250, 1345), 1400, 0.6),
            (1400, uniform(1455, 1510), 0.3),
            (0, uniform(975, 1030), 0.2),
            (uniform(1655, 1685), 2000, 0.2),
            (uniform(1105, 1130), uniform(1130, 1155), 0.1),
        ):
            dropped |= (low < BANDS) & (high > BANDS) & sometimes(probability)
        if sometimes(0.1):
            dropped[1::2] = True
        kept = ~dropped.numpy()
        matrix[:, kept] = resampling_matrix(wavelengths[kept], wavelengths)
    return torch.from_numpy(matrices)
