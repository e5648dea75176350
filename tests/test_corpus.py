"""Preparing a corpus, dealing it into batches, and its word vectors."""

import itertools

import numpy as np
import pytest

import qhg
from qhg.data import word_vectors
from qhg.data.batches import Batches
from qhg.data.encoding import ExampleEncoder
from qhg.io.vector_files import load_word_vectors
from qhg.text.vocabulary import EOD_ID, EOS_ID, UNK_ID


def headlines(corpus, split):
    return [pair.headline for pair in corpus.pairs(split)]


def test_the_split_is_seeded_and_80_10_10(pairs, tmp_path):
    first, again, other = (
        qhg.prepare(pairs, output_dir=tmp_path / str(n), seed=seed)
        for n, seed in enumerate([0, 0, 1])
    )
    assert [first.size(split) for split in ("train", "dev", "test")] == [16, 2, 2]
    assert headlines(first, "test") == headlines(again, "test") != headlines(other, "test")


def test_duplicates_stay_out_of_dev_and_test(pairs, tmp_path):
    reprints = [
        pair | {"article": "<p>" + pair["article"], "headline": "这是为什么？"}
        for pair in pairs[:12]
    ]
    corpus = qhg.prepare(pairs + pairs[:3] + reprints, output_dir=tmp_path)
    assert corpus.statistics.dropped == {"duplicate": 3}
    held_out = headlines(corpus, "dev") + headlines(corpus, "test")
    assert set(held_out) <= {pair["headline"] for pair in pairs[12:]}


def test_the_vocabulary_has_two_disjoint_parts_counted_on_training_alone(pairs, tmp_path):
    corpus = qhg.prepare(pairs[1:], dev=pairs[:1], output_dir=tmp_path, vocabulary_size=10_000)
    vocabulary = corpus.vocabulary
    assert "为何" in vocabulary.question_words and "苹果" in vocabulary.generic_words
    assert not set(vocabulary.question_words) & set(vocabulary.generic_words)
    assert vocabulary.word_id("末班车") == UNK_ID
    assert vocabulary.word_id("5万") == vocabulary.word_id("70万") != UNK_ID


def test_dropped_rows_are_counted_by_reason(pairs, tmp_path, caplog):
    good = pairs[0]
    rows = [
        *pairs,
        good | {"headline": "涨价"},
        good | {"article": "太短了。"},
        good | {"headline": None},
        good | {"article": "the fare is up " * 10},
    ]
    statistics = qhg.prepare(rows, output_dir=tmp_path).statistics
    reasons = ["headline under 3 words", "article under 20 words", "no headline", "not in Chinese"]
    assert statistics.dropped == dict.fromkeys(reasons, 1)
    assert "row 23: no headline" in caplog.text
    assert "Question-word coverage" in str(statistics)
    with pytest.raises(qhg.InputError, match="row 23: no headline"):
        qhg.prepare(rows, output_dir=tmp_path, strict=True)


def test_preparing_again_replaces_the_corpus_and_a_failure_keeps_it(pairs, tmp_path):
    first = qhg.prepare(pairs[:10], output_dir=tmp_path)
    second = qhg.prepare(pairs[10:], output_dir=tmp_path)
    with pytest.raises(qhg.InputError, match="no usable pairs"):
        qhg.prepare([], output_dir=tmp_path)
    assert qhg.Corpus.load(tmp_path).fingerprint == second.fingerprint != first.fingerprint
    with pytest.raises(qhg.InputError, match="would overwrite"):
        qhg.prepare(tmp_path / "train.jsonl.gz", output_dir=tmp_path)


def test_a_style_is_one_style_however_its_label_is_typed(pairs, tmp_path):
    labels = itertools.cycle(["Column", "column ", "ＣＯＬＵＭＮ", "column."])
    corpus = qhg.prepare([pair | {"kind": next(labels)} for pair in pairs], output_dir=tmp_path)
    assert corpus.vocabulary.style_names == ["Column"]
    assert corpus.vocabulary.style("COLUMN").name == "Column"


def test_an_article_is_marked_by_sentence(corpus):
    article = ExampleEncoder(corpus.vocabulary).article([["地铁", "涨价"], ["犇鑫", "地铁"]])
    assert article["article"][2:].tolist()[:2] == [EOS_ID, UNK_ID]
    assert article["article"][-2:].tolist() == [EOS_ID, EOD_ID]
    assert article["article_copy_ids"].tolist() == [1, 2, 0, 4, 1, 0, 0]


def test_each_epoch_shows_every_pair_once_in_a_new_order(corpus):
    def order(dataset):
        return [
            tuple(row[row > 0])
            for batch in dataset.as_numpy_iterator()
            for row in batch["headline"]
        ]

    dataset = corpus.dataset("train", batch_size=6)
    first, second = order(dataset), order(dataset)
    assert first != second and sorted(first) == sorted(second)
    assert len(first) == 39  # Of 40 pairs, one has too short a headline.


def test_batches_hold_articles_of_like_sentence_counts(pairs, tmp_path):
    mixed = [
        pair | {"article": pair["article"] * (1 + 9 * (n % 2))} for n, pair in enumerate(pairs)
    ]
    corpus = qhg.prepare(mixed[:16], dev=mixed[16:], output_dir=tmp_path)
    for batch in corpus.dataset("train", batch_size=4):
        assert len(set(np.sum(batch["article"] == EOS_ID, axis=1))) == 1


def test_a_share_is_the_same_pairs_in_every_epoch_and_holds_each_smaller_share(corpus):
    def shown(share, seed):
        batches = Batches(corpus.pairs("train"), ExampleEncoder(corpus.vocabulary), 1, share=share)
        return sorted(batch["headline"].numpy().tobytes() for batch in batches.dataset(seed))

    half = shown(0.5, seed=0)
    assert half == shown(0.5, seed=1) and set(shown(0.25, seed=2)) < set(half)
    assert len(half) == len(set(half)) == pytest.approx(corpus.size("train") / 2, abs=1.5)


def test_style_weights_set_how_often_a_style_is_shown(corpus):
    weights = {"editor": 2, "statement": 0.5}
    batches = Batches(corpus.pairs("train"), ExampleEncoder(corpus.vocabulary), 8, weights)
    styles = itertools.chain.from_iterable(batch["style"].numpy() for batch in batches.dataset(0))
    assert np.bincount(list(styles)).tolist() == [40, 10]


def test_word_vectors_hold_no_blank_token_and_survive_saving(pairs, tmp_path):
    spaced = [pair | {"article": "a\tb\u3000c\xa0d" + pair["article"]} for pair in pairs]
    corpus = qhg.prepare(spaced, output_dir=tmp_path / "corpus")
    vectors = word_vectors.train_word2vec(corpus, 8)
    word_vectors.save_word_vectors(vectors, tmp_path / "vectors.bin")
    loaded = load_word_vectors(tmp_path / "vectors.bin")
    assert all(word.split() == [word] for word in loaded.index_to_key)
    assert loaded.index_to_key == vectors.index_to_key
    assert np.array_equal(loaded.vectors, vectors.vectors)
    with pytest.raises(qhg.InputError, match="8 dimensions.* is 5"):
        word_vectors.embedding_matrix(
            loaded, corpus.vocabulary, np.zeros((len(corpus.vocabulary), 5))
        )
