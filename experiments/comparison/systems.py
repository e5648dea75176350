"""Every row that a comparison can have. One more entry here is one more row."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

from qhg.data.corpus import Corpus
from qhg.models.baselines.extractive import BM25, Extractive, Prefix, Template
from qhg.training.settings import TrainingSettings

# The settings that no baseline has.
DASEQ2SEQ_ONLY = [
    field.name
    for field in dataclasses.fields(TrainingSettings)
    if field.metadata["of_model"]
    and field.name not in ("embedding_dim", "hidden_dim", "output_size")
]


class System(NamedTuple):
    """Either `settings` of `qhg.train`, on top of the shared flags, or a `rule` that needs none.

    A rule's `settings` only describe it, so that a row made in another way is not reused.
    """

    label: str
    settings: dict[str, Any] = {}
    rule: Callable[[Corpus], Extractive] | None = None


def _paper(**changes: Any) -> System:
    return System("DASeq2Seq", {"model": "daseq2seq", **changes})


def _ours(**changes: Any) -> System:
    return System("Ours, with copying", {"model": "daseq2seq_copy", **changes})


SYSTEMS = {
    "bm25": System("IR-BM25", {"idf": "lucene"}, rule=BM25),
    "prefix": System("PREFIX", rule=lambda corpus: Prefix(corpus.vocabulary.language)),
    "abs": System("ABS", {"model": "abs"}),
    "distraction": System("Distraction", {"model": "distraction"}),
    "seq2seq_flat": System("Seq2Seq flat", {"model": "seq2seq_flat"}),
    "seq2seq_flat_attention": System("Seq2Seq flat+att", {"model": "seq2seq_flat_attention"}),
    "seq2seq_hierarchical": System("Seq2Seq hie+att", {"model": "seq2seq_hierarchical"}),
    "daseq2seq_global_no_gate": _paper(self_attention="global", vocabulary_gate=False),
    "daseq2seq_distributed_no_gate": _paper(vocabulary_gate=False),
    "daseq2seq_global": _paper(self_attention="global"),
    "daseq2seq_distributed": _paper(),
    "daseq2seq_copy": _ours(),
    "template": System("Template", rule=lambda corpus: Template(corpus.vocabulary.language)),
    # English headlines are statements, so section 5.7 drops the gate.
    "daseq2seq_copy_no_gate": _ours(vocabulary_gate=False),
    # The paper's claims, with copying.
    "copy_global": _ours(self_attention="global"),
    "copy_global_no_gate": _ours(self_attention="global", vocabulary_gate=False),
    "copy_plain": _ours(self_attention="none"),
    "copy_plain_no_gate": _ours(self_attention="none", vocabulary_gate=False),
    # What the paper leaves open.
    "eta_dot": _paper(similarity="dot"),
    "eta_tanh": _paper(similarity="tanh"),
    "scaled": _paper(scale_self_attention=True, score_scaling="sqrt"),
    "as_printed": _paper(score_scaling="none"),
    "literal_gate_loss": _paper(gate_loss="literal"),
    "daseq2seq_half": _paper(train_share=0.5),
    "daseq2seq_quarter": _paper(train_share=0.25),
    "copy_half": _ours(train_share=0.5),
    "copy_quarter": _ours(train_share=0.25),
}
