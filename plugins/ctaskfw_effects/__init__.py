"""The built-in effects."""

from ctaskfw import hookimpl
from ctaskfw_effects import categories, competition, control, history, structure


@hookimpl
def ctaskfw_effects() -> dict[str, type]:
    return {
        "blocking": competition.Blocking,
        "overshadowing": competition.Overshadowing,
        "conditioned-inhibition": competition.ConditionedInhibition,
        "overexpectation": competition.Overexpectation,
        "relative-validity": competition.RelativeValidity,
        "latent-inhibition": history.LatentInhibition,
        "backward-blocking": competition.BackwardBlocking,
        "release-from-overshadowing": competition.ReleaseFromOvershadowing,
        "negative-patterning": structure.NegativePatterning,
        "positive-over-negative": structure.PositiveOverNegative,
        "biconditional": structure.Biconditional,
        "renewal": history.Renewal,
        "partial-reinforcement": history.PartialReinforcement,
        "learned-predictiveness": history.LearnedPredictiveness,
        "intradimensional-shift": history.IntradimensionalShift,
        "acquired-equivalence": history.AcquiredEquivalence,
        "inverse-base-rate": structure.InverseBaseRate,
        "highlighting": structure.Highlighting,
        "transitive-inference": structure.TransitiveInference,
        "symbolic-distance": structure.SymbolicDistance,
        "filtration": categories.Filtration,
        "prototype-enhancement": categories.PrototypeEnhancement,
        "blocked-training": categories.BlockedTraining,
        "six-types": categories.SixTypes,
        "five-four": categories.FiveFour,
        "hierarchical-rule": control.HierarchicalRule,
        "set-size": control.SetSize,
        "two-step": control.TwoStep,
    }
