"""One polynomial, in every form (Federer 2000)."""

from regprism.analyses.poly.analysis import poly

__all__ = ["poly"]
