"""The built-in studies."""

from ctaskfw import hookimpl
from ctaskfw_studies.category_learning import CategoryLearning
from ctaskfw_studies.context_memory import ContextMemory
from ctaskfw_studies.generalisation import Generalisation
from ctaskfw_studies.melchior2016 import Melchior2016
from ctaskfw_studies.raudies2014.study import Raudies2014
from ctaskfw_studies.reichert2013.study import Reichert2013
from ctaskfw_studies.related_tasks import RelatedTasks


@hookimpl
def ctaskfw_studies() -> dict[str, type]:
    return {
        "raudies2014": Raudies2014,
        "generalisation": Generalisation,
        "related-tasks": RelatedTasks,
        "category-learning": CategoryLearning,
        "context-memory": ContextMemory,
        "melchior2016": Melchior2016,
        "reichert2013": Reichert2013,
    }
