"""English text and models, and the files that word vectors come in."""

import os
import pickle

import keras
import numpy as np
import pytest
from gensim.models import KeyedVectors

import qhg
from qhg.data.word_vectors import embedding_matrix, load_word_vectors
from qhg.text import english
from qhg.text.languages import ENGLISH

STORIES = {
    "NASA delays Dr. Lee's $1.5 million launch": "The launch costs $1.5 million. On Monday NASA "
    "told Dr. Lee's team that it must wait.",
    "iPhone sales fall 3% in the U.S.": "Shops in the U.S. sold 3% fewer of the iPhone. Its sales "
    "may fall again.",
    "Mayor says “no” to tolls, for now": 'The mayor said "no" to tolls. Drivers cheered.',
}


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee met Mr. J. K. Smith at 3 p.m. on Friday.", "It cost $1,200.50, or 3.5%."],
        ["She moved to the U.S.", "The rest stayed."],
        ["“Is it over?” he asked.", "“It isn't.”", "They left (at last)."],
        ["Acme Inc. won No. 1 place.", "O'Neil's co-founder didn't."],
    ],
)
def test_sentences_split_and_join_again_with_their_case_and_spacing(sentences):
    typed = " ".join(sentences).replace("“", '"').replace("”", '"')
    assert list(map(ENGLISH.join, english.cased_sentences(english.clean(typed)))) == sentences


def test_an_english_model_writes_case_and_spacing(tmp_path):
    rows = [(article, headline) for headline, article in STORIES.items()]
    dev = [("Nothing much happened today.", "A quiet day")]
    corpus = qhg.prepare(rows, dev=dev, output_dir=tmp_path, language="en", min_article_words=1)
    keras.utils.set_random_seed(0)
    model = qhg.DASeq2Seq(corpus.vocabulary, None, False, 24, 24, dropout=0, copy=True)
    model.compile(optimizer=keras.optimizers.Adam(0.02, global_clipnorm=5))
    model.fit(corpus.dataset("train").cache().repeat().take(120), shuffle=False, verbose=0)
    assert model.generate(list(STORIES.values())) == list(STORIES)
    with pytest.raises(qhg.InputError, match="not in English"):
        model.generate("青河地铁下月起延长运营时间。")


def test_four_vector_formats_give_one_matrix_and_a_wrong_width_is_refused(corpus, tmp_path):
    vocabulary, values = corpus.vocabulary, np.arange(12, dtype="float32").reshape(3, 4) ** 2
    vectors = KeyedVectors(4)
    vectors.add_vectors(list(vocabulary.generic_words[:3]), values)
    vectors.save_word2vec_format(tmp_path / "text.vec")
    vectors.save_word2vec_format(tmp_path / "binary.bin", binary=True)
    vectors.save_word2vec_format(tmp_path / "glove.txt", write_header=False)
    vectors.save(str(tmp_path / "own.kv"))
    start = np.zeros((len(vocabulary), 4))
    wanted = embedding_matrix(vectors, vocabulary, start)
    assert np.count_nonzero(wanted.any(axis=1)) == 3 and len(list(tmp_path.iterdir())) == 4
    for path in tmp_path.iterdir():
        np.testing.assert_equal(
            embedding_matrix(load_word_vectors(path), vocabulary, start), wanted
        )
    with pytest.raises(qhg.InputError, match="4 dimensions.* is 3"):
        embedding_matrix(vectors, vocabulary, start[:, :3])


def test_a_pickle_of_vectors_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "v.kv").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises((qhg.InputError, OSError)):
        load_word_vectors(tmp_path / "v.kv")
    assert not (tmp_path / "made").exists()
