"""What a GPU needs, as far as a CPU can show it, and the command that checks a real one."""

import numpy as np
import pytest
import tensorflow as tf
from keras.src.backend.tensorflow import rnn

import qhg
from qhg.cli import check_gpu
from qhg.cli.main import main
from qhg.data.encoding import stack_padded
from qhg.layers import HierarchicalEncoder, gru
from qhg.text.vocabulary import EOS_ID
from qhg.training.device_paths import PATHS, Outcome
from qhg.training.trial import run_trial

OUTCOME = Outcome([3.0, 2.0], [1.0, 0.01], 50.0, [-4.0, -5.0], 20.0)


def articles_of(lengths):
    rows = [[word for n in row for word in [9] * (n - 1) + [EOS_ID]] for row in lengths]
    return stack_padded([np.array(row, np.int32) for row in rows])


@pytest.mark.parametrize(
    "lengths", [[[3, 1, 6, 2, 5, 5, 1], [4, 4, 2, 9], [2, 7, 1, 1, 3, 3, 6, 2], []], [[1]]]
)
def test_the_encoder_takes_a_step_a_word_of_the_longest_sentence(lengths, monkeypatch):
    ids, random, steps = articles_of(lengths), np.random.default_rng(0), []
    vectors = tf.Variable(random.normal(size=(*ids.shape, 3)).astype("float32"))
    encoder = HierarchicalEncoder(4)
    encoder.build(vectors.shape)
    encoder.set_weights([random.normal(size=weight.shape) for weight in encoder.weights])
    usual = gru.gru_step
    monkeypatch.setattr(gru, "gru_step", lambda *given: steps.append(1) or usual(*given))

    def outputs_and_gradients():
        with tf.GradientTape() as tape:
            encoded = encoder(vectors, ids)
            words, summary = encoded["word_states"][ids > 0], encoded["summary"][ids.any(axis=1)]
            outputs = [words, summary, encoded["sentence_states"]]
            loss = sum(tf.reduce_sum(tf.sin(3 * output)) for output in outputs)
        return outputs + tape.gradient(loss, [vectors, *encoder.weights])

    ragged = outputs_and_gradients()
    assert len(steps) == 2 * (max(sum(lengths, [])) + max(map(len, lengths)))
    monkeypatch.setattr(gru, "needs_fixed_shapes", lambda: True)
    for found, expected in zip(ragged, outputs_and_gradients(), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


def test_the_searchs_bookkeeping_is_on_the_host_and_its_model_is_not(corpus, articles):
    model = qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=8, hidden_dim=8)
    model.generate(articles[0])
    functions = model.generator._search._graph.graph.as_graph_def().library.function
    step = max((each.node_def for each in functions), key=len)
    on_host = [node.op for node in step if "CPU" in node.device]
    assert {"LowerBound", "TopKV2"} <= set(on_host)
    assert "MatMul" not in on_host and len(on_host) > len(step) / 2


def test_no_dataset_waits_for_tf_datas_tuner(corpus, pairs):
    preprocessor = qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=8, hidden_dim=8).preprocessor
    texts = [[pair[name] for pair in pairs[:2]] for name in ("article", "headline")]
    datasets = [preprocessor.dataset(*texts, shuffle=each) for each in (True, False)]
    for dataset in (*datasets, corpus.dataset("train").take(1)):
        assert dataset.options().autotune.enabled is False


def test_an_export_is_traced_without_cudnn(corpus, monkeypatch, tmp_path):
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    model = qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=4, hidden_dim=4, cell="cudnn")
    layer, found = model.encoder.word_forward.gru, []

    def has_cudnn():
        traced = tf.function(lambda inputs: layer(inputs), autograph=False)
        return "CudnnRNN" in str(
            traced.get_concrete_function(tf.ones((2, 3, 4))).graph.as_graph_def()
        )

    def save(*_):
        found.append(has_cudnn())
        raise InterruptedError

    monkeypatch.setattr(tf.saved_model, "save", save)
    monkeypatch.setattr("qhg.generation.export.saved_model.ArticleReader", lambda model: None)
    with pytest.raises(InterruptedError):
        qhg.export(model, tmp_path)
    assert found == [False] and has_cudnn()


def test_a_deterministic_run_tells_tensorflow_before_it_starts(corpus, monkeypatch, tmp_path):
    def enable():
        raise InterruptedError

    monkeypatch.setattr(tf.config.experimental, "enable_op_determinism", enable)
    with pytest.raises(InterruptedError):
        qhg.train(corpus, tmp_path / "run", deterministic=True)
    assert not (tmp_path / "run").exists()


@pytest.fixture
def check(monkeypatch, capsys):
    """Runs the command on a pretended `gpu`, with `trial` in this process."""
    monkeypatch.setattr("qhg.cli.main._send_notes_to_standard_error", lambda: None)
    monkeypatch.setattr(check_gpu, "_in_new_process", lambda function, *given: function(*given))

    def run(flags, gpu, trial):
        monkeypatch.setattr(check_gpu, "_find_gpu", lambda backend: gpu)
        monkeypatch.setattr(check_gpu, "_trial", trial)
        return main(["check-gpu", *flags.split()]), *capsys.readouterr()

    return run


def test_without_a_gpu_the_check_says_so_and_can_run_on_the_cpu(check):
    status, _, notes = check("", None, None)
    assert status == 1 and "No GPU was found" in notes
    flags = "--allow_cpu --preset=tiny --paths=default"
    status, table, _ = check(flags, None, lambda path, preset, on_gpu: run_trial(path, preset))
    assert status == 0 and "no GPU was found" in table and table.endswith(" ok\n")


@pytest.mark.parametrize(
    "fault",
    [{"losses": [3.0, np.nan]}, {"gradients": [1.0, 0.012]}, {"scores": [-4.0, -np.inf]}, None],
)
def test_the_check_names_a_path_that_disagrees_or_stops(check, fault):
    def trial(path, preset, on_gpu):
        assert on_gpu or path == path.plain()
        if path.jit_compile and not fault:
            raise RuntimeError("Out of memory.")
        return OUTCOME._replace(**fault) if path.jit_compile else OUTCOME

    status, table, notes = check("", "Pretended GPU", trial)
    assert status == 1 and notes.endswith("These paths failed: xla.\n")
    assert table.count(" ok\n") == len(PATHS) - 1
    assert f"FAILED: {next(iter(fault or ['stopped']))}" in table
