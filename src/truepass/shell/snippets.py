"""Programs written on the spot, as in `python -c`: do they reach the product, or only talk to themselves?"""

import re
import sys

from truepass.shell.purpose import Purpose

_OUTSIDE = (
    r"\b(?:subprocess|urllib|requests|httpx|aiohttp|http\.client|socket|sqlite3|psycopg2?|pymysql|playwright|puppeteer"
    r"|selenium|child_process|os/exec|net/http|database/sql|bun:sqlite|Net::HTTP|importlib|runpy|os\.system|Bun\.spawn)\b"
    r"|\b(?:fetch|exec|eval|system)\(|\bhttps?\.(?:get|request)\("
)
_FILES = r"\bopen\(|read_text|read_bytes|readFile|\bos\.path|\bPath\(|\bglob\b|\bstdin\b|existsSync|File\.|\.json['\"]"
_DATA_MODULES = frozenset({"yaml", "toml", "tomli", "ruamel", "jsonschema", "lxml", "bs4", "js-yaml", "json"})
_NODE_MODULES = frozenset({"fs", "fs/promises", "path", "assert", "util", "os", "crypto", "url", "process", "set"})
_IMPORT_OR_PRINT = (
    r"\s*+(?:(?:from \S+ )?import [^(]*|(?:(?:const|let|var) [^=]+= ?)?(?:require|import)\(?\s*['\"][^'\"]+['\"]\)?"
    r"|(?:print|console\.log|puts)\(?\s*+(?:f?['\"][^'\"{]*['\"]|(?:\w+\.)*+__\w+__)?\s*+\)?|#.*|//.*)?\s*+"
)


def purpose_of_snippet(code: str) -> Purpose:
    """`RUN` if it uses the product or a service, `BUILD` if it only imports, `READ` if it only looks at files."""
    if re.search(_OUTSIDE, code):
        return Purpose.RUN
    if _imports_product(code):
        only_loads = all(re.fullmatch(_IMPORT_OR_PRINT, part[:300]) for part in re.split(r"[;\n]", code))
        return Purpose.BUILD if only_loads else Purpose.RUN
    return Purpose.READ if re.search(_FILES, code) else Purpose.NOTHING


def _imports_product(code: str) -> bool:
    if re.search(r"(?m)^package \w+", code):
        # Go's own packages have no host name, and few have a folder.
        block = "".join(re.findall(r'(?m)(?:^|;)[ \t]*+import (?:\([^)]*+|[\w. ]*+"[^"]+")', code))
        return bool(re.search(r'"[^"]*(?:\.\w+/|/(?:internal|pkg|cmd)\b)', block))
    quoted = re.findall(
        r"(?:\brequire(?:_relative|_once)?|\bimport|\bfrom|\bload)\s*+\(?\s*+['\"]([^'\"\n]+)['\"]", code
    )
    if any(
        name not in _NODE_MODULES | _DATA_MODULES and not name.startswith(("node:", "bun:")) and name[-5:] != ".json"
        for name in quoted
    ):
        return True
    imports = re.findall(r"(?m)(?:^|;)[ \t]*(?:from +([\w.]+) +import\b|import ([\w., ]++)(?=$|;|#))", code)
    names = {part.split()[0].partition(".")[0] for pair in imports for part in "".join(pair).split(",") if part.strip()}
    return bool(names - sys.stdlib_module_names - _DATA_MODULES - {"java", "javax"})
