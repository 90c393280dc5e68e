"""What `trend` and `series` share: a field book is read, each trial is laid out and fitted, and
its entries are ranked. This is the only way in."""

from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.names import entry_called, look_alikes
from regprism.trials.book.plots import read_plots
from regprism.trials.book.questions import read_field_book
from regprism.trials.book.roles import BookRoles
from regprism.trials.book.spec import ModelSpec, term_name
from regprism.trials.book.traits import Trait
from regprism.trials.fit.analysis import CONTROL, LARGE_TRIAL, TrialAnalysis, degree_name
from regprism.trials.fit.stage_one import TrialMeans
from regprism.trials.fit.suspects import suspects_table
from regprism.trials.ranking import MOST_PAIRED, Ranking
from regprism.trials.selection.parts import select
from regprism.trials.selection.values import TraitValues

__all__ = [
    "CONTROL",
    "LARGE_TRIAL",
    "MOST_PAIRED",
    "BookRoles",
    "FieldBook",
    "ModelSpec",
    "Ranking",
    "Trait",
    "TraitValues",
    "TrialAnalysis",
    "TrialMeans",
    "degree_name",
    "entry_called",
    "look_alikes",
    "read_field_book",
    "read_plots",
    "select",
    "suspects_table",
    "term_name",
]
