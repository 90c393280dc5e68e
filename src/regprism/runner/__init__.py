"""Repeats an analysis over outcomes and segments, and gathers its tables, notes and report."""

from regprism.runner.parts import EVERYONE, Key, Labels, Part, Parts, Prepared
from regprism.runner.running import Runner, why_failed

__all__ = ["EVERYONE", "Key", "Labels", "Part", "Parts", "Prepared", "Runner", "why_failed"]
