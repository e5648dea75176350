"""Times OpenNMT-tf's attentional GRU. It runs in its own environment, where qhg is not installed.

It gets our batches, in our order, so that it pads no more than we do. It trains with its own
`Trainer` and LazyAdam, which is its quickest optimizer, and with oneDNN on.
"""

import json
import resource
import sys
import time
from typing import Any

import opennmt
import tensorflow as tf
import tensorflow_addons as tfa


def build(job: dict[str, Any], **decoding: Any) -> Any:
    cell = tf.keras.layers.GRUCell
    model = opennmt.models.SequenceToSequence(
        opennmt.inputters.WordEmbedder(job["embedding_dim"]),
        opennmt.inputters.WordEmbedder(job["embedding_dim"]),
        opennmt.encoders.RNNEncoder(1, job["hidden_dim"], True, dropout=0.2, cell_class=cell),
        opennmt.decoders.AttentionalRNNDecoder(
            1,
            2 * job["hidden_dim"],
            opennmt.layers.CopyBridge,
            tfa.seq2seq.LuongAttention,
            cell,
            dropout=0.2,
        ),
    )
    files = {name: job[name] for name in ("source_vocabulary", "target_vocabulary")}
    optimizer = {"optimizer": "LazyAdam", "optimizer_params": {"global_clipnorm": 5}}
    model.initialize(files, {"learning_rate": 0.001, **optimizer, **decoding})
    return model


def fit(job: dict[str, Any]) -> dict[str, float]:
    model = build(job)
    batches = model.examples_inputter.make_evaluation_dataset(
        job["articles"], job["headlines"], job["batch_size"]
    )
    trainer = opennmt.training.Trainer(model, model.get_optimizer())
    # Its public loop gives no time for each step, and adds logging.
    trainer._training_stats = opennmt.training.TrainingStats(model, trainer._optimizer)
    ends = [time.perf_counter() for loss in trainer._steps(batches) if float(loss)]
    ends = ends[job["warm_up_steps"] - 1 :]
    return {"articles_per_second": job["batch_size"] * (len(ends) - 1) / (ends[-1] - ends[0])}


def decode(job: dict[str, Any]) -> dict[str, float]:
    lengths = dict.fromkeys(("minimum_decoding_length", "maximum_decoding_length"), job["words"])
    model = build(job, beam_width=job["beam_size"], **lengths)
    batches = model.features_inputter.make_inference_dataset(
        job["articles"], job["batch_size"], length_bucket_width=0
    )
    infer = tf.function(model.infer, input_signature=[batches.element_spec])
    infer(next(iter(batches)))
    start = time.perf_counter()
    articles = sum(len(infer(batch)["tokens"].numpy()) for batch in batches)
    return {"articles_per_second": articles / (time.perf_counter() - start), "words": job["words"]}


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    result = {"fit": fit, "decode": decode}[given["task"]](given)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(json.dumps(result | {"peak_gib": peak}))
