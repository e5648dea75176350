"""Every row that a comparison can have. One more entry here is one more row."""

from collections.abc import Callable
from typing import Any, NamedTuple

from qhg.data.corpus import Corpus
from qhg.models.extractive import BM25, Extractive, Prefix, Template


class System(NamedTuple):
    """Either `settings` of `qhg.train`, on top of the shared flags, or a `rule` that needs none."""

    label: str
    settings: dict[str, Any] = {}
    rule: Callable[[Corpus], Extractive] | None = None


def _paper(label: str, **changes: Any) -> System:
    return System(label, {"model": "daseq2seq", **changes})


def _ours(label: str, **changes: Any) -> System:
    return System(label, {"model": "daseq2seq_copy", **changes})


SYSTEMS = {
    "bm25": System("IR-BM25", rule=BM25),
    "prefix": System("PREFIX", rule=lambda corpus: Prefix(corpus.vocabulary.language)),
    "abs": System("ABS", {"model": "abs"}),
    "distraction": System("Distraction", {"model": "distraction"}),
    "seq2seq_flat": System("Seq2Seq flat", {"model": "seq2seq_flat"}),
    "seq2seq_flat_attention": System("Seq2Seq flat+att", {"model": "seq2seq_flat_attention"}),
    "seq2seq_hierarchical": System("Seq2Seq hie+att", {"model": "seq2seq_hierarchical"}),
    "daseq2seq_global_no_gate": _paper(
        "DASeq2Seq global, no gate", self_attention="global", vocabulary_gate=False
    ),
    "daseq2seq_distributed_no_gate": _paper("DASeq2Seq dist., no gate", vocabulary_gate=False),
    "daseq2seq_global": _paper("DASeq2Seq global", self_attention="global"),
    "daseq2seq_distributed": _paper("DASeq2Seq dist."),
    "daseq2seq_copy": _ours("Ours, with copying"),
    "template": System("Template", rule=lambda corpus: Template(corpus.vocabulary.language)),
    # English headlines are statements, so section 5.7 drops the gate.
    "daseq2seq_copy_no_gate": _ours("Ours, with copying, no gate", vocabulary_gate=False),
    # What the paper leaves open.
    "eta_dot": _paper("η dot", similarity="dot"),
    "eta_tanh": _paper("η tanh", similarity="tanh"),
    "scaled": _paper("Equation 11 scaled", scale_self_attention=True),
    "literal_gate_loss": _paper("Equation 20 as printed", gate_loss="literal"),
    "daseq2seq_half": _paper("DASeq2Seq dist., half the pairs", train_share=0.5),
    "daseq2seq_quarter": _paper("DASeq2Seq dist., a quarter", train_share=0.25),
    "copy_half": _ours("Ours, half the pairs", train_share=0.5),
    "copy_quarter": _ours("Ours, a quarter", train_share=0.25),
}
