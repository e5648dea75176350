"""An explanation as a Matplotlib figure."""

import textwrap
import unicodedata
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from qhg.explain import theme
from qhg.explain.attribution import Attribution
from qhg.explain.extractive import TOP

_MOST_SENTENCES = 30
_LINE_CHARACTERS, _WIDE_LINE_CHARACTERS = 72, 34
_LINES = 3
_ROW_INCHES = 0.55
_WORD_INCHES = 0.32
_TEXT_INCHES = 5.2
_BAR_INCHES = 1.3
_RANK_INCHES = 0.9


def draw(explanation: Attribution) -> Figure:
    """Of a long article, only the sentences of highest β are drawn."""
    shown = np.sort(np.argsort(-explanation.importance, kind="stable")[:_MOST_SENTENCES])
    heat_inches = max(_WORD_INCHES * len(explanation.words), 2)
    widths = [_TEXT_INCHES, _BAR_INCHES, _RANK_INCHES, heat_inches]
    figure = Figure((sum(widths) + 1.2, _ROW_INCHES * len(shown) + 2.4), layout="constrained")
    text, bars, ranks, heat = figure.subplots(1, 4, sharey=True, width_ratios=widths)
    figure.suptitle(theme.drawable(explanation.headline), **theme.font(15))
    _draw_sentences(text, explanation, shown)
    _draw_importance(bars, explanation.importance[shown])
    _draw_ranks(ranks, explanation.ranks, shown)
    _draw_attention(heat, explanation, shown)

    sides = dict.fromkeys(origin.side for origin in explanation.words)
    keys = [_key(theme.SIDE_MEANINGS[side], "s", theme.SIDE_COLOURS[side]) for side in sides]
    if "copy" in sides:
        keys.append(_key("the sentence it was copied from", "o", "black"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def _draw_sentences(axes: Axes, explanation: Attribution, shown: np.ndarray) -> None:
    axes.set_axis_off()
    language = explanation.language
    for row, index in enumerate(shown):
        sentence = language.join(explanation.sentences[index])
        is_wide = any(unicodedata.east_asian_width(each) == "W" for each in sentence)
        lines = textwrap.wrap(sentence, _WIDE_LINE_CHARACTERS if is_wide else _LINE_CHARACTERS)
        text = "\n".join(lines[:_LINES]) + "…" * (len(lines) > _LINES)
        axes.text(0.03, row, str(index + 1), ha="right", va="center", color="gray", **theme.font(9))
        axes.text(0.05, row, theme.drawable(text), va="center", linespacing=1.1, **theme.font(9))


def _draw_importance(axes: Axes, importance: np.ndarray) -> None:
    bars = axes.barh(range(len(importance)), importance, 0.5, color=theme.IMPORTANCE_COLOUR)
    axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
    axes.set(xlim=(0, 1.5 * importance.max()), xticks=[], yticks=[])
    axes.set_xlabel("sentence weight", fontsize=9)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _draw_ranks(axes: Axes, ranks: dict[str, np.ndarray], shown: np.ndarray) -> None:
    for column, places in enumerate(ranks.values()):
        for row, place in enumerate(places[shown]):
            style: dict[str, Any] = {"weight": "bold"} if place <= TOP else {"color": "gray"}
            axes.text(column, row, str(place), ha="center", va="center", fontsize=9, **style)
    axes.set_xlim(-0.5, max(len(ranks), 1) - 0.5)
    axes.set_xlabel("rank", fontsize=9)
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(ranks)), list(ranks), rotation=90, fontsize=9)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_attention(axes: Axes, explanation: Attribution, shown: np.ndarray) -> None:
    weights, words = explanation.attention.T[shown], explanation.words
    image = axes.imshow(weights, cmap="YlOrBr", vmin=0, vmax=1, aspect="auto", alpha=0.85)
    axes.figure.colorbar(image, ax=axes, fraction=0.04, pad=0.02)
    axes.set_xlabel("decoder's attention", fontsize=9)
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(words)))
    # Wide characters stand upright in a column; Latin letters and digits turn on their side.
    upright = [not any(map(str.isascii, origin.word)) for origin in words]
    texts = ["\n".join(o.word) if up else o.word for o, up in zip(words, upright, strict=True)]
    labels = axes.set_xticklabels([theme.drawable(text) for text in texts], **theme.font(10))
    for column, (label, origin) in enumerate(zip(labels, words, strict=True)):
        label.set(color=theme.SIDE_COLOURS[origin.side], rotation=0 if upright[column] else 90)
        if origin.source and origin.source.sentence in shown:
            row = np.searchsorted(shown, origin.source.sentence)
            axes.plot(column, row, "o", color="black", markeredgecolor="white", markersize=7)


def _key(label: str, marker: str, colour: str) -> Line2D:
    return Line2D([], [], linestyle="", marker=marker, color=colour, label=label)
