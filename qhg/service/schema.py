"""The bodies of requests and responses. Their docstrings appear on the OpenAPI page."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, create_model, model_validator

from qhg.generation.controls import MAX_CANDIDATES, Controls
from qhg.service.limits import Limits

_ATTRIBUTE = re.compile(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)
_EXAMPLE = "青河地铁下月起延长运营时间，末班车推迟到零点。交通局表示，夜间客流一年增长了三成。"


def _control_fields() -> dict[str, Any]:
    """The type, default and meaning of each field of `Controls`, which checks the values."""
    meanings = dict(_ATTRIBUTE.findall(inspect.getdoc(Controls) or ""))
    types = typing.get_type_hints(Controls)
    return {
        field.name: (
            list[str] | str if types[field.name] == Sequence[str] else types[field.name],
            Field(field.default, description=" ".join(meanings.get(field.name, "").split())),
        )
        for field in dataclasses.fields(Controls)
    }


if TYPE_CHECKING:
    _ControlFields = BaseModel
else:
    _ControlFields = create_model("ControlFields", **_control_fields())


class GenerateRequest(_ControlFields):
    """The settings apply to every article. A null means the default."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"articles": [_EXAMPLE]}]}
    )

    # An entry that is not text gets its own error, and does not fail the request.
    articles: list[SkipValidation[str]] = Field(description="raw text, one string per article.")
    style: str | None = Field(None, description="one of the styles that /health lists.")
    num_candidates: int | None = Field(
        None, ge=1, le=MAX_CANDIDATES, description="return up to this many `candidates`."
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, body: Any) -> Any:
        if isinstance(body, dict):
            return {name: value for name, value in body.items() if value is not None}
        return body

    def controls(self) -> Controls:
        return Controls(**{name: getattr(self, name) for name in _ControlFields.model_fields})


class Candidate(BaseModel):
    """A headline. Higher scores are better; they compare only within one article."""

    model_config = ConfigDict(from_attributes=True)

    text: str
    score: float
    confidence: float | None = None
    unsupported: list[str] = Field(description="its words that are not in the article.")


class GenerateResponse(BaseModel):
    """Each list has one entry for each article, in the request's order."""

    headlines: list[str | None] = Field(description="null where the article has an error.")
    errors: list[str | None] = Field(description="null where the article has a headline.")
    truncated: list[bool] = Field(description="whether the article was too long to read in full.")
    candidates: list[list[Candidate]] | None = Field(
        None, exclude_if=lambda found: found is None, description="best first; only if asked for."
    )


class Health(BaseModel):
    status: str = "ok"
    version: str
    language: str
    styles: list[str]
    queued: int = Field(description="articles waiting or being decoded.")
    limits: Limits


class Problem(BaseModel):
    detail: str
