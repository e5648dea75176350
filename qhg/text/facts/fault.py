"""What the check reports."""

import enum
from typing import NamedTuple


class FaultKind(enum.StrEnum):
    LOST_NEGATION = "lost_negation"
    ADDED_NEGATION = "added_negation"
    LOST_DENIAL = "lost_denial"
    LOST_HEDGE = "lost_hedge"
    LOST_CONDITION = "lost_condition"
    QUANTITY = "quantity"
    DATE = "date"
    NAME = "name"
    WRONG_PARTY = "wrong_party"


class Fault(NamedTuple):
    kind: FaultKind
    message: str

    def __str__(self) -> str:
        return self.message
