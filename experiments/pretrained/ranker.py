"""Measures judged candidates as a model's search would, so that its ranker can be fitted."""

import numpy as np
import pandas

from experiments.pretrained import batches
from experiments.pretrained.critic import Judged
from qhg.generation.generator import Traced
from qhg.generation.own_critic import measure
from qhg.models.transformer.adapted_model import AdaptedModel
from qhg.ops.common import Tensor


def table_of(model: AdaptedModel, judged: Judged) -> pandas.DataFrame:
    """A row a headline: its article's number, its verdict and its features."""

    def read(batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        logits = model.judge(model.read(batch["article"]), batch["headline"][:, None])
        return model(batch)["log_likelihood"][0], logits[0, 0]

    traced, table = Traced(read), []
    for number, (article, rows) in enumerate(judged.items()):
        examples = [batches.encoded(model.preprocessor, article, text) for text, _ in rows]
        scores, logits = traced(model.preprocessor.batch([batches.packed(examples)]))
        owners = np.repeat(range(len(rows)), [len(each["headline"]) for each in examples])
        own = owners == np.arange(len(rows))[:, None]
        features = measure(logits[own.argmax(axis=1)], scores, own)
        columns = {name: values.numpy() for name, values in features.items()}
        table.append(
            pandas.DataFrame({"verdict": [row[1] for row in rows], **columns}).assign(
                article=number
            )
        )
    return pandas.concat(table, ignore_index=True)
