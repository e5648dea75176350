"""English text and models, and the files that word vectors come in."""

import os
import pickle
import textwrap

import keras
import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

import qhg
from qhg.data.word_vectors import embedding_matrix
from qhg.io.vector_files import load_word_vectors
from qhg.text import english
from qhg.text.article import Article
from qhg.text.languages import ENGLISH

STORIES = {
    "NASA delays Dr. Lee's $1.5 million launch": "The launch costs $1.5 million. On Monday NASA "
    "told Dr. Lee's team that it must wait.",
    "iPhone sales fall 3% in the U.S.": "Shops in the U.S. sold 3% fewer of the iPhone. Its sales "
    "fall each spring.",
    "Mayor says “no” to tolls, for now": 'The mayor said "no" to tolls. Drivers cheered.',
}


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee met Mr. J. K. Smith at 3 p.m. on Friday.", "It cost $1,200.50, or 3.5%."],
        ["She moved to the U.S.", "The rest stayed."],
        ["“Is it over?” he asked.", "“It isn't.”", "They left (at last)."],
        ["Acme Inc. won No. 1 place.", "O'Neil's co-founder didn't."],
        ["Maj. Lee and Adm. Park spoke.", "Sens. Lee and Park cited Roe v. Wade."],
        ["Cllr. Ray met then-Gov. Kim in Springfield, Mo. (Reuters).", "They thanked Lee."],
        ["“Is it over?” Lee asked.", "Park said no.", "The rest left Yahoo! Inc. in May."],
    ],
)
def test_sentences_split_and_join_again_with_their_case_and_spacing(sentences):
    typed = " ".join(sentences).replace("“", '"').replace("”", '"')
    assert list(map(ENGLISH.join, english.cased_sentences(english.clean(typed)))) == sentences


LEAD = "The city will not extend the night bus, Mayor Ann Lee said on Monday."
BODY = "Its late-night fares rose by $1.50 in the U.S. capital. Mr. Park, a driver, objected."
NEWS = f"{LEAD} {BODY}"


def read(text):
    return Article.from_text(text, language="en").sentences


def test_lower_case_and_tokenised_text_has_the_same_sentences():
    tokenised = " ".join(english.segment(NEWS))
    assert read(tokenised) == read(NEWS.lower()) == read(NEWS) and len(read(NEWS)) == 3
    assert read(f"london -lrb- cnn -rrb- -- {tokenised}") == read(NEWS)
    assert read("he said `` it is n't over . '' we left .") == read(
        'He said "it isn\'t over." We left.'
    )


@pytest.mark.parametrize(
    "pasted",
    [
        f"LONDON (Reuters) - {NEWS} (Reporting by A. Writer; Editing by B. Editor)",
        f"SPRINGFIELD, Mo., March 5 (AP) — {NEWS}",
        f"Washington (CNN){NEWS}",
        f"NAIROBI, Kenya — {NEWS}",
        f"By A. Writer\n{NEWS}\nSource: Example News",
        f"By Ann Writer and Bo van Dam, Example News\nUpdated March 5, 2021\n{NEWS}",
        f"By A. Writer LONDON (Reuters) - {NEWS}",
        f"By A. Writer {NEWS}",
        f"A bus waits at a stop. (AP Photo/Bo Kim)\n{LEAD}\nAdvertisement\n{BODY}",
        f"{LEAD}\nRiders queue on Monday. REUTERS/Bo Kim\n{BODY} https://example.com/a?b=1",
        NEWS.replace("night bus", "[night bus](https://example.com)").replace("Lee", "**Lee**"),
        NEWS.replace("$1.50", "<s>$2</s>$１.５０").replace("objected", "object-\ned"),
    ],
)
def test_what_is_not_news_is_not_read(pasted):
    assert read(pasted) == read(NEWS)


@pytest.mark.parametrize(
    "text",
    [
        "By Monday, the city had stopped the bus.",
        "The Transit Board (TB) stopped the bus.",
        "Ann Lee — Park's rival — stopped the bus.",
        "Credit Example bought Getty Oil.\nReuters said that it paid $5.",
        "The <title> tag changes a page's rank. Google said so.",
        "Reuters",
    ],
)
def test_news_that_resembles_a_credit_or_markup_stays(text):
    assert english.clean(text) == text


@given(st.integers(15, 100), st.sampled_from(["\n", "\r\n"]))
def test_text_wrapped_at_any_width_reads_as_unwrapped(width, line_end):
    text = " ".join([NEWS] * 3)
    assert read(line_end.join(textwrap.wrap(text, width))) == read(text)


@given(st.sampled_from([at for at, character in enumerate(NEWS) if character == " "]))
def test_one_break_anywhere_changes_nothing(at):
    assert read(f"{NEWS[:at]}\n{NEWS[at + 1 :]}") == read(NEWS)


@pytest.mark.parametrize("subhead", ["Fares and routes", "What Riders Pay For", "Riders object:"])
def test_a_subhead_ends_a_sentence(subhead):
    assert read(f"{LEAD}\n{subhead}\n{BODY}") == read(LEAD) + read(subhead) + read(BODY)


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
