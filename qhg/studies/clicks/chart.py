"""A click report as a Matplotlib figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qhg.explain import theme

_MAX_CHANNELS = 12
_LABEL_CHARACTERS = 24
_CONTROL_COLOUR = "#8c8c8c"

Variants = Mapping[str, Mapping[str, Any]]


def draw(variants: Variants, channels: Mapping[str, Variants]) -> Figure:
    """Mean rates and lifts: of all the articles, and of the channels that have most of them."""
    largest = sorted(channels, key=lambda c: -sum(v["articles"] for v in channels[c].values()))
    groups = [("All articles", variants), *((c, channels[c]) for c in largest[:_MAX_CHANNELS])]
    height = 1.6 + 0.16 * len(groups) * (2 * len(variants) + 1)
    figure = Figure((10, min(height, 40)), layout="constrained")
    rates, lifts = figure.subplots(1, 2, sharey=True)
    keys, thickness = [], 0.8 / len(variants)
    for order, name in enumerate(variants):
        colour = f"C{order - 1}" if order else _CONTROL_COLOUR
        shift = thickness * (order + 0.5) - 0.4
        found = {row + shift: group[name] for row, (_, group) in enumerate(groups) if name in group}
        means = [each["mean_ctr"] for each in found.values()]
        keys.append(rates.barh(list(found), means, thickness, color=colour))
        rates.bar_label(keys[-1], fmt="%.2f", padding=2, fontsize=8)
        for place, each in found.items() if order else ():
            _draw_lift(lifts, place, each, colour)

    rates.set_yticks(np.arange(len(groups)), [_label(name) for name, _ in groups], **theme.font(10))
    rates.set(xlabel="Mean click-through rate, %", ylim=(len(groups) - 0.5, -0.5))
    rates.margins(x=0.12)
    lifts.set(xlabel="Mean lift over the control, %, with its 95% interval")
    lifts.axvline(0, color=_CONTROL_COLOUR, linewidth=1)
    for axes in (rates, lifts):
        axes.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(
        keys, map(_label, variants), loc="outside upper center", ncols=5, frameon=False
    )
    for text in legend.get_texts():
        text.set(**theme.font(10))
    return figure


def _draw_lift(axes: Axes, place: float, found: Mapping[str, Any], colour: str) -> None:
    if (lift := found["mean_lift"]) is None:
        return
    axes.plot(lift, place, "o", color=colour)
    axes.annotate(
        f"{lift:+.1f}", (lift, place), (0, 6), textcoords="offset points", ha="center", size=8
    )
    if found["mean_lift_interval"]:
        axes.plot(found["mean_lift_interval"], [place] * 2, color=colour)


def _label(name: str) -> str:
    return theme.drawable(name[:_LABEL_CHARACTERS] + "…" * (len(name) > _LABEL_CHARACTERS))
