"""The built-in tasks."""

from ctaskfw import Design, hookimpl
from ctaskfw_tasks.bandits import Bandit, Reversal
from ctaskfw_tasks.categories import FiveFour, SixTypes
from ctaskfw_tasks.decisions import Iowa, Selection, TwoStep
from ctaskfw_tasks.double_context import DoubleContext, DoubleContext32
from ctaskfw_tasks.gym import Gym
from ctaskfw_tasks.hierarchical_rule import HierarchicalRule
from ctaskfw_tasks.images import BarsAndStripes, Shapes, ShiftingBar
from ctaskfw_tasks.memory import AxCpt, CardSorting, OneTwoAx, SetSize
from ctaskfw_tasks.weather import Weather, WeatherProbabilistic


@hookimpl
def ctaskfw_tasks() -> dict[str, type]:
    return {
        "double-context": DoubleContext,
        "double-context-32": DoubleContext32,
        "weather": Weather,
        "weather-probabilistic": WeatherProbabilistic,
        "hierarchical-rule": HierarchicalRule,
        "six-types": SixTypes,
        "five-four": FiveFour,
        "design": Design,
        "bandit": Bandit,
        "reversal": Reversal,
        "selection": Selection,
        "iowa": Iowa,
        "two-step": TwoStep,
        "set-size": SetSize,
        "card-sorting": CardSorting,
        "ax-cpt": AxCpt,
        "12-ax": OneTwoAx,
        "gym": Gym,
        "bars-and-stripes": BarsAndStripes,
        "shifting-bar": ShiftingBar,
        "shapes": Shapes,
    }
