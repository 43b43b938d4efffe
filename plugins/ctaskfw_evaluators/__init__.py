"""The built-in evaluators."""

from ctaskfw import hookimpl
from ctaskfw_evaluators.choices import ChooseAvoid, Decks, Stay
from ctaskfw_evaluators.control import BySetSize, Episodes, Pairs, Perseveration
from ctaskfw_evaluators.error import Error, Forgetting
from ctaskfw_evaluators.generative import Fantasies, LogLikelihood, ReceptiveFields, Reconstruction
from ctaskfw_evaluators.items import Items
from ctaskfw_evaluators.learning import LearningCurve, TrialsToCriterion
from ctaskfw_evaluators.representation import Representation


@hookimpl
def ctaskfw_evaluators() -> dict[str, type]:
    return {
        "error": Error,
        "learning-curve": LearningCurve,
        "trials-to-criterion": TrialsToCriterion,
        "items": Items,
        "forgetting": Forgetting,
        "representation": Representation,
        "choose-avoid": ChooseAvoid,
        "decks": Decks,
        "stay": Stay,
        "by-set-size": BySetSize,
        "perseveration": Perseveration,
        "pairs": Pairs,
        "episodes": Episodes,
        "log-likelihood": LogLikelihood,
        "reconstruction": Reconstruction,
        "fantasies": Fantasies,
        "receptive-fields": ReceptiveFields,
    }
