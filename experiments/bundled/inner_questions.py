"""Turns the questions that articles ask themselves into extra training pairs.

A question inside an article is followed by its answer, so it is a headline for that passage.
Published question headlines are scarce; these teach the decoder more of how questions are put.
"""

import re
from collections.abc import Iterable, Iterator

from qhg.text.cleaning import clean
from qhg.text.punctuation import QUESTION_MARK, is_balanced
from qhg.text.sentences import split_sentences

STYLE = "inner_question"

_QUESTION_CHARACTERS = range(11, 37)
_MIN_ANSWER_CHARACTERS = 80
_ANSWER_CHARACTERS = 170
_MIN_SHARED_BIGRAMS = 3
_LEAD_IN = re.compile(
    r"^(?:0\d|\d\d?[.、](?!\d)|[一二三四五六七八九十]、|[^，：]{1,8}：|（.*?）|[^\w“「《]"
    r"|(?:那么问题来了|问题来了|问题是|那么|但是|然而|所以|不过|可是|首先|或者|但|而|那(?![些个种]))，?)+"
)
# Such a question leans on the sentence before it, or is speech, and would make a poor headline.
_DEPENDENT = re.compile("[我您他她它这此]|那[些个种]|[?？].")


def _bigrams(text: str) -> set[str]:
    return {text[at : at + 2] for at in range(len(text) - 1) if text[at : at + 2].isalnum()}


def inner_question_pairs(articles: Iterable[str]) -> Iterator[dict[str, str]]:
    for article in articles:
        sentences = split_sentences(clean(article))
        for index, sentence in enumerate(sentences):
            question = _LEAD_IN.sub("", sentence.strip())
            if not _could_be_headline(question):
                continue
            answer = ""
            for following in sentences[index + 1 :]:
                if len(answer) < _ANSWER_CHARACTERS and QUESTION_MARK not in following:
                    answer += following
            passage = (sentences[index - 1] if index else "") + answer
            shared = _bigrams(question) & _bigrams(passage)
            if len(answer) >= _MIN_ANSWER_CHARACTERS and len(shared) >= _MIN_SHARED_BIGRAMS:
                yield {"article": passage, "headline": question, "kind": STYLE}


def _could_be_headline(question: str) -> bool:
    return (
        question.endswith(QUESTION_MARK)
        and len(question) in _QUESTION_CHARACTERS
        and is_balanced(question)
        and not _DEPENDENT.search(question)
    )
