"""`generate`, `candidates` and `explain`, for any model that the search can decode."""

import functools
import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast, overload

import keras

from qhg.data.encoding import ExampleEncoder
from qhg.data.pairs import Pair
from qhg.decoding.article import Article, read_articles
from qhg.decoding.candidate import Candidate
from qhg.decoding.controls import DEFAULT_BATCH_SIZE, Controls
from qhg.decoding.refusals import why_no_headline
from qhg.errors import InputError
from qhg.explaining.explanation import Explanation
from qhg.models.output_words import OutputWords
from qhg.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from qhg.decoding.writer import HeadlineWriter

_log = logging.getLogger(__name__)


class WritesHeadlines:
    """Each method takes a `style`, and as further keywords the fields of `Controls`."""

    vocabulary: Vocabulary
    output_words: OutputWords
    max_words: int
    copy: bool

    @overload
    def generate(self, articles: str, **options: Any) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def generate(self, articles: Iterable[str], **options: Any) -> list[str]: ...

    def generate(self, articles: str | Iterable[str], **options: Any) -> str | list[str]:
        """Returns the best headline for an article, or a list of them for a list of articles.

        Args:
            options: `style`, `batch_size`, `prefix`, `must_include`, `must_exclude`,
                `max_characters`, `beam_size`, `length_penalty` and `rerank`; see `candidates`.
        """
        if isinstance(articles, str):
            return self.candidates(articles, 1, **options)[0].text
        return [found[0].text for found in self.candidates(articles, 1, **options)]

    def candidates(
        self,
        articles: str | Iterable[str],
        n: int = 5,
        *,
        style: str | Sequence[str | None] | None = None,
        batch_size: int = DEFAULT_BATCH_SIZE,
        **controls: Any,
    ) -> Any:
        """Returns up to `n` different `Candidate`s, best first; for a list, one list an article.

        Args:
            style: a label from the training corpus, or a list with one for each article.
            controls: the fields of `qhg.Controls`.
        """
        single = isinstance(articles, str | bytes) or not isinstance(articles, Iterable)
        texts = [articles] if single else list(articles)
        read = read_articles(texts, style, self.vocabulary.language)
        if cut := sum(article.length > self.max_words for article in read):
            _log.info(
                "%d of %d articles were cut to the first %d words.", cut, len(read), self.max_words
            )
        found = self.writer.write(read, n, Controls(**controls), batch_size)
        if not all(found):
            reason = why_no_headline(read[found.index([])], Controls(**controls))
            raise InputError(reason if single else f"Article {found.index([]) + 1}: {reason}")
        return found[0] if single else found

    def explain(self, article: str, *, style: str | None = None, **controls: Any) -> Explanation:
        """Writes a headline and shows where it came from; see `Explanation`."""
        best = self.candidates(article, 1, style=style, **controls)[0]
        return self.explanation_of(
            Article.from_text(article, style, self.vocabulary.language), best
        )

    def explanation_of(self, article: Article, candidate: Candidate) -> Explanation:
        """Reads `candidate` back through the model, as the search that wrote it saw it."""
        encoder = ExampleEncoder(self.vocabulary, self.max_words)
        style = self.vocabulary.style(article.style).name
        example = encoder.pair(Pair("", "", style, article.sentences, candidate.words))
        batch = encoder.batch([example | {"aimed_traits": candidate.traits.scaled()}])
        outputs = {name: values.numpy()[0] for name, values in cast(Any, self)(batch).items()}
        if "importance" not in outputs:
            raise InputError(
                f"{type(self).__name__} weighs no sentences, so it has nothing to show."
            )
        return Explanation.of(article, candidate, outputs, self.max_words, self.vocabulary)

    @functools.cached_property
    def writer(self) -> "HeadlineWriter":
        if keras.backend.backend() != "tensorflow":
            raise InputError(
                "Headlines are written with the TensorFlow back end. Save, and load there."
            )
        from qhg.decoding.writer import HeadlineWriter  # Training under JAX needs no TensorFlow.

        word_ids = self.output_words.word_ids.tolist()
        return HeadlineWriter(cast(Any, self), self.vocabulary, word_ids, self.max_words, self.copy)
