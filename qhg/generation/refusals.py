"""Why an article gets no headline."""

from qhg.generation.controls import Controls
from qhg.text.article import Article
from qhg.text.folding import fold


def why_no_headline(article: Article, controls: Controls) -> str:
    """The reason for an empty list of candidates."""
    if missing := missing_phrases(article, controls):
        return f"The article does not mention {missing[0]!r}, which must_include asks for."
    phrases = controls.prefix or controls.must_include or controls.must_exclude
    if not (phrases or controls.min_characters or controls.max_characters):
        return "Every headline that the model found changes one of the article's facts."
    return (
        "No headline meets the controls and keeps the article's facts. "
        "Raise max_characters, lower min_characters, or ask for fewer words."
    )


def missing_phrases(article: Article, controls: Controls) -> list[str]:
    """The required phrases that the article gives no ground for. Question words need none."""
    if not controls.must_include:
        return []
    language, text = article.language, fold("".join(map("".join, article.sentences)))

    def is_missing(phrase: str) -> bool:
        words = set(language.segment(phrase)).difference(language.question_words())
        claims = filter(language.is_claim, words)
        return fold(phrase) not in text and any(fold(word) not in text for word in claims)

    return [phrase for phrase in controls.must_include if is_missing(article.respelled(phrase))]
