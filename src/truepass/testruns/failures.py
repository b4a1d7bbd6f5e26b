"""Telling a failure of behaviour from one that only lacked an import, a compilation or a name."""

import re

from truepass.testruns.summary import strip_escapes

_NEVER_BEHAVIOUR = (
    r"(?:ModuleNotFound|Import|Name|Indentation|Reference)Error\b",
    r"AttributeError: (?:(?:partially initialized )?module|type object) \S+ has no attribute",
    r"AttributeError: <.*> (?:does not have the|has no) attribute",
    r"(?:Error(?: \[\w+\])?: )?Cannot find (?:module|package) ",
    r"(?:Syntax)?Error.*(?:does not provide an export named|Named export .* not found|is not exported)",
    r"Error: Failed to (?:resolve import|load url)",
    r"error TS\d+|.*\berror TS\d+:",
    r"(?:java\.lang\.)?(?:NoClassDefFound|NoSuchMethod|NoSuchField)Error|(?:java\.lang\.)?ClassNotFoundException",
    r"LoadError\b|.*uninitialized constant |.*Call to undefined (?:function|method)|.*Class \S+ not found",
    r".*cannot load such file -- ",
    r"Error: (?:Unknown named parameter|Undefined constant|(?:Interface|Trait) \S+ not found)",
)
_MISSING_IF_A_TEST_ASKED = (
    r"AttributeError: '(?!(?:NoneType|str|bytes|int|float|bool|list|tuple|dict|set)')\w+' object has no attribute",
    r"TypeError: .*(?:got an unexpected keyword argument|takes .* positional arguments? but|missing \d+ required)",
    r"TypeError(?: \[\w+\])?: .* is not a (?:function|constructor)",
    r"(?:Received|Error) message: +\".* is not a (?:function|constructor)",
    r"ArgumentError: (?:wrong number of arguments|(?:unknown|missing) keyword)",
    r"NoMethodError\b(?!.*\bnil\b)",
)
_DID_NOT_BUILD = (
    r"SyntaxError: (?!.*JSON)",
    r"error(?:\[E\d+\]): |error: could not compile",
    r"\S+\.go:\d+:\d+: |FAIL\s+\S+ \[(?:build|setup) failed\]",
    r"\S+:\d+(?::\d+)?: (?:fatal )?error: |.*undefined reference to |.*: error CS\d+",
    r"\[ERROR\] COMPILATION ERROR|e: \S+\.kts?:|== Compilation error",
    r".*: (?:command )?not found$",
)
_ASSERTED = r"(?m)^[ \t#E]*(?:AssertionError\b|assert |--- FAIL|not ok (?!\d+ - \S+\.[cm]?[jt]s$))|panicked at"


def is_missing_name(message: str, *, raised_by_product: bool = False) -> bool:
    """Whether one test's failure, with this message, only lacked an import or a name.

    A missing method that the product itself calls is a bug like any other, so it counts as behaviour.
    """
    first = message.strip().partition("\n")[0]
    if _any_starts(_NEVER_BEHAVIOUR, first):
        return True
    asked = message if "toThrow" in first else first
    return not raised_by_product and _any_starts(_MISSING_IF_A_TEST_ASKED, asked)


def failed_on_missing_name(output: str) -> bool:
    """Whether a failed run that names no failed test only lacked a name or did not compile."""
    text = "\n".join(line[:400] for line in strip_escapes(output[-200_000:]).splitlines())
    patterns = (*_NEVER_BEHAVIOUR, *_MISSING_IF_A_TEST_ASKED, *_DID_NOT_BUILD)
    return _any_starts(patterns, text) and not re.search(_ASSERTED, text)


def _any_starts(patterns: tuple[str, ...], text: str) -> bool:
    return any(re.search(rf"(?m)^(?:[ \t#]|E  |Exception during run: )*(?:{pattern})", text) for pattern in patterns)
