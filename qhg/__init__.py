"""Question headlines for news articles.

Names are imported on first use, because TensorFlow takes seconds to load and `prepare` and
`evaluate` never need it.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

import wrapt

if TYPE_CHECKING:
    from qhg import abtest as abtest
    from qhg import baselines as baselines
    from qhg import layers as layers
    from qhg import ratings as ratings
    from qhg.data.corpus import Corpus as Corpus
    from qhg.data.preparation import prepare as prepare
    from qhg.data.preprocessors.base import BasePreprocessor as BasePreprocessor
    from qhg.data.preprocessors.subwords import SubwordPreprocessor as SubwordPreprocessor
    from qhg.data.preprocessors.words import Preprocessor as Preprocessor
    from qhg.data.preprocessors.words import build_vocabulary as build_vocabulary
    from qhg.errors import InputError as InputError
    from qhg.evaluation.comparison import compare as compare
    from qhg.evaluation.metrics import evaluate as evaluate
    from qhg.generation.candidate import Candidate as Candidate
    from qhg.generation.controls import Controls as Controls
    from qhg.generation.export.saved_model import export as export
    from qhg.models.base import HeadlineModel as HeadlineModel
    from qhg.models.copying.model import DASeq2Seq as DASeq2Seq
    from qhg.models.storage import load as load
    from qhg.models.transformer.bert_model import BertHeadlineModel as BertHeadlineModel
    from qhg.models.transformer.t5_model import T5HeadlineModel as T5HeadlineModel
    from qhg.models.word_model import WordModel as WordModel
    from qhg.text.styles import Style as Style
    from qhg.training.run import train as train

__version__ = "0.1.0"

_HOMES = {
    "BasePreprocessor": "qhg.data.preprocessors.base",
    "BertHeadlineModel": "qhg.models.transformer.bert_model",
    "Candidate": "qhg.generation.candidate",
    "Controls": "qhg.generation.controls",
    "Corpus": "qhg.data.corpus",
    "DASeq2Seq": "qhg.models.copying.model",
    "HeadlineModel": "qhg.models.base",
    "InputError": "qhg.errors",
    "Preprocessor": "qhg.data.preprocessors.words",
    "Style": "qhg.text.styles",
    "SubwordPreprocessor": "qhg.data.preprocessors.subwords",
    "T5HeadlineModel": "qhg.models.transformer.t5_model",
    "WordModel": "qhg.models.word_model",
    "build_vocabulary": "qhg.data.preprocessors.words",
    "compare": "qhg.evaluation.comparison",
    "evaluate": "qhg.evaluation.metrics",
    "export": "qhg.generation.export.saved_model",
    "load": "qhg.models.storage",
    "prepare": "qhg.data.preparation",
    "train": "qhg.training.run",
}
_MODULES = ("abtest", "baselines", "layers", "ratings")
__all__ = sorted([*_HOMES, *_MODULES])

_SAVED_CLASSES = {
    "ABS": "qhg.baselines",
    "BertHeadlineModel": _HOMES["BertHeadlineModel"],
    "CopyingDecoder": "qhg.models.copying.decoder",
    "DASeq2Seq": _HOMES["DASeq2Seq"],
    "PaperDASeq2Seq": "qhg.models.daseq2seq",
    "Distraction": "qhg.baselines",
    "FlatSeq2Seq": "qhg.baselines",
    "FusedAdam": "qhg.ops.keras_internals",
    "T5HeadlineModel": _HOMES["T5HeadlineModel"],
    "DistributedSelfAttention": "qhg.layers",
    "GlobalSelfAttention": "qhg.layers",
    "HierarchicalEncoder": "qhg.layers",
    "VocabularyGateDecoder": "qhg.layers",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"qhg.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'qhg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _register_with_keras(keras: Any) -> None:
    """Lets `keras.saving.load_model` find our classes after a bare `import qhg`.

    Keras imports no module that a file names, and importing Keras here would slow every command.
    One of our own modules may be what is importing Keras, so each class is imported only when a
    file asks for it. Its decorator then replaces the stand-in.
    """
    for name, home in _SAVED_CLASSES.items():
        keras.saving.get_custom_objects().setdefault(f"qhg>{name}", _stand_in(name, home))


def _stand_in(name: str, home: str) -> type:
    def from_config(config: dict[str, Any]) -> Any:
        return getattr(importlib.import_module(home), name).from_config(config)

    return type(name, (), {"from_config": staticmethod(from_config)})


def _reuse_memory() -> None:
    """Without oneDNN, TensorFlow maps each large tensor afresh, which takes a third of a step.

    It reads these when it runs its first operation, so it may be imported already.
    """
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    # That allocator would stop at 64 GiB.
    os.environ.setdefault("TF_CPU_BFC_MEM_LIMIT_IN_MB", str(2**24))


_reuse_memory()
wrapt.register_post_import_hook(_register_with_keras, "keras")
