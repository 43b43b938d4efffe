"""The house style, for the figures of evaluators and studies."""

from ctaskfw.reporting.plots import (
    COLOURS,
    MOST_PANELS,
    bars,
    cells_with,
    chance,
    figure,
    images,
    legend,
    line,
    mark,
    panels,
    style,
    ticks,
    wrapped,
)

__all__ = [
    "COLOURS",
    "MOST_PANELS",
    "bars",
    "cells_with",
    "chance",
    "figure",
    "images",
    "legend",
    "line",
    "mark",
    "panels",
    "style",
    "ticks",
    "wrapped",
]
