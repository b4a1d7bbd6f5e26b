"""Where package managers and compilers keep what they download and build. Runs in a copy may write there."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from truepass.repo.reading import text_in

_IN_HOME = """
    .npm .node-gyp .pnpm-store .yarn/berry .bun/install/cache .cargo .rustup go/pkg .m2/repository .m2/wrapper .gradle
    .ivy2 .sbt/boot .nuget/packages .composer/cache .bundle/cache .gem/specs .pub-cache .hex .cabal/packages .ccache
    .conda/pkgs .conan2/p Library/pnpm/store
"""
_IN_CACHE_FOLDER = """
    pip pip-tools pipenv uv pdm pypoetry/cache pypoetry/artifacts pre-commit virtualenv rattler node node-gyp yarn Yarn
    pnpm deno prisma ms-playwright Cypress puppeteer selenium go-build composer coursier Coursier ccache sccache zig
    bazel bazelisk nix CocoaPods org.swift.swiftpm
"""
_IN_DATA_FOLDER = "pnpm/store uv/python virtualenv NuGet"
_IN_CONFIG_FOLDER = "go/telemetry"
_VARIABLES = """
    npm_config_cache NPM_CONFIG_CACHE npm_config_store_dir YARN_CACHE_FOLDER YARN_GLOBAL_FOLDER COREPACK_HOME DENO_DIR
    BUN_INSTALL_CACHE_DIR PIP_CACHE_DIR UV_CACHE_DIR UV_PYTHON_INSTALL_DIR PDM_CACHE_DIR PRE_COMMIT_HOME CARGO_HOME
    RUSTUP_HOME GOCACHE GOMODCACHE GRADLE_USER_HOME COMPOSER_CACHE_DIR NUGET_PACKAGES PUB_CACHE CCACHE_DIR SCCACHE_DIR
    PLAYWRIGHT_BROWSERS_PATH CYPRESS_CACHE_FOLDER PUPPETEER_CACHE_DIR
"""
_UNDER_VARIABLES = {"GOPATH": ("pkg",), "PNPM_HOME": ("store",), "POETRY_CACHE_DIR": ("cache", "artifacts")}
_NO_CACHE_INSIDE = ("bin", "config", "config.toml", "credentials", "credentials.toml", "gradle.properties", "init.d")
_MADE_FOR = {"pom.xml": ".m2/repository", "mvnw": ".m2/wrapper", "gradlew": ".gradle"}
"""Java asks the system for the home and not the variable, so it cannot make these in a copy's own home."""


def package_caches(env: Mapping[str, str], home: str, project: Path) -> list[str]:
    """Return the real paths of the caches that exist. A tool that makes a new one does so in the copy's own home."""
    named = _named_by_variables(env)
    needed = [os.path.join(home, cache) for file, cache in _MADE_FOR.items() if (project / file).exists()]
    for path in filter(os.path.isabs, (*named, *needed)):
        with suppress(OSError):
            os.makedirs(path, exist_ok=True)
    candidates = filter(os.path.isabs, (*_usual_places(env, home), *named))
    found = dict.fromkeys(os.path.realpath(path) for path in candidates if os.path.isdir(path))
    # A cache that contains the home would open all of it.
    return [path for path in found if not f"{home}/".startswith(os.path.join(path, ""))]


def _named_by_variables(env: Mapping[str, str]) -> list[str]:
    named = [env.get(name, "") for name in _VARIABLES.split()]
    for name, parts in _UNDER_VARIABLES.items():
        named += [os.path.join(env[name].split(os.pathsep)[0], part) for part in parts if name in env]
    return named


def _usual_places(env: Mapping[str, str], home: str) -> list[str]:
    places = (
        (home, _IN_HOME),
        (env.get("XDG_CACHE_HOME") or f"{home}/.cache", _IN_CACHE_FOLDER),
        (f"{home}/Library/Caches", _IN_CACHE_FOLDER),
        (env.get("XDG_DATA_HOME") or f"{home}/.local/share", _IN_DATA_FOLDER),
        (env.get("XDG_CONFIG_HOME") or f"{home}/.config", _IN_CONFIG_FOLDER),
        (f"{home}/Library/Application Support", _IN_CONFIG_FOLDER),
    )
    return [f"{folder}/{name}" for folder, names in places for name in names.split()]


def pnpm_store(root: Path) -> dict[str, str]:
    """Return the variables that name the project's pnpm store. Under another home, pnpm would purge the packages."""
    found = re.search(r"""storeDir"?: ["']?(/.+)/v\d+["',]*$""", text_in(root / "node_modules/.modules.yaml"), re.M)
    if not found or not os.path.isdir(found[1]):
        return {}
    return dict.fromkeys(("npm_config_store_dir", "pnpm_config_store_dir"), found[1])


def settings_among(caches: list[str]) -> list[str]:
    """Return the user's programs, settings and keys that lie inside caches, as in those of Cargo and Gradle."""
    return list(filter(os.path.exists, (f"{cache}/{name}" for cache in caches for name in _NO_CACHE_INSIDE)))
