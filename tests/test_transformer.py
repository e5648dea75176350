"""The layers on a backbone, against NumPy and against each other. No graph is traced."""

import io
import zipfile

import h5py
import keras
import numpy as np
import pytest
import tiny_bert
import tiny_t5
from scipy.special import log_softmax, ndtr, softmax

import qhg
from experiments.pretrained.batches import packed
from qhg.models import storage
from qhg.models.transformer.critic import VerdictHead, normalized
from qhg.models.transformer.packing import Steps
from qhg.models.transformer.pointer import Alignment, GatedPointer
from qhg.text.article import Article

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(0, 1, shape).astype(np.float32)


def randomized(layer, spread=1.0):
    for weight in getattr(layer, "saved_weights", layer.weights):
        weight.assign(spread * normal(*weight.shape))
    return layer


def projected(layer, inputs):
    return inputs @ layer.kernel.numpy() / 4 + layer.bias.numpy()


def aligned(article, written):
    """Each step's runs, cursor and cues, one position at a time."""
    covered, places = np.zeros(len(article)), range(len(article))
    for end in range(1, len(written) + 1):
        runs = np.array(
            [
                sum(
                    size <= min(end, at + 1)
                    and written[end - size : end] == article[at + 1 - size : at + 1]
                    for size in range(1, 6)
                )
                for at in places
            ]
        )
        cursor = np.where(runs > 0, np.exp(2.0 * runs), 0)
        cursor /= cursor.sum() or 1
        covered = covered + cursor
        cues = [
            [
                *(at > 0 and runs[at - 1] >= size for size in (1, 2, 3)),
                cursor[at - 1] if at else 0,
                cursor[:at].sum(),
                cursor[max(at - 8, 0) : at].sum(),
                min(covered[at], 1),
            ]
            for at in places
        ]
        yield [runs.max() >= size for size in range(1, 6)], cursor, cues


def test_alignment_follows_the_longest_run_within_each_packed_headline():
    start, end = 1, 2
    article = [5, 6, 7, 8, 9, 3, 5, 6, 4, 7, 8, 11, 12, end, 0, 0]
    headlines = [[5, 6, 7, 8, 9, 3, 10, 5], [6, 4, 4, 12]]
    row = np.array([[*headlines[0], end, *headlines[1], end]], np.int32)
    steps = Steps.before(row, start, end)
    assert steps.positions.numpy().tolist() == [[*range(9), *range(5)]]
    found = Alignment.of(np.array([article], np.int32), steps.ids[None], steps.earlier[None])
    wanted = [step for each in headlines for step in aligned(article, [start, *each])]
    for ours, theirs in zip(found, zip(*wanted, strict=True), strict=True):
        np.testing.assert_allclose(ours[0], np.array(theirs, float), atol=1e-5)


def test_the_pointer_shares_one_distribution_among_its_three_branches():
    ids, asks = [4, 1, 7, 2, 8], np.array([True, False, False, True, False])
    pointer = randomized(GatedPointer(6, 9, ids, asks), 0.3)
    states, embeddings, article = normal(2, 3, 6), normal(9, 6), normal(2, 4, 6)
    cues, copyable = normal(2, 3, 4, 7), np.array([[1, 1, 1, 0], [1, 0, 1, 0]], bool)
    written, copied = pointer(states, embeddings, pointer.keys(article), cues, copyable)

    gate = softmax(projected(pointer.gate, states), axis=-1)
    logits = (projected(pointer.transform, states) @ embeddings.T + pointer.piece_bias.numpy())[
        ..., ids
    ]
    for branch, own in enumerate([asks, ~asks]):
        wanted = gate[..., branch, None] * softmax(logits[..., own], axis=-1)
        np.testing.assert_allclose(written.numpy()[..., own], wanted, atol=1e-5)
    inner = np.maximum(projected(pointer.key_inner, article), 0)
    keys = projected(pointer.key, np.concatenate([article, inner], axis=-1))
    scores = projected(pointer.query, states) @ keys.transpose(0, 2, 1) / 16
    scores += np.einsum("bsc,bspc->bsp", projected(pointer.cue_weights, states), cues)
    wanted = gate[..., 2:] * softmax(np.where(copyable[:, None], scores, -np.inf), axis=-1)
    np.testing.assert_allclose(copied, wanted, atol=1e-5)


def verdicts_on(head, states, log_probabilities):
    """`VerdictHead`'s equations, for one headline."""

    def dense(layer, inputs):
        return inputs @ layer.kernel.numpy() + layer.bias.numpy()

    states = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
    states = (states - head.mean.numpy()) / head.deviation.numpy()
    surprise, place = np.log(1 - log_probabilities), np.arange(1, len(states) + 1)
    cues = surprise, [0, *surprise[:-1]], np.exp(log_probabilities), place / 25, place == place[-1]
    x = dense(head.reader, states) / 2 + dense(head.cue_reader, 2 * np.column_stack(cues))
    x *= (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2  # GELU's tanh form.
    around = np.pad(x, [(1, 1), (0, 0)])
    h = x + np.maximum(dense(head.convolution, np.hstack([around[:-2], x, around[2:]])), 0)
    hidden = dense(head.hidden, np.concatenate([h.max(axis=0), h.mean(axis=0)]))
    return log_softmax(dense(head.verdicts, hidden * ndtr(hidden)))


def test_the_critic_equals_its_equations_whatever_pads_a_headline():
    head, lengths = randomized(VerdictHead(6), 0.2), [5, 3, 1]
    head.deviation.assign(RANDOM.uniform(0.5, 2, 6))
    states, scores = 30 * normal(3, 5, 6), -abs(normal(3, 5))
    real = np.arange(5) < np.array(lengths)[:, None]
    found = head({"states": states, "log_probabilities": scores, "real": real})
    for row, length in enumerate(lengths):
        wanted = verdicts_on(head, states[row, :length], scores[row, :length])
        np.testing.assert_allclose(found[row], wanted, atol=1e-4)


@pytest.fixture(scope="module", params=[tiny_bert, tiny_t5], ids=["bert", "t5"])
def tiny(request):
    return request.param


@pytest.fixture(scope="module")
def untaught(tiny, tmp_path_factory):
    """Every adapter is random. BERT can write "app" and [UNK], which "App" and 滞 are read as."""
    folder = tiny.write_backbone(tmp_path_factory.mktemp("backbone"))
    if tiny is tiny_t5:
        return randomized(qhg.T5HeadlineModel(folder, rank=2), 0.1)
    return randomized(qhg.BertHeadlineModel(folder, rank=2, output_pieces=["app", *"为图"]), 0.1)


def step_outputs(model, batch):
    outputs = model(batch)
    return np.dstack([outputs["log_likelihood"], normalized(outputs["critic_states"])])


def test_packed_and_padded_rows_give_what_each_pair_does_alone(untaught, tiny):
    reader, (article, other) = untaught.preprocessor, tiny.PAIRS
    pairs = reader.pairs([article, article, other * 2], [*tiny.PAIRS.values(), tiny.PAIRS[other]])
    *own, mate = map(reader.encode_pair, pairs)
    alone = np.concatenate([step_outputs(untaught, reader.batch([each]))[0] for each in own])
    together = step_outputs(untaught, reader.batch([mate, packed(own)]))[1]
    np.testing.assert_allclose(together, alone, atol=1e-4)


def test_headlines_that_start_alike_share_steps_and_score_as_they_do_alone(tmp_path):
    model = randomized(qhg.BertHeadlineModel(tiny_bert.write_backbone(tmp_path), rank=2), 0.2)
    reader, (article, other) = model.preprocessor, map(Article.from_text, tiny_bert.PAIRS)
    headlines = ["地铁为何延长？", "图书馆为何延长？", "地铁为何", "地铁为何延长？", "地铁延长吗？"]
    alone = [reader.batch([reader.encode_headlines(article, [each])]) for each in headlines]
    shared, mate = reader.encode_headlines(article, headlines), reader.encode_headlines(other, "吗")
    starts = {each[:size] for each in headlines for size in range(len(each) + 1)}
    assert len(shared["distinct_steps"]) == len(starts) < len(shared["headline"])
    np.testing.assert_allclose(
        step_outputs(model, reader.batch([mate, shared]))[1],
        np.concatenate([step_outputs(model, each)[0] for each in alone]),
        atol=1e-4,
    )


def test_cached_decoding_gives_each_token_the_probability_of_teacher_forcing(untaught, tiny):
    reader, (_, article) = untaught.preprocessor, tiny.PAIRS
    headlines = ["为何图书馆“滞纳金”用App？", "App图书馆为何“滞纳金”？用"]
    if tiny is tiny_t5:
        headlines = ["Why Elm?", "Elm Why?"]
    batch = reader([article] * 2, headlines)
    wanted, ids = untaught(batch)["log_likelihood"].numpy(), batch["headline"]
    tokens = [[*reader.tokenize(each), reader.end] for each in headlines]
    read = reader.article_tokens(Article.from_text(article, None, reader.language.code))

    memory, state = untaught.encode({k: v[:1] for k, v in batch.items()}, np.zeros((1, 2, 0)))
    last = np.full((1, 2), reader.start_id, np.int32)
    for step in range(min(map(len, tokens))):
        written, copied, state = untaught.decode_step(memory, state, last, 0 * last)
        for row, token in enumerate(each[step] for each in tokens):
            found = written.numpy()[0, row, [each == token for each in reader.tokens]].sum()
            if copied is not None:
                found += copied.numpy()[0, row, [each == token for each in read]].sum()
            assert np.log(found) == pytest.approx(wanted[row, step], abs=1e-3)
        last = ids[None, :, step]


def test_bfloat16_holds_the_backbone_alone_and_writes_nearly_the_same(untaught, tiny):
    half = untaught.copy(dtype="mixed_bfloat16")
    assert {weight.dtype for weight in half.frozen_weights} == {"bfloat16"}
    assert {weight.dtype for weight in half.saved_weights} == {"float32"}
    batch = half.preprocessor(list(tiny.PAIRS), list(tiny.PAIRS.values()))
    np.testing.assert_allclose(step_outputs(half, batch), step_outputs(untaught, batch), atol=0.3)
    memory, state = half.encode(batch, np.zeros((2, 1, 0)))
    first = np.full((2, 1), half.preprocessor.start_id, np.int32)
    *_, following = half.decode_step(memory, state, first, 0 * first)
    before, after = ([x.dtype for x in keras.tree.flatten(each)] for each in (state, following))
    assert before == after  # As the search's loop needs.


def test_a_file_holds_the_adapters_and_the_critic_and_no_frozen_weight(untaught, tmp_path):
    ranker = {"bias": 0.0, "weights": {"critic_good": 1.0}}
    model = untaught.copy(ranker=ranker, dtype="mixed_bfloat16")
    storage.save_for_use(model, file := tmp_path / "model.keras")
    loaded = qhg.load(file)
    assert loaded.ranker == ranker
    for ours, theirs in zip(loaded.weights, untaught.weights, strict=True):
        np.testing.assert_array_equal(ours.numpy(), theirs.numpy())
    sizes = []
    with zipfile.ZipFile(file) as archive:
        stored = h5py.File(io.BytesIO(archive.read("model.weights.h5")))
    stored.visititems(lambda name, entry: sizes.append(getattr(entry, "size", 0)))
    assert sum(sizes) == sum(weight.numpy().size for weight in model.saved_weights)
    with pytest.raises(qhg.InputError, match="same rank"):
        untaught.copy(rank=3)
