"""The variables and package caches that a job inherits. Nothing is passed on that is not named here."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from gitmerge_lane.sandbox.toolchain import python_user_base

_PASSED = """
    PATH LANG LC_ALL LC_CTYPE TZ USER LOGNAME VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION
    RBENV_VERSION RUSTUP_TOOLCHAIN GOROOT GOFLAGS GOTOOLCHAIN GOPRIVATE JAVA_HOME
"""
_CERTIFICATES = """
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS PIP_CERT REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO
    CARGO_HTTP_CAINFO
"""
_ROUTES = """
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy PIP_INDEX_URL UV_DEFAULT_INDEX UV_NATIVE_TLS
    npm_config_registry GOPROXY GOSUMDB
"""
# Package managers then use their caches, or fail at once, rather than retry.
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "GOPROXY": "off", "UV_OFFLINE": "1", "npm_config_offline": "true"}


@dataclass(frozen=True)
class Cache:
    variable: str
    default: str
    part: str = ""  # the folder in it that holds packages, where others may hold credentials or logs
    works_read_only: bool = False

    @property
    def folder(self) -> Path:
        return Path(os.environ.get(self.variable) or Path.home() / self.default, self.part)


def _caches() -> list[Cache]:
    user_cache = os.environ.get("XDG_CACHE_HOME") or ".cache"
    go_path = os.environ.get("GOPATH", "").split(os.pathsep)[0] or "go"
    return [
        Cache("CARGO_HOME", ".cargo", "registry", works_read_only=True),
        Cache("CARGO_HOME", ".cargo", "git", works_read_only=True),
        Cache("GOMODCACHE", f"{go_path}/pkg/mod", works_read_only=True),
        Cache("GOCACHE", f"{user_cache}/go-build"),
        Cache("npm_config_cache", ".npm", "_cacache"),
        Cache("UV_CACHE_DIR", f"{user_cache}/uv"),
        Cache("PIP_CACHE_DIR", f"{user_cache}/pip"),
        Cache("POETRY_CACHE_DIR", f"{user_cache}/pypoetry", "cache"),
    ]


def inherited(network: bool) -> tuple[dict[str, str], list[Path]]:
    """Variables, and the files that they name."""
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    variables = {"PATH": os.defpath} | _present(_PASSED)
    variables |= {
        "RUSTUP_HOME": str(rustup),
        "PYTHONUSERBASE": str(python_user_base()),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TERM": "dumb",
    }
    if not network:
        return variables | _OFFLINE, [rustup]
    certificates = _present(_CERTIFICATES)
    routes = {name: value for name, value in _present(_ROUTES).items() if "@" not in value}  # no user:password@
    return variables | certificates | routes, [rustup, *map(Path, certificates.values())]


def lend_caches(scratch: Path, *, copy_on_write: bool, network: bool) -> tuple[dict[str, str], list[Path]]:
    """Variables that point at the user's caches, and their folders. A cache that must but cannot be written is left."""
    variables, folders = {}, []
    for cache in _caches():
        if os.path.isdir(cache.folder) and (copy_on_write or (cache.works_read_only and not network)):
            link = scratch / cache.variable / cache.part
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(cache.folder)
            variables[cache.variable] = str(scratch / cache.variable if cache.part else cache.folder)
            folders.append(cache.folder)
    if sources := _cargo_sources():
        variables["CARGO_HOME"] = str(scratch / "CARGO_HOME")
        (scratch / "CARGO_HOME").mkdir(exist_ok=True)
        (scratch / "CARGO_HOME" / "config.toml").write_text(sources, encoding="utf-8")
    return variables, folders


def _cargo_sources() -> str:
    """Cargo files its cache by the mirror that filled it. The rest of its configuration may hold tokens."""
    try:
        config = tomllib.loads(Cache("CARGO_HOME", ".cargo", "config.toml").folder.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return ""
    import tomli_w

    sources = {name: table for name, table in config.get("source", {}).items() if "@" not in str(table)}
    return tomli_w.dumps({"source": sources})


def _present(names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names.split() if name in os.environ}
