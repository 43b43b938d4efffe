"""What the report says of how fits were made."""

from collections.abc import Iterator, Sequence

from ctaskfw.contracts.errors import listing
from ctaskfw.fitting.fits import Fit
from ctaskfw.fitting.methods.freerun import can_be_simulated
from ctaskfw.fitting.people.columns import Columns
from ctaskfw.fitting.people.reading import People
from ctaskfw.fitting.people.subject import Subject

NO_SIMULATION = (
    "the data do not say what other choices would have earned. Give the task (-t), or the right "
    "answers (--outcome)."
)
_HIERARCHICAL = (
    "Each learner was fitted hierarchically (after Huys et al. 2011). The logit of each "
    "parameter's place in its range was independently normal across subjects{groups}, with the "
    "means and standard deviations that maximise the marginal likelihood. "
    "That was estimated by adaptive "
    "importance sampling from each subject's posterior, and maximised from several starts. "
    "Subjects' parameters are posterior means, and their trials were worked out at the means "
    "of the logits. Intervals of group means come from the curvature "
    "of the marginal likelihood, with Student's distribution. iBIC is −2 ln(marginal likelihood) "
    "+ m ln n, for m group parameters and n choices in all."
)
_CRITERIA = (
    "AIC is 2k + 2 NLL and BIC is k ln n + 2 NLL, for k free parameters and n choices. Intervals "
    "of group medians and means come from resampling the subjects."
)


def separate_fits(starts: int) -> str:
    return (
        "Each learner was fitted to each subject by maximum likelihood, within the ranges below. "
        f"Bounded quasi-Newton (BFGS) searches ran from the best {starts} points of a Latin "
        "hypercube, and again from around the best result until that gained no more. Where "
        "they ended in several minima, there were more starts, up to 64. Standard "
        "errors come from the curvature of the likelihood. The later NLL is that of the second "
        f"half of a subject's choices, with parameters fitted to the first half. {_CRITERIA}"
    )


def methods(people: People, columns: Columns, method: str, starts: int, simulations: int) -> str:
    choices = sum(int((subject.column("responses") >= 0).sum()) for subject in people.subjects)
    data = (
        f"The data were {choices:,} choices of {len(people.subjects):,} subjects. Each learner "
        "went through a subject's trials in order, with the feedback that the subject had, and "
        "missed responses added nothing to the likelihood."
    )
    if columns.reset:
        data += f" Learning began afresh whenever {listing(columns.reset)} changed."
    if columns.options:
        data += " Probabilities were renormalised over the responses on offer."
    how = {
        "mle": separate_fits(starts),
        "given": f"Parameters were given, and not fitted to these trials. {_CRITERIA}",
        "hierarchical": _HIERARCHICAL.format(groups=f" of each {columns.by}" if columns.by else ""),
    }[method]
    evidence = "marginal likelihood" if method == "hierarchical" else "−BIC/2"
    comparison = (
        "Learners were compared by their estimated frequency and protected exceedance probability "
        f"(Stephan et al. 2009; Rigoux et al. 2014), with each subject's {evidence} as evidence."
    )
    checks = ""
    if simulations and all(map(can_be_simulated, people.subjects)):
        where = "the task" if people.subjects[0].outcomes is None else "that subject's trials"
        checks = f" Each subject's fitted model was simulated {simulations} times on {where}."
    return f"{data} {how} {comparison}{checks}"


def cautions(
    fits: Sequence[Fit], subjects: Sequence[Subject], method: str, simulations: int
) -> Iterator[str]:
    if simulations and not all(map(can_be_simulated, subjects)):
        yield (
            "The models' curves are one step ahead, given each subject's own earlier choices, and "
            f"no free simulation: {NO_SIMULATION}"
        )
    unsettled = {fit.learner: None for fit in fits if fit.scores and not fit.numbers["converged"]}
    if unsettled and method == "hierarchical":
        yield (
            f"NOT SETTLED: the group fit of {listing(unsettled)} was still moving, or rests on too "
            "few effective draws. Do not report its numbers; fix a parameter, or narrow a range."
        )
