"""The settings of a training run, and the presets that supply their defaults."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Self

from qhg.errors import InputError

# Each `--model`'s class, and the arguments that make it that model.
ARCHITECTURES: dict[str, tuple[str, dict[str, Any]]] = {
    "daseq2seq_copy": ("DASeq2Seq", {"copy": True}),
    "daseq2seq": ("DASeq2Seq", {"copy": False}),
    "seq2seq_hierarchical": ("DASeq2Seq", {"self_attention": None, "vocabulary_gate": False}),
    "seq2seq_flat_attention": ("FlatSeq2Seq", {"attention": True}),
    "seq2seq_flat": ("FlatSeq2Seq", {"attention": False}),
    "distraction": ("Distraction", {}),
    "abs": ("ABS", {}),
}
MODELS = tuple(ARCHITECTURES)
PRECISIONS = ("bfloat16", "float16")
STRATEGIES = ("mirrored", "multi_worker")
SCHEDULES = ("constant", "cosine")
SELF_ATTENTIONS = ("distributed", "global", "none")
SCORE_SCALINGS = ("normalized", "sqrt", "none")

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "embedding_dim": 300,
        "hidden_dim": 600,
        "output_size": 0,
        "max_words": 2500,
        "epochs": 16,
        "learning_rate": 0.001,
        "schedule": "constant",
    },
    "small": {
        "embedding_dim": 128,
        "hidden_dim": 128,
        "output_size": 15_000,
        "max_words": 250,
        "epochs": 4,
    },
    "tiny": {
        "embedding_dim": 32,
        "hidden_dim": 32,
        "output_size": 2000,
        "max_words": 120,
        "epochs": 3,
        "batch_size": 16,
        "learning_rate": 0.005,
    },
}
# A copying model finds most words in the article, so a smaller output layer loses nothing.
_SMALL_COPY_OUTPUT_SIZE = 4000
_SIZES = ("embedding_dim", "hidden_dim", "output_size")
_MAY_CHANGE = """epochs patience rouge_pairs max_minutes checkpoint_minutes strategy jit_compile
deterministic""".split()
_FINE_TUNING: dict = {"epochs": 6, "batch_size": 16, "learning_rate": 0.0005, "schedule": "cosine"}
_ADAPTING: dict = {"epochs": 2, "batch_size": 8, "learning_rate": 0.0015, "schedule": "cosine"}
_DEFAULTS: dict[str, Any] = {"batch_size": 64, "learning_rate": 0.002, "schedule": "cosine"}


def _first_score_scaling(settings: Mapping[str, Any]) -> str | None:
    """What a run had that began before `score_scaling` existed."""
    if settings["init_from"] or not settings["model"].startswith("daseq2seq"):
        return None
    scaled = settings["scale_self_attention"]
    scaled = settings["model"] == "daseq2seq_copy" if scaled is None else scaled
    return "sqrt" if scaled and settings["self_attention"] != "global" else "none"


def _setting(help: str, default: Any = None, *, of_model: bool = False) -> Any:
    return dataclasses.field(default=default, metadata={"help": help, "of_model": of_model})


def _model_setting(help: str) -> Any:
    return _setting(help, of_model=True)


@dataclasses.dataclass(frozen=True)
class TrainingSettings:
    """Each field is a flag of `qhg train`. A field left at None takes the preset's value."""

    model: str = _setting(f"One of {', '.join(MODELS)}. daseq2seq is the paper's.", MODELS[0])
    preset: str = _setting(f"Model size and training defaults: {', '.join(PRESETS)}.", "small")
    init_from: str | None = _setting(
        "Model to fine-tune: `bundled`, `zh-large`, `en`, a folder or a file."
    )
    backbone: str | None = _setting("BERT or T5 checkpoint: a Hugging Face name or a folder.")
    epochs: int | None = _setting("Number of training epochs.")
    patience: int | None = _setting("Stop after this many epochs without a lower dev perplexity.")
    rouge_pairs: int = _setting("Number of dev pairs scored with ROUGE each epoch; 0 is off.", 200)
    max_minutes: float | None = _setting("Save and stop after this long. Run again to resume.")
    checkpoint_minutes: float = _setting("Minutes between checkpoints within an epoch.", 5.0)
    seed: int = _setting("Random seed for weights, dropout, batches and word2vec.", 0)
    batch_size: int | None = _setting("Number of pairs per training step.")
    learning_rate: float | None = _setting("Adam's learning rate; the peak of a cosine schedule.")
    schedule: str | None = _setting(f"Learning rate schedule: {' or '.join(SCHEDULES)}.")
    embeddings: str | None = _setting("Pretrained word2vec, GloVe or gensim vectors to start from.")
    word2vec_epochs: int = _setting("Epochs of word2vec training; 0 uses random embeddings.", 5)
    style_weights: str = _setting("Sampling weight per style: editor=2,statement=0.5.", "")

    embedding_dim: int | None = _model_setting("Dimension of the word embeddings.")
    hidden_dim: int | None = _model_setting("Units per encoder GRU. The decoder has twice as many.")
    output_size: int | None = _model_setting("Size of the output vocabulary; 0 uses all words.")
    max_words: int | None = _setting("Truncate articles to this many words, or subwords.")
    dropout: float | None = _setting("Dropout rate. By default 0.2, or the fine-tuned model's.")
    label_smoothing: float | None = _setting("Label smoothing factor, such as 0.1.")
    self_attention: str | None = _model_setting(f"One of {', '.join(SELF_ATTENTIONS)}.")
    similarity: str | None = _model_setting("Similarity η in equation 11: bilinear, dot or tanh.")
    score_scaling: str | None = _model_setting(
        "Scaling of self-attention scores: normalized, sqrt, or none (as in equations 8 and 11)."
    )
    scale_self_attention: bool | None = _model_setting("False is the same as score_scaling=none.")
    vocabulary_gate: bool | None = _model_setting("Gate between question words and generic words.")
    gate_loss: str | None = _model_setting("full (cross-entropy) or literal (as in equation 20).")
    styles: bool | None = _model_setting("Condition the decoder on each pair's style.")
    traits: bool | None = _model_setting(
        "Condition the decoder on the headline's overlap with the article, length and ending."
    )
    question_types: bool | None = _model_setting("Condition the decoder on the question type.")
    word_features: bool | None = _model_setting("Add count, rarity, position and class features.")
    salience_weight: float | None = _model_setting("Loss weight for predicting the copied words.")
    cell: str | None = _model_setting("Encoder GRU variant: paper (equation 7) or cudnn.")

    train_share: float = _setting("Train on a fixed subset of this fraction of the pairs.", 1.0)
    sampled_words: int | None = _setting("Sampled softmax size, such as 2000. Faster on a CPU.")
    mixed_precision: str | None = _setting(f"Use mixed precision: {' or '.join(PRECISIONS)}.")
    jit_compile: bool = _setting("Compile the training step with XLA. Meant for GPUs.", False)
    strategy: str | None = _setting(f"tf.distribute strategy: {' or '.join(STRATEGIES)}.")
    deterministic: bool = _setting("Make a GPU repeat its results exactly. Slower.", False)

    def __post_init__(self) -> None:
        choices = {
            "model": MODELS,
            "preset": tuple(PRESETS),
            "schedule": SCHEDULES,
            "self_attention": SELF_ATTENTIONS,
            "score_scaling": SCORE_SCALINGS,
            "mixed_precision": PRECISIONS,
            "strategy": STRATEGIES,
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (*allowed, None):
                raise InputError(f"{name} must be one of {', '.join(allowed)}.")
        positive = ["epochs", "max_minutes", "checkpoint_minutes", "batch_size", "learning_rate"]
        for name in (*positive, "patience", "embedding_dim", "hidden_dim", "max_words"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}.")
        counts = ["seed", "word2vec_epochs", "rouge_pairs", "output_size", "sampled_words"]
        for name in (*counts, "salience_weight"):
            if (value := getattr(self, name)) is not None and not value >= 0:
                raise InputError(f"{name} must be 0 or more, not {value}.")
        for name in ("dropout", "label_smoothing"):
            if (value := getattr(self, name)) is not None and not 0 <= value < 1:
                raise InputError(f"{name} must be at least 0 and below 1, not {value}.")
        fixed = [*self._architecture(), *["embeddings"] * bool(self.embeddings)]
        if self.init_from and fixed:
            raise InputError(f"{', '.join(fixed)} cannot be set with init_from.")
        if self.backbone:
            self.check_for_adapters()
        if not 0 < self.train_share <= 1:
            raise InputError(f"train_share must be above 0 and at most 1, not {self.train_share}.")
        if self.jit_compile and (self.cell == "cudnn" or self.strategy):
            raise InputError("jit_compile cannot be combined with cell=cudnn or a strategy.")
        unused = [name for name in self._architecture() if name not in _SIZES]
        if unused and not self.model.startswith("daseq2seq"):
            raise InputError(f"{', '.join(unused)} cannot be set for the baseline {self.model}.")
        self.weight_of_style()

    def check_for_adapters(self) -> None:
        """A pretrained backbone brings its own sizes, and only its adapters are trained."""
        names = "embeddings dropout label_smoothing sampled_words".split()
        given = [*self._architecture(), *(name for name in names if getattr(self, name))]
        given += ["mixed_precision=float16"] * (self.mixed_precision == "float16")
        given += ["model"] * (self.model != MODELS[0])
        given += ["init_from"] * bool(self.backbone and self.init_from)
        if given:
            raise InputError(f"{', '.join(given)} cannot be set for a model with a backbone.")

    def resolved(self) -> Self:
        """Returns a copy with the preset's values, or those for fine-tuning, filled in."""
        defaults = _DEFAULTS | (_FINE_TUNING if self.init_from else PRESETS[self.preset])
        if self.backbone:
            defaults = _ADAPTING
        elif self.model == "daseq2seq_copy" and self.preset == "small" and not self.init_from:
            defaults["output_size"] = _SMALL_COPY_OUTPUT_SIZE
        missing = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return dataclasses.replace(self, **missing)

    def model_arguments(self) -> dict[str, Any]:
        """The keyword arguments of the model's class."""
        arguments = self._architecture() | self.adjustable() | ARCHITECTURES[self.model][1]
        if self.self_attention == "none":
            arguments["self_attention"] = None
        return arguments | {"output_size": self.output_size or None}

    def adjustable(self) -> dict[str, Any]:
        """The model's settings that no weight depends on, which fine-tuning may change."""
        names = ("dropout", "max_words", "sampled_words", "label_smoothing")
        given = {name: getattr(self, name) for name in names}
        return {name: value for name, value in given.items() if value is not None}

    def _architecture(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(self) if field.metadata["of_model"])
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def weight_of_style(self) -> dict[str, float]:
        try:
            entries = (entry.rsplit("=", 1) for entry in self.style_weights.split(",") if entry)
            weights = {style.strip(): float(weight) for style, weight in entries}
            if all(0 <= weight < math.inf for weight in weights.values()):
                return weights
        except ValueError:
            pass
        raise InputError(
            f"style_weights must look like editor=2,statement=0.5, not {self.style_weights!r}."
        )

    def resuming(self, earlier: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Returns these and a run's `earlier` settings, with the score scaling that it began on."""
        stored = {"score_scaling": _first_score_scaling(earlier), **earlier}
        if self.score_scaling or self.init_from or self.model != stored["model"]:
            return self, stored
        return dataclasses.replace(self, score_scaling=stored["score_scaling"]), stored

    def differences(self, earlier: Mapping[str, Any]) -> list[str]:
        """Describes what rules out resuming a run that had the `earlier` settings."""
        # A run that began before a setting existed had its default.
        earlier = {field.name: field.default for field in dataclasses.fields(self)} | dict(earlier)
        return [
            f"{name} was {earlier[name]} and is now {value}"
            for name, value in dataclasses.asdict(self).items()
            if name not in _MAY_CHANGE and earlier[name] != value
        ]

    def as_flags(self) -> list[str]:
        given = dataclasses.asdict(self).items()
        return [f"--{name}={value}" for name, value in given if value not in (None, "")]
