"""The habits of a Keras user: raw text, weights, stock callbacks, scores and the summary."""

import functools
import io
import json
import re
import zipfile

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_equal

import qhg

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SIZES = {"embedding_dim": 6, "hidden_dim": 4, "dropout": 0, "max_words": 24}


@pytest.fixture(scope="module")
def text(pairs):
    return [pair["article"] for pair in pairs[:6]], [pair["headline"] for pair in pairs[:6]]


@pytest.fixture(scope="module")
def vocabulary(text):
    return qhg.build_vocabulary(*text)


@pytest.fixture(scope="module")
def tiny(vocabulary):
    """Compiled once, since each trace of a step takes a second or more."""
    model = qhg.baselines.ABS(vocabulary, **SIZES)
    model.compile(optimizer=keras.optimizers.SGD(0.5))
    return model


@pytest.fixture(scope="module")
def copier(vocabulary):
    return qhg.DASeq2Seq(vocabulary, copy=True, traits=False, **SIZES)


def batched(*columns):
    return tf.data.Dataset.from_tensor_slices(columns).batch(4)


def fitted(model, *data, **options):
    """The weights that `fit` ends with. The model gets its own back."""
    start = model.get_weights()
    model.fit(*data, verbose=0, **options)
    found = np.concatenate([*map(np.ravel, model.get_weights())])
    model.set_weights(start)
    return found


FORMS = {
    "tuple": tuple,
    "array": np.array,
    "bytes": lambda texts: np.array([text.encode() for text in texts], object),
    "tensor": tf.constant,
    "shuffled index": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "one-column frame": lambda texts: pd.DataFrame({"text": texts}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_column_trains_as_a_list_does(tiny, text, form):
    options = {"batch_size": 4, "shuffle": False}
    assert_allclose(
        fitted(tiny, *map(FORMS[form], text), **options), fitted(tiny, *text, **options)
    )


def test_a_dataset_of_strings_trains_as_lists_do(tiny, text):
    wanted = fitted(tiny, *text, batch_size=4, epochs=2, shuffle=False)
    assert not np.allclose(wanted, fitted(tiny, *text, batch_size=4, shuffle=False))
    assert_allclose(fitted(tiny, batched(*text), epochs=2), wanted)
    assert_allclose(fitted(tiny, batched(*text).repeat(), steps_per_epoch=4), wanted)
    assert_allclose(fitted(tiny, batched(*text).map(tiny.preprocessor), epochs=2), wanted)


def test_shuffling_follows_the_global_seed(tiny, text):
    def with_seed(seed):
        keras.utils.set_random_seed(seed)
        return fitted(tiny, *text, batch_size=2, epochs=3)

    assert_equal(with_seed(0), with_seed(0))
    assert not np.allclose(with_seed(0), with_seed(1))


def test_validation_gives_what_evaluate_does(tiny, text):
    dev = tuple(column[3:] for column in text)
    for given in (
        {"validation_data": dev},
        {"validation_data": batched(*dev)},
        {"validation_split": 0.5},
    ):
        logged = tiny.fit(*text, batch_size=4, verbose=0, **given).history["val_perplexity"]
        assert_allclose(logged, tiny.evaluate(*dev, verbose=0, return_dict=True)["perplexity"])


def test_text_is_read_as_prepare_reads_it(corpus):
    pairs = list(corpus.pairs("train"))
    columns = pd.DataFrame(map(vars, pairs))
    text, style = (columns["article"], columns["headline"]), columns["style"]
    assert qhg.build_vocabulary(*text, style=style).get_config() == corpus.vocabulary.get_config()
    preprocessor = qhg.Preprocessor(corpus.vocabulary)
    assert preprocessor.pairs(*text, style) == pairs
    ours = preprocessor.dataset(*text, 7, style=style, seed=0)
    assert_equal(*(list(each.as_numpy_iterator()) for each in (ours, corpus.dataset("train", 7))))


def test_a_weight_multiplies_every_term_of_a_pairs_loss(copier, text):
    def total(rows, weights=None, **given):
        batch = copier.preprocessor(*([column[r] for r in rows] for column in text), weights)
        loss = copier.compute_loss(batch, y_pred=copier(batch), **given)
        return loss * np.count_nonzero(batch["headline"])

    wanted = 2 * total([0]) + 0.5 * total([2])
    assert_allclose(total([0, 1, 2], [2, 0, 0.5]), wanted, rtol=1e-5)
    assert_allclose(total([0, 1, 2], sample_weight=np.array([2, 0, 0.5])), wanted, rtol=1e-5)


def test_a_pair_of_weight_zero_teaches_nothing_and_is_not_measured(tiny, text):
    (articles, headlines), weights = text, [1.0, 0, 1, 0, 0, 0]
    # The same words in another order keep the length, which the mean divides by.
    spoiled = [h if w else h[-1] + h[:-1] for h, w in zip(headlines, weights, strict=True)]

    def after(headlines, **options):
        keras.utils.set_random_seed(0)
        return fitted(tiny, articles, headlines, batch_size=4, **options)

    assert_allclose(
        after(spoiled, sample_weight=weights), after(headlines, sample_weight=weights), atol=1e-6
    )
    assert not np.allclose(after(spoiled), after(headlines), atol=1e-4)
    measure = functools.partial(tiny.evaluate, verbose=0, return_dict=True)
    wanted = measure(articles[:3:2], headlines[:3:2])["perplexity"]
    assert_allclose(measure(*text, sample_weight=weights)["perplexity"], wanted, rtol=1e-5)
    assert_allclose(measure(batched(*text, weights))["perplexity"], wanted, rtol=1e-5)


def test_fixed_shapes_change_no_probability(copier, text):
    plain, padded = (copier.preprocessor(*text, fixed_shapes=each) for each in (False, True))
    assert padded["headline"].shape == padded["article"].shape == (6, 32)
    found = copier(padded)["log_likelihood"][:, : plain["headline"].shape[1]]
    assert_allclose(found, copier(plain)["log_likelihood"], atol=1e-5)


A, H = "青河地铁下月起延长运营时间。", "地铁为何延长运营？"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit([A, A]), "need their headlines"),
        (lambda m: m.fit([A, A], [H]), "2 articles but 1 headlines"),
        (lambda m: m.fit([], []), "no articles"),
        (lambda m: m.fit(pd.Series([A, None]), [H, H]), "Article 2 must be text"),
        (lambda m: m.fit([A, A], [H, " "]), "Headline 2 is blank"),
        (lambda m: m.fit([A], [A * 100]), "Headline 1 is over"),
        (lambda m: m.fit([A.encode("gbk")], [H]), "Article 1 is not UTF-8"),
        (lambda m: m.fit(["The night bus runs longer from May."], [H]), "not in Chinese"),
        (lambda m: m.fit(pd.DataFrame({"a": [A], "h": [H]}), [H]), "one column"),
        (lambda m: m.fit([A], [H], sample_weight=[1, 2]), "1 pairs but 2 weights"),
        (lambda m: m.fit([A], [H], sample_weight=[np.nan]), "Weight 1"),
        (lambda m: m.fit([A], [H], class_weight={0: 1}), "sample_weight"),
        (lambda m: m.fit([A], [H], validation_split=0.2), "leaves one side"),
        (lambda m: m.fit([A], [H], validation_data=([""], [H])), "validation_data: Article 1"),
        (lambda m: m.fit(batched([A], [H]).unbatch()), "must be batched"),
        (lambda m: m.fit(batched([A])), r"must give \(articles, headlines\)"),
        (lambda m: m.fit(batched([A], [H]), sample_weight=[1]), "brings its own"),
        (lambda m: m.fit(batched([A, ""], [H, H]), verbose=0), "Article 2 is blank"),
        (lambda m: m.predict(batched([A]).repeat()), "needs `steps`"),
        (lambda m: m.predict(m.preprocessor.dataset([A], [H])), "takes the articles' text"),
        (lambda m: m.score(A, H, style="poem"), "Unknown style 'poem'"),
        (lambda m: m.explain(A, H, prefix="为何"), "takes no controls"),
        (lambda m: m.compile("adam", "mse"), "leave out `loss`"),
        (lambda m: m.compile(loss=keras.losses.SparseCategoricalCrossentropy()), "`loss`"),
        (lambda m: m.compile(metrics=["accuracy"]), "leave out `metrics`"),
    ],
)
def test_a_mistake_is_refused_by_name(tiny, call, message):
    with pytest.raises(qhg.InputError, match=message):
        call(tiny)


def test_a_file_that_names_an_unused_loss_still_opens(tiny, tmp_path):
    tiny.save(tmp_path / "new.keras")
    with (
        zipfile.ZipFile(tmp_path / "new.keras") as new,
        zipfile.ZipFile(tmp_path / "old.keras", "w") as old,
    ):
        config = json.loads(new.read("config.json"))
        config["compile_config"]["loss"] = "mse"
        for name in new.namelist():
            old.writestr(name, json.dumps(config) if name == "config.json" else new.read(name))
    assert keras.saving.load_model(tmp_path / "old.keras").optimizer.learning_rate == 0.5


def test_stock_callbacks_know_that_a_lower_perplexity_is_better(tiny, text, tmp_path):
    stopper = keras.callbacks.EarlyStopping("val_perplexity")
    saver = keras.callbacks.ModelCheckpoint(
        tmp_path / "{epoch}.keras", "val_perplexity", save_best_only=True
    )
    slower = keras.callbacks.ReduceLROnPlateau("val_perplexity", patience=1)
    fitted(tiny, *text, validation_data=text, epochs=2, callbacks=[stopper, saver, slower])
    first, second = tiny.history.history["val_perplexity"]
    assert stopper.best == saver.best == slower.best == second < first


def test_fitting_several_models_raises_no_retracing_warning(vocabulary, text, caplog):
    model = qhg.baselines.ABS(vocabulary, **SIZES)
    model.train_step = lambda batch: {"words": tf.size(batch["article"])}
    batches = model.preprocessor.dataset(*text)
    for _ in range(6):
        model.compile()
        model.fit(batches, verbose=0)
    assert "retracing" not in caplog.text


def test_fine_tuning_a_loaded_model_on_text(copier, text, tmp_path):
    copier.save(tmp_path / "m.keras")
    model = qhg.load(tmp_path / "m.keras").for_corpus(qhg.build_vocabulary(*text, style="ours"))
    model.compile(optimizer=keras.optimizers.AdamW(0.02), run_eagerly=True)
    model.fit([A[-5:] * 2], [H], verbose=0)
    assert model.vocabulary.default_style == "ours"
    assert not np.allclose(model.encoder.weights[0], copier.encoder.weights[0])


def test_predict_answers_in_input_order(copy_model, pairs):
    articles = [pair["article"] for pair in pairs[:6]]
    wanted = copy_model.generate(articles)
    assert len(set(wanted)) == 6
    for given in pd.Series(articles), batched(articles), batched(articles, wanted):
        assert copy_model.predict(given, verbose=0) == wanted
    assert copy_model.predict(articles, batch_size=2, steps=2) == wanted[:4]


def test_score_is_each_pairs_mean_log_probability(tiny, text):
    losses = [tiny.test_on_batch([a], [h], return_dict=True) for a, h in zip(*text, strict=True)]
    assert_allclose(
        tiny.score(*text, batch_size=4), [-each["word_loss"] for each in losses], rtol=1e-5
    )
    assert tiny.score(text[0][1], text[1][1]) == pytest.approx(-losses[1]["word_loss"])


def test_score_ranks_an_articles_own_headline_first(copy_model, text):
    articles, headlines = text
    assert [copy_model.score(each, headlines).argmax() for each in articles] == [*range(6)]


def test_a_given_headline_is_explained_and_what_it_invents_is_marked(copier):
    draft = "远山地铁为何延长3小时？"
    explanation = copier.explain(A, headline=draft)
    assert explanation.headline == "".join(each.word for each in explanation.words) == draft
    assert {"远山", "3"} <= {each.word for each in explanation.words if each.unsupported}
    copied = [each for each in explanation.words if each.source]
    assert copied and not any(each.unsupported for each in copied)
    assert all(explanation.sentences[0][each.source.word] == each.word for each in copied)


@pytest.mark.parametrize("kind", ["DASeq2Seq", "ABS", "Distraction", "FlatSeq2Seq"])
def test_the_summary_shows_the_shapes_that_layers_return(kind, copier, vocabulary):
    model = copier if kind == "DASeq2Seq" else getattr(qhg.baselines, kind)(vocabulary, **SIZES)
    assert isinstance(model, qhg.HeadlineModel)
    shown = io.StringIO()
    model.summary(print_fn=lambda text: shown.write(text), line_length=120)
    assert f'Model: "{kind.lower()}"' in shown.getvalue() and "?" not in shown.getvalue()
    assert len(re.findall(r"│ \(None", shown.getvalue())) == len(model.layers)

    returned = {}

    def spy(layer, call, *arguments, **named):
        returned[layer.name] = call(*arguments, **named)
        return returned[layer.name]

    with pytest.MonkeyPatch.context() as patch:
        for layer in model.layers:
            patch.setitem(vars(layer), "call", functools.partial(spy, layer, layer.call))
        model(model.preprocessor([A[-5:] * 2], [H]))
    for name, outputs in returned.items():
        sizes = re.search(rf"│ {name} .*?│ \((.*?)\)", shown.getvalue())[1].split(", ")
        shape = tf.TensorShape([None if size == "None" else int(size) for size in sizes])
        assert any(shape.is_compatible_with(each.shape) for each in keras.tree.flatten(outputs))


def test_a_stored_model_loses_the_name_that_keras_made_up(copier):
    for stored, name in ("da_seq2_seq_3", "daseq2seq"), ("desk_2", "desk_2"):
        assert qhg.DASeq2Seq.from_config(copier.get_config() | {"name": stored}).name == name
