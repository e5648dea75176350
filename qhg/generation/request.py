"""One article, with all that is asked of its headline."""

import dataclasses
import functools

from qhg.data.preprocessors.base import BasePreprocessor
from qhg.errors import InputError
from qhg.generation.candidate import Candidate
from qhg.generation.controls import MAX_CHARACTERS, Controls
from qhg.text.article import Article
from qhg.text.base import Speller
from qhg.text.support import Support


class Request:
    """`controls` and `support` are spelled as the article's words are, and every default is set.

    Attributes:
        asked: the controls as the user gave them.
        given: the phrases that the user dictated.
        phrases: what the search must write: the prefix, then the rest in the article's order.
    """

    def __init__(
        self,
        article: Article,
        controls: Controls,
        preprocessor: BasePreprocessor,
        has_critic: bool = False,
    ) -> None:
        self.article, self.asked = article, controls
        self.preprocessor = preprocessor
        self.style = preprocessor.style(article.style)
        self._typed = [controls.prefix, *controls.must_include]
        self.controls = controls = dataclasses.replace(
            controls,
            prefix=article.respelled(controls.prefix),
            must_include=list(map(article.respelled, controls.must_include)),
            must_exclude=list(map(article.respelled, controls.must_exclude)),
            rerank=self._reranks(controls.rerank, has_critic),
        )
        self.given = [controls.prefix, *controls.must_include]
        self.support = Support(article.sentences, self.given, preprocessor.language)
        self.phrases = self._required_phrases()
        self.min_characters = controls.min_characters or 1
        # A critic seldom chooses a very long headline, and each piece is costly to write.
        longest = (1.5 if has_critic and controls.rerank else 2) * self.style.mean_characters
        usual = max(round(longest), self.min_characters) + 10
        usual = min(usual + sum(map(len, self.given)), MAX_CHARACTERS)
        self.max_characters = controls.max_characters or usual

    def _reranks(self, asked: bool | None, has_critic: bool) -> bool:
        if has_critic:
            return self.style.asks_question if asked is None else bool(asked)
        preprocessor, language = self.preprocessor, self.preprocessor.language
        if asked and not language.has_ranker:
            raise InputError(f"rerank needs a ranker, and this {language.name} model has none.")
        if asked and not preprocessor.vocabulary:
            raise InputError("rerank needs a model with a critic, or with a `vocabulary`.")
        can_rerank = language.has_ranker and bool(preprocessor.vocabulary)
        return can_rerank and preprocessor.open_vocabulary if asked is None else bool(asked)

    def _required_phrases(self) -> list[str]:
        (prefix, *wanted), lower = (
            map(self.article.converted, self._typed),
            self.article.language.lower,
        )
        phrases: list[str] = []
        for phrase in sorted(wanted, key=len, reverse=True):
            if not any(lower(phrase) in lower(longer) for longer in (prefix, *phrases)):
                phrases.append(phrase)
        phrases.sort(key=lambda phrase: (self.support.text + lower(phrase)).index(lower(phrase)))
        return [prefix, *phrases]

    def in_own_spelling(self, candidate: Candidate) -> Candidate:
        """Gives a headline the script and the letter case of its article."""
        language, text = self.preprocessor.language, candidate.text
        if self.article.converter or not self.preprocessor.is_cased:
            text = language.join(language.capitalise(list(map(self.spell, candidate.words))))
        unsupported = list(map(self.spell, candidate.unsupported))
        return dataclasses.replace(candidate, text=text, unsupported=unsupported)

    @functools.cached_property
    def spell(self) -> Speller:
        vocabulary = self.preprocessor.vocabulary
        return self.article.spelling(self._typed, vocabulary.usual_spellings if vocabulary else {})
