"""Any scikit-learn classifier as a learner."""

import pkgutil
from importlib.util import find_spec
from typing import Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Skip, Space, Trials, UsageError, param

_DEFAULT = "sklearn.linear_model.LogisticRegression"


@attrs.frozen(eq=False)
class Fitted:
    """`model` is None until two different answers have been seen."""

    trials: Trials
    model: Any = None


@attrs.frozen
class Sklearn:
    """Any scikit-learn classifier, by import path or instance (needs the extra `sklearn`).

    Other parameters go to the classifier, as in sklearn:estimator=sklearn.svm.SVC:C=1,10. Each
    phase fits it afresh to all the trials so far. An unset `random_state` comes from the run.
    """

    cite: ClassVar[str] = "Pedregosa et al. (2011). Journal of Machine Learning Research 12: 2825."
    stepwise: ClassVar = False
    estimator: Any = param(_DEFAULT, doc="the classifier")
    options: dict[str, Any] = param(attrs.Factory(dict), rest=True)

    def __attrs_post_init__(self) -> None:
        if find_spec("sklearn"):
            from sklearn.base import is_classifier

            if not is_classifier(self._classifier()):
                raise UsageError(f"{self.estimator} is not a classifier.")

    def init(self, space: Space, rng: Rng) -> Fitted:
        if not find_spec("sklearn"):
            raise Skip("scikit-learn is missing; install ctaskfw with its extra 'sklearn'")
        return Fitted(Trials(space, np.empty(0, int), np.empty(0, int)))

    def learn(self, state: Fitted, trials: Trials, rng: Rng) -> Fitted:
        rows = np.r_[state.trials.rows, trials.rows]
        answers = np.r_[state.trials.responses, trials.responses]
        seen = Trials(trials.space, rows, answers)
        if len(np.unique(answers)) < 2:
            return Fitted(seen)
        model = self._classifier()
        unseeded = [
            key
            for key, value in model.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        model.set_params(**{key: int(rng.integers(2**31)) for key in unseeded})
        return Fitted(seen, model.fit(trials.space.inputs[rows], answers))

    def predict(self, state: Fitted, inputs: Array) -> Array:
        probabilities = np.zeros((len(inputs), state.trials.space.n_responses))
        if state.model is None:
            probabilities[:, state.trials.responses[:1] if len(state.trials) else slice(None)] = 1
        elif hasattr(state.model, "predict_proba"):
            probabilities[:, state.model.classes_] = state.model.predict_proba(np.array(inputs))
        else:
            probabilities[np.arange(len(inputs)), state.model.predict(np.array(inputs))] = 1
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def _classifier(self) -> Any:
        from sklearn.base import clone

        found = (
            pkgutil.resolve_name(self.estimator)
            if isinstance(self.estimator, str)
            else self.estimator
        )
        return clone(found() if isinstance(found, type) else found).set_params(**self.options)
