"""Everything besides the records and decisions that linking depends on."""

from typing import NamedTuple

from app.matching.model import Model
from app.matching.thresholds import Thresholds


class Rules(NamedTuple):
    # Rises with each change of model or thresholds. 0 is the built-in model with the default thresholds.
    version: int
    model: Model
    thresholds: Thresholds
