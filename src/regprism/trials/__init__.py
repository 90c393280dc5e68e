"""What `trend` and `series` share: a field book is read, each trial is laid out and fitted, and
its entries are ranked. This is the only way in."""

from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.names import look_alikes
from regprism.trials.book.plots import read_plots
from regprism.trials.book.roles import Roles
from regprism.trials.book.spec import ModelSpec, term_name
from regprism.trials.fit.analysis import LARGE_TRIAL, TrialAnalysis, degree_name
from regprism.trials.fit.stage_one import TrialMeans
from regprism.trials.ranking import MOST_PAIRED, Ranking

__all__ = [
    "LARGE_TRIAL",
    "MOST_PAIRED",
    "FieldBook",
    "ModelSpec",
    "Ranking",
    "Roles",
    "TrialAnalysis",
    "TrialMeans",
    "degree_name",
    "look_alikes",
    "read_plots",
    "term_name",
]
