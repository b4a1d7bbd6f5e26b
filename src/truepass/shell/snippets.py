"""The purpose of a program written on the spot, as in `python -c`: does it reach the product or only itself?"""

import re
import sys

from truepass.shell.purpose import Purpose

# Modules and calls with which a snippet reaches another process, a server or a database.
_OUTSIDE = (
    r"\b(?:subprocess|urllib|requests|httpx|aiohttp|http\.client|socket|sqlite3|psycopg2?|pymysql|playwright|puppeteer"
    r"|selenium|child_process|os/exec|net/http|database/sql|bun:sqlite|Net::HTTP|importlib|runpy|os\.system|Bun\.spawn)\b"
    r"|\b(?:fetch|exec|eval|system)\(|\bhttps?\.(?:get|request)\("
)
_DATABASE_DRIVERS = (
    r"(?<![\w./-])(?:(?:better-)?sqlite3|(?:bun|node):sqlite|psycopg2?|asyncpg|pymysql|pymongo|duckdb"
    r"|(?<=['\"])(?:pg|mysql2|mongodb)(?=['\"/]))\b"
)
_FILES = r"\bopen\(|read_text|read_bytes|readFile|\bos\.path|\bPath\(|\bglob\b|\bstdin\b|existsSync|File\.|\.json['\"]"
_DATA_MODULES = frozenset({"yaml", "toml", "tomli", "ruamel", "jsonschema", "lxml", "bs4", "js-yaml", "json"})
_NODE_MODULES = frozenset({"fs", "fs/promises", "path", "assert", "util", "os", "crypto", "url", "process", "set"})
# A statement that uses nothing: an import, a print of fixed text or of `x.__version__`, or a comment.
_IMPORT_OR_PRINT = (
    r"\s*+(?:(?:from \S+ )?import [^(]*|(?:(?:const|let|var) [^=]+= ?)?(?:require|import)\(?\s*['\"][^'\"]+['\"]\)?"
    r"|(?:print|console\.log|puts)\(?\s*+(?:f?['\"][^'\"{]*['\"]|(?:\w+\.)*+__\w+__)?\s*+\)?|#.*|//.*)?\s*+"
)


def purpose_of_snippet(code: str) -> Purpose:
    """Return RUN if the code uses the product or a service, BUILD if it only imports, READ if it only reads files."""
    if re.search(_OUTSIDE, code):
        return Purpose.RUN
    if _imports_product(code):
        only_loads = all(re.fullmatch(_IMPORT_OR_PRINT, part[:300]) for part in re.split(r"[;\n]", code))
        return Purpose.BUILD if only_loads else Purpose.RUN
    return Purpose.READ if re.search(_FILES, code) else Purpose.NOTHING


def only_queries(code: str) -> bool:
    """Whether the code asks a database through its driver, and uses nothing else of the product or of a service."""
    # A module of the standard library takes the driver's place, so that each import stays well formed.
    rest, drivers = re.subn(_DATABASE_DRIVERS, "os", re.sub(r"(?<=mysql2)/promise", "", code))
    return bool(drivers) and not re.search(_OUTSIDE, re.sub(r"\.exec\(", "", rest)) and not _imports_product(rest)


def _imports_product(code: str) -> bool:
    """Whether the code imports anything but its language's own library and the readers of data formats."""
    if re.search(r"(?m)^package \w+", code):
        return _go_imports_product(code)
    return _quoted_imports_product(code) or _python_imports_product(code)


def _go_imports_product(code: str) -> bool:
    imports = "".join(re.findall(r'(?m)(?:^|;)[ \t]*+import (?:\([^)]*+|[\w. ]*+"[^"]+")', code))
    # Go's own packages have no host name, and few have a folder.
    return bool(re.search(r'"[^"]*(?:\.\w+/|/(?:internal|pkg|cmd)\b)', imports))


def _quoted_imports_product(code: str) -> bool:
    """JavaScript, Ruby and PHP put a module's name in quotes."""
    names = re.findall(
        r"(?:\brequire(?:_relative|_once)?|\bimport|\bfrom|\bload)\s*+\(?\s*+['\"]([^'\"\n]+)['\"]", code
    )
    others = set(names) - _NODE_MODULES - _DATA_MODULES
    return any(not name.startswith(("node:", "bun:")) and not name.endswith(".json") for name in others)


def _python_imports_product(code: str) -> bool:
    imports = re.findall(r"(?m)(?:^|;)[ \t]*(?:from +([\w.]+) +import\b|import ([\w., ]++)(?=$|;|#))", code)
    modules = [part.split()[0] for pair in imports for part in "".join(pair).split(",") if part.strip()]
    packages = {module.partition(".")[0] for module in modules}
    # Java's imports look like Python's.
    return bool(packages - sys.stdlib_module_names - _DATA_MODULES - {"java", "javax"})
