"""What words mean, in every language that has a file in `languages/`.

`languages/en.toml` explains each key. A file is read only as far as it is needed.

>>> from regprism import words
>>> words.scale(["Good", "Poor", "Excellent", "Fair", "Not applicable"]).scores
{'Poor': 1, 'Fair': 2, 'Good': 3, 'Excellent': 4}
>>> words.yes_no(["Yes", "No", "Don't know"])
{'Yes': True, 'No': False}
>>> words.of(["Variety", "Rep", "LeafRust_2"]).mentions("LeafRust_2", "harm")
True
>>> words.ANY.says("DON'T KNOW.", "no_answer")
True
"""

from regprism.words.agronomy import FieldRole, good_end, named_role
from regprism.words.folding import fold, unspaced
from regprism.words.lexicon import ANY, ENGLISH, Lexicon, of
from regprism.words.scales import StockScale, scale, yes_no

__all__ = [
    "ANY",
    "ENGLISH",
    "FieldRole",
    "Lexicon",
    "StockScale",
    "fold",
    "good_end",
    "named_role",
    "of",
    "scale",
    "unspaced",
    "yes_no",
]
