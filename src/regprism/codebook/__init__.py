"""What each column of a survey means, and which part it plays.

    profile -> kinds and scales -> batteries -> roles -> Codebook -> checked against the rows

`Codebook.of` is the one way in. The rest of this list is plain data, and what reads it.
"""

from regprism.codebook.book import Codebook, Wanted, together
from regprism.codebook.bookkeeping import previews
from regprism.codebook.fieldbook import field_roles
from regprism.codebook.grids import find_grid
from regprism.codebook.meaning import NUMERIC, Doubt, Meaning, Responses, RoleReason
from regprism.codebook.notes import explained, notes_on
from regprism.codebook.questions import problems_of
from regprism.codebook.stray_codes import USUAL_CODES

__all__ = [
    "NUMERIC",
    "USUAL_CODES",
    "Codebook",
    "Doubt",
    "Meaning",
    "Responses",
    "RoleReason",
    "Wanted",
    "explained",
    "field_roles",
    "find_grid",
    "notes_on",
    "previews",
    "problems_of",
    "together",
]
