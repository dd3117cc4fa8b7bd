"""Finds `drivers/` and `hooks/`: inside the package in a wheel, beside it in a checkout."""

import os.path  # not pathlib: the merge driver imports this, and its start-up time counts


def shipped_folder(name: str) -> str:
    package = os.path.dirname(os.path.abspath(__file__))
    inside = os.path.join(package, name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), name)
