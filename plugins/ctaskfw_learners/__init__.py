"""The built-in learners."""

from ctaskfw import hookimpl
from ctaskfw_learners.baselines import Chance, Lookup
from ctaskfw_learners.boltzmann.bm import Bm
from ctaskfw_learners.boltzmann.dbm import Dbm
from ctaskfw_learners.boltzmann.dbn import Dbn, Rbm
from ctaskfw_learners.boltzmann.dbn_lp import DbnLp
from ctaskfw_learners.delta import ConfiguralCue, RescorlaWagner
from ctaskfw_learners.exemplar import Alcove, Gcm
from ctaskfw_learners.gated import Gated
from ctaskfw_learners.latent_groups import LatentGroups
from ctaskfw_learners.mlp import Mlp
from ctaskfw_learners.perceptron import Lp
from ctaskfw_learners.scikit import Sklearn


@hookimpl
def ctaskfw_learners() -> dict[str, type]:
    return {
        "chance": Chance,
        "lookup": Lookup,
        "lp": Lp,
        "mlp": Mlp,
        "rbm": Rbm,
        "dbn": Dbn,
        "dbn-lp": DbnLp,
        "bm": Bm,
        "dbm": Dbm,
        "rescorla-wagner": RescorlaWagner,
        "configural-cue": ConfiguralCue,
        "gcm": Gcm,
        "alcove": Alcove,
        "gated": Gated,
        "latent-groups": LatentGroups,
        "sklearn": Sklearn,
    }
