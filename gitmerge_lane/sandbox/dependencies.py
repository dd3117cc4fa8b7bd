"""Finds the untracked folders in the user's checkout that a project needs to run, and nothing else untracked."""

import os
from collections.abc import Iterable
from glob import glob
from pathlib import Path

_PYTHON = ("*/pyvenv.cfg", "*.egg-info/PKG-INFO", "src/*.egg-info/PKG-INFO")
# Beside each kind of manifest, a file or folder whose presence marks its parent as installed dependencies.
_MARKS = {
    "package.json": ("node_modules/.",),
    "pyproject.toml": _PYTHON,
    "setup.py": _PYTHON,
    "setup.cfg": _PYTHON,
    "requirements.txt": _PYTHON,
    "Pipfile": _PYTHON,
    "composer.json": ("vendor/autoload.php",),
    "Gemfile": ("vendor/bundle/.",),
    "go.mod": ("vendor/modules.txt",),
}


def find_dependencies(work_tree: Path, clone: Path, tracked: Iterable[str]) -> dict[Path, Path]:
    """By the place that each belongs in the clone."""
    searches = {("", mark) for mark in (*_PYTHON, "node_modules/.")}
    for path in tracked:
        folder, _, name = path.rpartition("/")
        if name in _MARKS:
            searches.update((folder, mark) for mark in _MARKS[name])
    found = {
        Path(folder, os.path.dirname(match))
        for folder, mark in searches
        for match in glob(mark, root_dir=work_tree / folder, include_hidden=True)
    }
    return {clone / name: (work_tree / name).resolve() for name in sorted(found) if not os.path.lexists(clone / name)}
