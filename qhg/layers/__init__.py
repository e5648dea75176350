"""The paper's equations 7 to 20: four layers and a loss, each usable in a model of your own.

gru.py             7
encoder.py         the word and sentence encoders
self_attention.py  8 to 12
decoder.py         6 and 13 to 19
loss.py            20
"""

from qhg.layers.decoder import VocabularyGateDecoder
from qhg.layers.encoder import HierarchicalEncoder
from qhg.layers.loss import gate_losses
from qhg.layers.self_attention import DistributedSelfAttention, GlobalSelfAttention

__all__ = [
    "DistributedSelfAttention",
    "GlobalSelfAttention",
    "HierarchicalEncoder",
    "VocabularyGateDecoder",
    "gate_losses",
]
