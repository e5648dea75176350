"""Names a row by the settings that it ran with, since a shared flag can make it another model."""

from collections.abc import Mapping
from typing import Any

from experiments.comparison.systems import DASEQ2SEQ_ONLY, SYSTEMS

# An empty text is a default, which goes without saying.
_WORDING: dict[tuple[str, Any], str] = {
    ("self_attention", "distributed"): "",
    ("self_attention", "global"): "global",
    ("self_attention", "none"): "no self-attention",
    ("vocabulary_gate", True): "",
    ("vocabulary_gate", False): "no gate",
    ("similarity", "bilinear"): "",
    ("similarity", "dot"): "η dot",
    ("similarity", "tanh"): "η tanh",
    ("score_scaling", "none"): "scores as printed",
    ("score_scaling", "sqrt"): "scores over √width",
    ("gate_loss", "full"): "",
    ("gate_loss", "literal"): "equation 20 as printed",
}
_ATTENTIONS = {"distributed": "dist.", "global": "global", "none": "with no self-attention"}


def label(name: str, ran_with: Mapping[str, Any]) -> str:
    """Sizes and score scaling that all rows share are the table's budget, and are left out."""
    if name not in SYSTEMS:
        return name
    system = SYSTEMS[name]
    shown = {key: ran_with[key] for key in DASEQ2SEQ_ONLY if key in ran_with}
    shown = shown | {"score_scaling": None} | system.settings | {"scale_self_attention": None}
    parts = [system.label]
    if shown.get("model") == "daseq2seq":
        parts[0] += " " + _ATTENTIONS[shown.pop("self_attention", "distributed")]
    for key in DASEQ2SEQ_ONLY:
        if (value := shown.get(key)) is not None:
            parts.append(_WORDING.get((key, value), f"{key}={value}"))
    if "train_share" in shown:
        parts.append(f"{shown['train_share']:.0%} of the pairs")
    return ", ".join(filter(None, parts))
