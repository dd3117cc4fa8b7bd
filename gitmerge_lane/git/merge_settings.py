"""What the user's git configuration says about merging into one branch."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gitmerge_lane.errors import BadInput
from gitmerge_lane.git.repo import Repo

_STRATEGIES = ("ort", "recursive")
_DEFAULT_LOG_LENGTH = 20
# These concern the terminal or the checkout, or ask for what the lane does anyway.
_IDLE_OPTIONS = frozenset(
    f"--{no}{name}"
    for no in ("", "no-")
    for name in (
        *("stat", "summary", "compact-summary", "edit", "quiet", "verbose", "progress", "cleanup", "autostash"),
        *("rerere-autoupdate", "overwrite-ignore", "allow-unrelated-histories"),
    )
) | {"-n", "-e", "-q", "-v", "--commit", "--no-squash"}
# Each of these stands for a setting. The last two have none in git, and are named as the option is.
_AS_SETTINGS = {
    "--ff": "merge.ff",
    "--log": "merge.log",
    "--verify-signatures": "merge.verifysignatures",
    "--gpg-sign": "commit.gpgsign",
    "--strategy": "pull.twohead",
    "--signoff": "signoff",
    "--verify": "verify",
}
_SHORT = {"-X": "--strategy-option", "-s": "--strategy", "-S": "--gpg-sign"}
_ON_BRANCH = "includeif.onbranch:"
_BEAR_ON_A_MERGE = (
    r"^(merge\.|filter\.|attr\.|diff\.(rename|algorithm)|pull\.twohead|core\.attributesfile|commit\.gpgsign)"
    r"|\.mergeoptions$"
)


def is_on(value: str) -> bool:
    return value.lower() not in ("", "false", "no", "off", "0")


@dataclass(frozen=True)
class MergeSettings:
    values: Mapping[str, str]  # all of git's, with the branch's `mergeOptions` laid over them
    strategy_options: tuple[str, ...] = ()
    signing_key: str = ""

    def get(self, key: str, default: str = "") -> str:
        return self.values.get(key, default)

    def is_on(self, key: str, default: str = "") -> bool:
        return is_on(self.get(key, default))

    @property
    def renormalizes(self) -> bool:
        asked = [option for option in self.strategy_options if option.endswith("renormalize")]
        return asked[-1] == "renormalize" if asked else self.is_on("merge.renormalize")

    @property
    def log_length(self) -> int:
        value = self.get("merge.log", self.get("merge.summary"))
        return int(value) if value.isdecimal() else _DEFAULT_LOG_LENGTH * is_on(value)

    @property
    def replaces_our_driver(self) -> bool:
        """Whether `merge.lane.driver` is a command of the user's own, and none that a release has installed."""
        command = self.get("merge.lane.driver")
        return bool(command) and "LANE_DRIVER_CONFLICT_STATUS=3" not in command

    def has_filter(self, name: str) -> bool:
        return any(self.get(f"filter.{name}.{part}") for part in ("clean", "process"))


def merge_settings(repo: Repo, branch: str | None = None) -> MergeSettings:
    """With a branch's short name, the settings of a `git merge` into it. What the lane cannot do is refused."""
    pairs = (field.partition("\n") for field in repo.fields("config", "-z", "--list"))
    values = {key: value if has_value else "true" for key, has_value, value in pairs}
    if branch is None:
        return MergeSettings(values)
    _require_same_includes(repo, values, branch)
    name, options, key = f"branch.{branch}.mergeOptions", [], ""
    try:
        words = iter(shlex.split(values.get(f"branch.{branch}.mergeoptions", "")))
    except ValueError as error:
        raise BadInput(f"{name} cannot be read: {error}", [f"To mend it, run: git config {name} OPTIONS"]) from None
    for word in words:
        option, value = (_SHORT[word[:2]], word[2:]) if word[:2] in _SHORT else word.partition("=")[::2]
        if option in ("--strategy-option", "--strategy", "--cleanup"):
            value = value or next(words, "")
        if option == "--strategy-option":
            options.append(value)
        elif option == "--ff-only":
            values["merge.ff"] = "only"
        elif option == "--gpg-sign":
            values["commit.gpgsign"], key = "true", value
        elif setting := _AS_SETTINGS.get(option.replace("--no-", "--", 1)):
            values[setting] = "false" if option.startswith("--no-") else value or "true"
        elif option not in _IDLE_OPTIONS:
            raise _cannot_honour(f"'{word}' in {name}", f"{name}=")
    require_usual_strategy(values, f"pull.twohead or {name}", f"{name}=-sort")
    return MergeSettings(values, tuple(options), key)


def require_usual_strategy(values: Mapping[str, str], source: str, override: str) -> None:
    if (strategy := values.get("pull.twohead", "ort")) not in _STRATEGIES:
        raise _cannot_honour(f"the strategy '{strategy}' of {source}", override)


def _require_same_includes(repo: Repo, values: Mapping[str, str], branch: str) -> None:
    """Git reads an `onbranch` include for the branch that is checked out, which need not be the target."""
    if not any(key.startswith(_ON_BRANCH) for key in values):
        return
    here = repo.head_ref().removeprefix("refs/heads/")
    found = repo.fields("config", "-z", "--show-origin", "--type=path", "--get-regexp", f"^{_ON_BRANCH}")
    for origin, setting in zip(found[::2], found[1::2], strict=True):
        key, _, path = setting.partition("\n")
        glob = re.sub("/$", "/*", key.removeprefix(_ON_BRANCH).removesuffix(".path"))
        file = os.path.join(os.path.dirname(origin.removeprefix("file:")), path)
        if fnmatchcase(here, glob) != fnmatchcase(branch, glob) and (
            keys := repo.text("config", "--file", file, "--name-only", "--get-regexp", _BEAR_ON_A_MERGE, ok=(0, 1))
        ):
            what = f"{keys.split()[0]} of includeIf.onbranch:{glob}, since '{branch}' is not checked out here"
            raise BadInput(f"the lane cannot honour {what}", [f"Run this where '{branch}' is checked out."])


def _cannot_honour(what: str, override: str) -> BadInput:
    hints = ["Merge with git itself, and if that stops, run: git lane run"]
    return BadInput(f"the lane cannot honour {what}", [*hints, f"To do without it once: git -c {override} lane ..."])
