"""The systems that the paper compares with (section 5.3). All have `generate`.

Seq2Seq with a hierarchical encoder is `DASeq2Seq(self_attention=None, vocabulary_gate=False)`.
"""

from qhg.models.baselines.abs import ABS
from qhg.models.baselines.distraction import Distraction
from qhg.models.baselines.extractive import BM25, Prefix, Template
from qhg.models.baselines.flat import FlatSeq2Seq

__all__ = ["ABS", "BM25", "Distraction", "FlatSeq2Seq", "Prefix", "Template"]
