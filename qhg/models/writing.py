"""`generate`, `candidates`, `score` and `explain`, for any model that the search can decode."""

import functools
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast, overload

import keras
import more_itertools
import numpy as np

from qhg.data import text_columns
from qhg.data.pairs import Pair
from qhg.data.preprocessors.base import BasePreprocessor
from qhg.data.traits import Traits
from qhg.errors import InputError
from qhg.explain.explanation import Explanation
from qhg.generation.candidate import Candidate
from qhg.generation.configs import cut_at
from qhg.generation.controls import DEFAULT_BATCH_SIZE, Controls
from qhg.generation.refusals import why_no_headline
from qhg.generation.request import Request
from qhg.models.article_controls import controls_of_each
from qhg.text.article import Article, read_articles
from qhg.text.punctuation import NUMBER

if TYPE_CHECKING:
    from qhg.generation.generator import Generator

_log = logging.getLogger(__name__)


class WritesHeadlines:
    """Each method takes a `style`, and as further keywords the fields of `Controls`."""

    preprocessor: BasePreprocessor

    @overload
    def generate(self, articles: str, **options: Any) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def generate(self, articles: Iterable[str], **options: Any) -> list[str]: ...

    def generate(self, articles: str | Iterable[str], **options: Any) -> str | list[str]:
        """Returns the best headline for an article, or a list of them for a list of articles.

        Args:
            options: `style`, `batch_size` and the fields of `qhg.Controls`; see `candidates`.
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
            controls: the fields of `qhg.Controls`. Each may be a list with one value for each
                article; for `must_include` and `must_exclude`, that is a list of lists.
        """
        single = isinstance(articles, str | bytes) or not isinstance(articles, Iterable)
        texts = [articles] if single else list(articles)
        read = read_articles(texts, style, self.preprocessor.language.code)
        for window, cut in Counter(filter(None, (cut_at(self, each) for each in read))).items():
            _log.info("%d of %d articles were cut to the first %s.", cut, len(read), window)
        each = controls_of_each(controls, len(read))
        found = self.generator.write(read, n, each, batch_size)
        if not all(found):
            row = found.index([])
            reason = why_no_headline(read[row], each[row])
            raise InputError(reason if single else f"Article {row + 1}: {reason}")
        return found[0] if single else found

    def score(
        self,
        articles: str | Iterable[str],
        headlines: str | Iterable[str],
        *,
        style: str | Sequence[str | None] | None = None,
        batch_size: int = DEFAULT_BATCH_SIZE,
    ) -> Any:
        """Returns each headline's mean log-probability over its tokens and its end.

        It is a number for one headline, and an array for a list. One article may go with a list of
        headlines. A word that the model can neither write nor copy counts as `<UNK>`.
        """
        if batch_size < 1:
            raise InputError("batch_size must be at least 1.")
        model, drafts = cast(Any, self), text_columns.texts(headlines, "headline")
        articles = [articles] * len(drafts) if isinstance(articles, str) else articles
        pairs, scores = model.preprocessor.pairs(articles, drafts, style), np.zeros(len(drafts))
        order = np.argsort([pair.article_length for pair in pairs], kind="stable")
        for rows in more_itertools.chunked(order, batch_size):
            batch = model.preprocessor.batch_pairs([pairs[row] for row in rows])
            real = batch["headline"] != 0
            scores[rows] = np.mean(model._infer(batch)["log_likelihood"], axis=1, where=real)
        return float(scores[0]) if isinstance(headlines, str) else scores

    def explain(
        self,
        article: str,
        headline: str | None = None,
        *,
        style: str | None = None,
        **controls: Any,
    ) -> Explanation:
        """Shows where each word of `headline` would come from; by default, of the one it writes."""
        read = Article.from_text(article, style, self.preprocessor.language.code)
        if headline is None:
            return self.explanation_of(
                read, self.candidates(article, 1, style=style, **controls)[0]
            )
        if controls:
            raise InputError(f"A given headline takes no controls: {', '.join(controls)}.")
        (pair,) = self.preprocessor.pairs([article], [headline], style)
        return self.explanation_of(read, self._as_candidate(read, pair))

    def _as_candidate(self, article: Article, pair: Pair) -> Candidate:
        """No search wrote it, so it has no score, and unlike a search's it may invent a number."""
        request, words = (
            Request(article, Controls(rerank=False), self.preprocessor),
            pair.headline_words,
        )
        support = request.support
        unsupported = support.unsupported(words, self.preprocessor.framing_words)
        numbers = set(NUMBER.findall(support.text))
        unsupported += [word for word in words if not numbers.issuperset(NUMBER.findall(word))]
        return Candidate(
            pair.headline, np.nan, list(map(request.spell, unsupported)), words, [], Traits()
        )

    def explanation_of(self, article: Article, candidate: Candidate) -> Explanation:
        """Reads `candidate` back through the model, as the search that wrote it saw it."""
        preprocessor = self.preprocessor
        request = Request(article, Controls(rerank=False), preprocessor)
        pair = Pair(
            article.text, candidate.text, request.style.name, article.sentences, candidate.words
        )
        aimed = {"aimed_traits": candidate.traits.scaled()}
        batch = preprocessor.batch([preprocessor.encode_pair(pair) | aimed])
        outputs = {name: values[0] for name, values in cast(Any, self)._infer(batch).items()}
        if not outputs.keys() & {"importance", "token_attention"}:
            raise InputError(
                f"{type(self).__name__} weighs no sentences, so it has nothing to show."
            )
        return Explanation.of(request, pair, candidate, outputs)

    @functools.cached_property
    def generator(self) -> "Generator":
        if keras.backend.backend() != "tensorflow":
            raise InputError(
                "Headlines are written with the TensorFlow back end. Save, and load there."
            )
        from qhg.generation.generator import Generator  # Training under JAX needs no TensorFlow.

        return Generator(cast(Any, self))
