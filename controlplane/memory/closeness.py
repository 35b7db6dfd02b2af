"""How close a prompt is to each note, beyond what all of a project's notes share. Pure."""

from __future__ import annotations

import numpy
from numpy.typing import NDArray

Floats = NDArray[numpy.float32]

USUAL = 0.15  # the cosine of two texts that are both about software
ASSUMED = 3  # so many notes at that cosine are counted in, since the mean of a few says little


class Closeness:
    """Cosines, less what the prompt shares with the other notes and what the note shares with them.

    A note on the project's everyday subject is near every prompt, and a prompt on it is near every note.
    """

    def __init__(self, matrix: Floats) -> None:
        """A row is a note's unit vector, or zeros if it has none yet."""
        self._matrix, self._embedded = matrix, matrix.any(axis=1)
        self._others = max(int(self._embedded.sum()) - 1, 0)
        central = (matrix @ matrix.sum(axis=0) - 1) / (self._others + ASSUMED)
        self._central = central - central[self._embedded].sum() / (self._others + 1)

    def to(self, vector: Floats) -> Floats:
        cosines = self._matrix @ vector
        shared = (cosines.sum() - cosines - USUAL * self._others) / (self._others + ASSUMED)
        return numpy.where(self._embedded, cosines - shared - self._central, 0)
