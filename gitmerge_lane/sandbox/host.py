"""What the user has on this machine: the parts that a sandbox shows, and those that it must not."""

import os
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from gitmerge_lane.config.settings import Settings, settings_files
from gitmerge_lane.files import user_config_dir
from gitmerge_lane.git.repo import Repo
from gitmerge_lane.sandbox.toolchain import Toolchain

_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /sys/devices/system/cpu /var/lib/gems"
# Named one by one, because root's sandbox could read /etc/shadow, host keys and registry tokens.
_ETC = """
    alternatives ld.so.* passwd group nsswitch.conf hosts host.conf resolv.conf gai.conf protocols services
    localtime timezone locale.alias os-release debian_version mime.types magic terminfo fonts xml
    ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
    pki/ca-trust pki/java crypto-policies python3* perl php java* maven/m2.conf maven/logging R mono texmf
"""
_CREDENTIALS = """
    .ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .claude.json
    .claude/.credentials.json .codex/auth.json .cargo/credentials .cargo/credentials.toml
    .config/gh .config/gcloud .config/git/credentials .local/share/keyrings /usr/etc/npmrc /usr/local/etc/npmrc
"""


@dataclass(frozen=True)
class Host:
    system: list[Path]
    toolchain: Toolchain
    checkouts: list[Path]  # every working tree of the repository
    private: list[Path]  # hidden even inside a folder that is shown, unless asked for by name
    secret: list[Path]  # hidden even when asked for by name

    @classmethod
    def survey(cls, settings: Settings, repo: Repo | None) -> "Host":
        home = real(Path.home())
        checkouts = working_trees(repo) if repo else []
        private = [home, *checkouts, *([real(repo.common_dir)] if repo else [])]
        secret = [user_config_dir(), *settings_files(repo), *(home / name for name in _CREDENTIALS.split())]
        named = filter(None, [settings.signing_key, *settings.files.values()])
        secret += [user_config_dir() / os.path.expanduser(name) for name in named]
        secret += [path for path in user_config_dir().glob("*") if path.is_file() and not os.access(path, os.X_OK)]
        secret += [repo.lane_dir] if repo else []
        system = [*_SYSTEM.split(), *(path for name in _ETC.split() for path in glob(f"/etc/{name}"))]
        return cls(
            [Path(path) for path in system],
            Toolchain.from_environment(private),
            checkouts,
            private,
            [real(path) for path in secret if os.path.exists(path)],
        )


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def working_trees(repo: Repo) -> list[Path]:
    found = [repo.work_tree] if repo.work_tree else []
    if repo.common_dir.name == ".git":
        found.append(repo.common_dir.parent)
    for pointer in repo.common_dir.glob("worktrees/*/gitdir"):
        found.append((pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).parent)
    return list(dict.fromkeys(map(real, found)))
