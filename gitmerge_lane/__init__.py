"""Merge Lane. The public surface is the command line and its JSON; every module here is internal."""

__version__ = "0.1.0"
