"""A segmented article with its headline, and its stored form."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any, Self

from qhg.text.languages import find_language


@dataclasses.dataclass(frozen=True)
class Pair:
    """`article` and `headline` are the user's own text; the words are cleaned and segmented."""

    article: str
    headline: str
    style: str
    sentences: list[list[str]]
    headline_words: list[str]

    @classmethod
    def from_text(cls, article: str, headline: str, style: str, language: str = "zh") -> Self:
        text = find_language(language)
        body, head = text.clean(article), text.clean_headline(headline)
        if convert := text.find_converter(body):
            body, head = convert(body), convert(head)
        return cls(article, headline, style, text.segment_sentences(body), text.segment(head))

    @property
    def article_length(self) -> int:
        return sum(map(len, self.sentences))

    def to_json(self) -> str:
        record = {
            "headline": self.headline,
            "article": self.article,
            "kind": self.style,
            "headline_words": " ".join(self.headline_words),
            "sentences": [" ".join(sentence) for sentence in self.sentences],
        }
        line = json.dumps(record, ensure_ascii=False)
        # Half an emoji, left by a scraper that cut the text, has no UTF-8 form.
        return line.encode(errors="ignore").decode()

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        sentences = [sentence.split(" ") for sentence in record["sentences"]]
        headline_words = record["headline_words"].split(" ")
        return cls(record["article"], record["headline"], record["kind"], sentences, headline_words)
