"""TensorBoard logs of a run."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from qhg.data.pairs import Pair

_MARKDOWN_SIGNS = {ord(sign): f"&#{ord(sign)};" for sign in "|\\`*_[]\n"}


def write_evaluation(
    directory: Path,
    step: int,
    metrics: Mapping[str, float],
    samples: Sequence[Pair],
    headlines: Sequence[str],
) -> None:
    """Logs the metrics, and a table of the `samples`' real headlines beside the generated ones."""
    writer = tf.summary.create_file_writer(str(directory))
    with writer.as_default(step):
        for name, value in metrics.items():
            tf.summary.scalar(name, value)
        rows = [
            f"| {_cell(pair.headline)} | {_cell(headline)} |"
            for pair, headline in zip(samples, headlines, strict=True)
        ]
        tf.summary.text("headlines", "\n".join(["| Real | Generated |", "| --- | --- |", *rows]))
    writer.close()


def _cell(text: str) -> str:
    return html.escape(text).translate(_MARKDOWN_SIGNS)
