"""The built-in learners."""

from ctaskfw import hookimpl
from ctaskfw_learners.baselines import Chance, Lookup
from ctaskfw_learners.boltzmann.bm import Bm
from ctaskfw_learners.boltzmann.dbm import Dbm
from ctaskfw_learners.boltzmann.dbn import Dbn, Rbm
from ctaskfw_learners.boltzmann.dbn_lp import DbnLp
from ctaskfw_learners.categories.alcove import Alcove
from ctaskfw_learners.categories.exit import Exit
from ctaskfw_learners.categories.gcm import Gcm
from ctaskfw_learners.categories.sustain import Sustain
from ctaskfw_learners.conditioning.associability import Mackintosh, PearceHall
from ctaskfw_learners.conditioning.delta import ConfiguralCue, RescorlaWagner
from ctaskfw_learners.conditioning.kalman import Kalman
from ctaskfw_learners.conditioning.latent_cause import LatentCause
from ctaskfw_learners.conditioning.pearce import Pearce
from ctaskfw_learners.gated import Gated
from ctaskfw_learners.latent_groups import LatentGroups
from ctaskfw_learners.mlp import Mlp
from ctaskfw_learners.perceptron import Lp
from ctaskfw_learners.rewards.attention_shift import AttentionShift
from ctaskfw_learners.rewards.experts import Experts
from ctaskfw_learners.rewards.gambling import Orl, PvlDelta
from ctaskfw_learners.rewards.gru import Gru
from ctaskfw_learners.rewards.mb_mf import MbMf
from ctaskfw_learners.rewards.q_learning import QLearning, WinStay
from ctaskfw_learners.rewards.rlwm import Rlwm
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
        "kalman": Kalman,
        "pearce-hall": PearceHall,
        "mackintosh": Mackintosh,
        "pearce": Pearce,
        "latent-cause": LatentCause,
        "gcm": Gcm,
        "alcove": Alcove,
        "exit": Exit,
        "sustain": Sustain,
        "q-learning": QLearning,
        "win-stay": WinStay,
        "pvl-delta": PvlDelta,
        "orl": Orl,
        "mb-mf": MbMf,
        "rlwm": Rlwm,
        "attention-shift": AttentionShift,
        "experts": Experts,
        "gru": Gru,
        "gated": Gated,
        "latent-groups": LatentGroups,
        "sklearn": Sklearn,
    }
