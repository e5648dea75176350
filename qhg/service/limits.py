"""How much the service takes on."""

import dataclasses

from qhg.errors import InputError
from qhg.generation.controls import DEFAULT_BATCH_SIZE


@dataclasses.dataclass(frozen=True)
class Limits:
    """`max_queue` counts articles, both those that wait and those being decoded."""

    max_body_bytes: int = 4 * 2**20  # The longest article that `generate` takes fits, in UTF-8.
    max_queue: int = 256
    batch_size: int = DEFAULT_BATCH_SIZE

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            if value < 1:
                raise InputError(f"{name} must be at least 1, not {value}.")
