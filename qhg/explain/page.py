"""An explanation as HTML with no script and no outside file. All of the user's text is escaped."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources

from qhg.explain import theme
from qhg.explain.attribution import Attribution, Place, WordOrigin
from qhg.explain.extractive import TOP
from qhg.text.vocabulary import SIDES

_BAR_PIXELS = 70
_CONTEXT_WORDS = 4


def whole_page(explanation: Attribution) -> str:
    return (
        f'<!doctype html>\n<html lang="{explanation.language.code}">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(explanation.headline)}</title>\n{fragment(explanation)}\n</html>\n"
    )


def fragment(explanation: Attribution) -> str:
    words = explanation.words
    sides = [side for side in theme.SIDE_COLOURS if any(origin.side == side for origin in words)]
    legend = [_coloured(f"■ {theme.SIDE_MEANINGS[side]}", side) for side in sides]
    if any(origin.unsupported for origin in words):
        legend.append('<span class="unsupported">not in the article</span>')
    cut = " The article goes on past what the model read." if explanation.is_cut else ""
    body = f"""
<h1>{_spaced(explanation, [origin.word for origin in words], map(_headline_word, words))}</h1>
<p>{"".join(legend)}</p>
<h2>Sentences</h2>
<p>β is each sentence's weight in the article. Beside it are the ranks that three extractive
summarisers give, with their top three in bold. Shading is the decoder's attention as it wrote each
word, and ● marks the sentence that the word was copied from.{cut}</p>
<div class="scrolls">{_sentence_table(explanation)}</div>
<h2>Words</h2>
<div class="scrolls">{_word_table(explanation)}</div>"""
    font = theme.web_font(body)
    # Each explanation in a notebook has its own glyphs, so each needs its own font name.
    family = "qhg" + hashlib.sha256(font).hexdigest()[:8]
    source = f"url(data:font/woff;base64,{base64.b64encode(font).decode()})"
    rules = (resources.files("qhg.explain") / "page.css").read_text("utf-8")
    return (
        f"<style>@font-face {{ font-family: {family}; src: {source}; }}\n{rules}</style>\n"
        f'<div class="qhg tex2jax_ignore mathjax_ignore" style="font-family: {family}, sans-serif">'
        f"{body}</div>"
    )


def _sentence_table(explanation: Attribution) -> str:
    heads = "".join(
        f'<th class="word">{_headline_word(origin)}</th>' for origin in explanation.words
    )
    sources = {origin.source for origin in explanation.words}
    rows = []
    for index, words in enumerate(explanation.sentences):
        marked = [_article_word(word, Place(index, at) in sources) for at, word in enumerate(words)]
        beta = explanation.importance[index]
        width = _BAR_PIXELS * beta / explanation.importance.max()
        bar = f'<i style="width: {width:.0f}px; background: {theme.IMPORTANCE_COLOUR}"></i>'
        heat = "".join(
            f'<td class="heat" title="{weight:.2f}" '
            f'style="background: rgba(230, 159, 0, {weight:.2f})">'
            f"{'●' if origin.source and origin.source.sentence == index else ''}</td>"
            for origin, weight in zip(
                explanation.words, explanation.attention[:, index], strict=True
            )
        )
        ranks = "".join(
            f"<td><b>{each[index]}</b></td>" if each[index] <= TOP else f"<td>{each[index]}</td>"
            for each in explanation.ranks.values()
        )
        rows.append(
            f'<td>{index + 1}</td><td class="sentence">{_spaced(explanation, words, marked)}</td>'
            f'<td class="bar">{bar}{beta:.2f}</td>{ranks}{heat}'
        )
    methods = "".join(f"<th>{name}</th>" for name in explanation.ranks)
    return _table(f"<th></th><th>Sentence</th><th>β</th>{methods}{heads}", rows)


def _word_table(explanation: Attribution) -> str:
    rows = []
    for origin in explanation.words:
        gates = [f"{origin.gate[side]:.0%}" for side in SIDES]
        cells = [_headline_word(origin), origin.side, *gates, _source(explanation, origin.source)]
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    heads = ["Word", "Side", *(f"Gate: {side}" for side in SIDES), "Source"]
    return _table("".join(f"<th>{head}</th>" for head in heads), rows)


def _source(explanation: Attribution, place: Place | None) -> str:
    if place is None:
        return ""
    first = max(place.word - _CONTEXT_WORDS, 0)
    words = explanation.sentences[place.sentence][first : place.word + _CONTEXT_WORDS + 1]
    marked = [_article_word(word, at == place.word) for at, word in enumerate(words, first)]
    return f"sentence {place.sentence + 1}: {_spaced(explanation, words, marked)}"


def _table(head: str, rows: Iterable[str]) -> str:
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>"


def _headline_word(origin: WordOrigin) -> str:
    text = escape(origin.word)
    return _coloured(
        f'<u class="unsupported">{text}</u>' if origin.unsupported else text, origin.side
    )


def _article_word(word: str, is_source: bool) -> str:
    return f"<mark>{escape(word)}</mark>" if is_source else escape(word)


def _coloured(markup: str, side: str) -> str:
    return f'<span style="color: {theme.SIDE_COLOURS[side]}">{markup}</span>'


def _spaced(explanation: Attribution, words: Sequence[str], markups: Iterable[str]) -> str:
    needs_space = explanation.language.needs_space
    return "".join(
        " " * (index > 0 and needs_space(words[index - 1], words[index])) + markup
        for index, markup in enumerate(markups)
    )
