"""Ties are pairs of places that may be one spot on two dates. A move is what most agree on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from affine import Affine

from plastic_mapper.engine.arrays import Array, Floats

MAX_TURN = np.radians(2.5)
_MAX_TURNS_EACH_WAY = 40
_MAX_BINS_EACH_WAY = 100


@dataclass(frozen=True)
class Move:
    """A turn about the origin, as a complex number of length 1, and then a shift."""

    turn: complex = 1
    shift: complex = 0

    def __call__(self, places: Array) -> Array:
        return self.turn * places + self.shift

    def then(self, other: "Move") -> "Move":
        return Move(other.turn * self.turn, other.turn * self.shift + other.shift)

    def reversed(self) -> "Move":
        return Move(1 / self.turn, -self.shift / self.turn)

    def shift_at(self, place: complex) -> complex:
        return (self.turn - 1) * place + self.shift

    @property
    def affine(self) -> Affine:
        cos, sin = self.turn.real, self.turn.imag
        return Affine(cos, -sin, self.shift.real, sin, cos, self.shift.imag)


class Election(NamedTuple):
    move: Move
    lead: float
    """Its votes, over those of the best shift elsewhere."""


@dataclass(frozen=True)
class Ties:
    before: Array
    after: Array

    def __len__(self) -> int:
        return len(self.before)

    def __getitem__(self, rows: Array) -> "Ties":
        return Ties(self.before[rows], self.after[rows])

    def __add__(self, other: "Ties") -> "Ties":
        return Ties(np.r_[self.before, other.before], np.r_[self.after, other.after])

    def misses(self, move: Move) -> Floats:
        return np.abs(self.after - move(self.before))

    def agreeing(self, move: Move, tolerance: float) -> "Ties":
        return self[self.misses(move) <= tolerance]

    def refined(self, move: Move, loosest: float, tolerance: float) -> Move:
        """Least squares over the ties that agree, by an ever stricter measure."""
        for limit in np.geomspace(max(loosest, tolerance), tolerance, 5):
            if not len(agreeing := self.agreeing(move, limit)):
                break
            starts, ends = move(agreeing.before), agreeing.after
            product = np.vdot(starts - starts.mean(), ends - ends.mean())
            # Ties that lie close together say little about the turn, and leave it as it is.
            turn = np.exp(1j * np.angle(product + (tolerance / MAX_TURN / 4) ** 2))
            move = move.then(Move(turn, ends.mean() - turn * starts.mean()))
        return move

    def elect(self, start: Move, centre: complex, max_shift: float, tolerance: float) -> Election:
        """The move near `start` with the most votes. Most ties may be wrong."""
        arms = start(self.before) - centre
        swing = np.abs(arms).max(initial=0) * MAX_TURN
        width = max(tolerance, swing / _MAX_TURNS_EACH_WAY, max_shift / _MAX_BINS_EACH_WAY)
        half = int(max_shift / width) + 2

        def votes(turn: complex) -> Array:
            bins = (self.after - centre - turn * arms) / width + half * (1 + 1j)
            inside = (abs(bins.real - half) < half) & (abs(bins.imag - half) < half)
            keys = bins.real[inside].astype(int) * 2 * half + bins.imag[inside].astype(int)
            counts = np.bincount(keys, minlength=4 * half**2).reshape(2 * half, -1)
            return counts[:-1, :-1] + counts[1:, :-1] + counts[:-1, 1:] + counts[1:, 1:]

        angles = sorted(np.linspace(-MAX_TURN, MAX_TURN, 2 * int(swing / width) + 3), key=abs)
        turn = max(np.exp(1j * np.array(angles)), key=lambda turn: votes(turn).max())
        counts = votes(turn)
        east, north = map(int, np.unravel_index(counts.argmax(), counts.shape))
        most = counts.max()
        counts[max(east - 3, 0) : east + 4, max(north - 3, 0) : north + 4] = 0
        shift = complex(east + 1 - half, north + 1 - half) * width
        move = start.then(Move(turn, centre + shift - turn * centre))
        return Election(self.refined(move, 2 * width, tolerance), most / max(counts.max(), 1))
