"""The paper's four layers, each usable in a model of your own."""

from qhg.layers.decoder import VocabularyGateDecoder
from qhg.layers.encoder import HierarchicalEncoder
from qhg.layers.self_attention import DistributedSelfAttention, GlobalSelfAttention

__all__ = [
    "DistributedSelfAttention",
    "GlobalSelfAttention",
    "HierarchicalEncoder",
    "VocabularyGateDecoder",
]
