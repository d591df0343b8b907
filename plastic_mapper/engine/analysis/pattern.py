"""Ties from the pattern of the items, and how far an item may lie from where it is expected."""

import numpy as np
from scipy.special import gammainc

from plastic_mapper.engine.analysis.marks import Marks, tree_of
from plastic_mapper.engine.analysis.ties import MAX_TURN, Move, Ties
from plastic_mapper.engine.arrays import Array, Floats

_SAMPLE = 1000
_MIN_LEAD = 1.3
_FEWEST = 3
# A fit bends towards its ties, so about one unrelated pair of surveys in 500 still passes.
_MAX_CHANCE = 4e-5
_NEARBY_TOLERANCES = 12
_MAX_LINES = 6
_MIN_TIES_OF_A_LINE = 8
_DOUBLINGS = 4
_ELSEWHERE_M = 2.3 * np.exp(1j * np.arange(0.4, 6, np.pi / 2))


def sample_of(marks: Marks) -> Marks:
    drawn = np.flatnonzero(marks.areas > 0)
    return marks[np.random.default_rng(0).permutation(drawn)[:_SAMPLE]]


def item_ties(before: Marks, after: Marks, move: Move, radius: float) -> Ties:
    mine, theirs = before.alike_pairs(after, move(before.places), radius)
    return Ties(before.places[mine], after.places[theirs])


def move_by_pattern(
    before: Marks, after: Marks, start: Move, centre: complex, max_shift: float, tolerance: float
) -> Move | None:
    """None unless more items agree on one move than chance could explain."""
    reach = np.abs(start(before.places) - centre).max(initial=0)
    radius = max_shift + reach * MAX_TURN
    ties = item_ties(before, after, start, radius)
    move, lead = ties.elect(start, centre, max_shift, tolerance)
    agreeing = len(np.unique(ties.agreeing(move, tolerance).before))
    # Any move can be made to fit one pair, and nearly any two.
    if agreeing < min(_FEWEST, max(len(before), len(after), 1)) or lead < _MIN_LEAD:
        return None
    nearby = len(ties.agreeing(move, _NEARBY_TOLERANCES * tolerance)) - agreeing + 1
    by_chance = max(nearby / _NEARBY_TOLERANCES**2, len(ties) * (tolerance / radius) ** 2)
    # The further a move is from the start, the more moves had their chance before it.
    extra = start.reversed().then(move)
    rivals = (1 + abs(extra.shift_at(centre)) / tolerance) ** 2
    rivals *= 1 + abs(extra.turn - 1) * reach / tolerance
    return move if rivals * gammainc(agreeing, by_chance) < _MAX_CHANCE else None


def ties_line_by_line(
    before: Marks, after: Marks, move: Move, centre: complex, max_drift: float, tolerance: float
) -> Ties:
    """Those that agree with `move`, and those of whole stretches that lie a little off it."""
    ties = item_ties(before, after, move, tolerance)
    for _ in range(_MAX_LINES):
        rest = before[~np.isin(before.places, ties.before)], after
        own = move_by_pattern(*rest, move, centre, max_drift, tolerance)
        line = item_ties(*rest, own, tolerance) if own else ties[np.zeros(0, int)]
        if len(line) < _MIN_TIES_OF_A_LINE:
            break
        # Among items that have stayed where they were, it is chance and no flight line.
        points = np.c_[line.before.real, line.before.imag]
        _, neighbours = tree_of((line + ties).before).query(points, _MIN_TIES_OF_A_LINE - 1)
        if np.mean(neighbours < len(line)) < 0.75:
            break
        ties += line
    return ties


def scatter(before: Marks, after: Marks, places: Array, tolerance: float) -> tuple[float, Floats]:
    """The tolerance that the items at `places` call for, and the misses within it.

    It doubles while that gains more items than it would anywhere else, and is infinite if that
    never ends. Unsteady flights need this.
    """
    limits = tolerance * 2.0 ** np.arange(_DOUBLINGS + 1)

    def nearest(places: Array) -> Floats:
        mine, theirs = before.alike_pairs(after, places, limits[-1])
        distances = np.full(len(places), np.inf)
        np.minimum.at(distances, mine, np.abs(places[mine] - after.places[theirs]))
        return distances

    misses = nearest(places)
    elsewhere = np.concatenate([nearest(places + each) for each in _ELSEWHERE_M])
    for number, limit in enumerate(limits[:-1]):
        beyond, beyond_elsewhere = misses[misses > limit], elsewhere[elsewhere > limit]
        gained = np.sum(beyond <= 2 * limit)
        by_chance = (
            len(beyond) * np.sum(beyond_elsewhere <= 2 * limit) / (len(beyond_elsewhere) or 1)
        )
        if gained < max(3, 0.05 * (len(misses) - len(beyond)), 2 * by_chance):
            chosen = 2 * limit if number else limit
            return chosen, misses[misses <= chosen]
    return np.inf, misses[:0]
