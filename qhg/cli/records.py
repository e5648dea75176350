"""The record that `generate` writes for a row: the input's fields, then its own."""

from typing import Any

from qhg.cli.requests import Request
from qhg.generation.candidate import Candidate
from qhg.generation.controls import MAX_CANDIDATES

# A table's columns for these parts of the second candidate are candidate_2, confidence_2 and so on.
_COLUMN_OF_PART = {
    "text": "candidate",
    "confidence": "confidence",
    "score": "score",
    "unsupported": "unsupported",
}


class RecordLayout:
    """Lists up to `candidates` headlines: under `candidates`, or `flat`, in columns of their own.

    Attributes:
        added: the names of the fields that may follow the input's, in order.
    """

    def __init__(self, candidates: int, flat: bool) -> None:
        self._lists, self._flat = candidates > 0, flat
        ranks = range(1, min(candidates, MAX_CANDIDATES) + 1) if flat else ()
        columns = [f"{name}_{rank}" for name in _COLUMN_OF_PART.values() for rank in ranks]
        self.added = ["prediction", "confidence", "candidates", *columns, "error"]

    def record(self, request: Request) -> dict[str, Any]:
        fields = request.row.fields
        record = {self._kept_name(name, fields): value for name, value in fields.items()}
        if request.row.plain is not None:
            record["article"] = request.row.plain
        candidates = list(map(_described, request.candidates))
        best = candidates[0] if candidates else {}
        record["prediction"] = best.get("text", "")
        if "confidence" in best:
            record["confidence"] = best["confidence"]
        if self._lists and self._flat:
            for rank, parts in enumerate(candidates, start=1):
                parts["unsupported"] = ", ".join(parts["unsupported"])
                record |= {f"{_COLUMN_OF_PART[part]}_{rank}": parts[part] for part in parts}
        elif self._lists:
            record["candidates"] = candidates
        return record | ({"error": request.error} if request.error else {})

    def _kept_name(self, name: Any, fields: Any) -> Any:
        """An input's field that has one of our names is kept under another."""
        if name in self.added:
            name = f"input_{name}"
            while name in fields:
                name = f"input_{name}"
        return name


def _described(candidate: Candidate) -> dict[str, Any]:
    confidence = candidate.confidence
    return {
        "text": candidate.text,
        **({} if confidence is None else {"confidence": round(confidence, 4)}),
        "score": round(candidate.score, 4),
        "unsupported": candidate.unsupported,
    }
