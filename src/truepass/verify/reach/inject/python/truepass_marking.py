"""Watching lines before Python 3.12: a changed file is compiled with a mark before each watched statement.

A tracer would be several times slower, and would push out that of coverage.py. A mark is `if S.real: S.hit()` on the
statement's own line, where S is a constant, so the code gains no name and no line. No `.pyc` is read or written.
"""

from __future__ import annotations

import _ast
import runpy
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

# coverage.py leaves a module with such a name out of the user's report.
__file__ = "<truepass reach>"

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def _marked_code(recorder: Any, path: Any) -> CodeType | None:
    """Return the file's code with its marks, or None if it is to be compiled as usual."""
    file = recorder.file_at(path) if isinstance(path, str) else None
    if not file:
        return None
    source = recorder.content(path)
    statements = {f"\0truepass {statement.line}": statement for statement in recorder.load(file)}
    if not statements:
        return None
    if b"numba" in source:
        recorder.blind(file, "Numba compiles bytecode, and would refuse a mark")
        return None
    try:
        tree: Any = compile(source, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        _mark(tree, {statement.line: placeholder for placeholder, statement in statements.items()})
        return _with_constants(compile(tree, path, "exec", dont_inherit=True), statements)
    except (SyntaxError, ValueError, RecursionError):
        recorder.blind(file, "it did not compile")
        return None


def _mark(node: Any, placeholders: dict[int, str]) -> None:
    for name in _BLOCKS:
        block = []
        for child in getattr(node, name, ()):
            _mark(child, placeholders)
            placeholder = placeholders.get(getattr(child, "lineno", 0))
            if placeholder and isinstance(child, _ast.ExceptHandler):
                _mark_handler(child, placeholder)
            elif placeholder and not _must_stay_first(child):
                block.append(_mark_before(child, placeholder))
            block.append(child)
        if block:
            setattr(node, name, block)


def _must_stay_first(statement: Any) -> bool:
    """Whether it is a docstring on the line of its function's head."""
    return isinstance(statement, _ast.Expr) and isinstance(getattr(statement.value, "value", None), str)


def _mark_before(statement: Any, placeholder: str) -> Any:
    place = _place_of([*getattr(statement, "decorator_list", ()), statement][0])
    is_armed, hit = _test_and_call(placeholder, place)
    return _ast.If(is_armed, [_ast.Expr(hit, **place)], [], **place)


def _mark_handler(handler: Any, placeholder: str) -> None:
    """An `except` has run once an exception is compared with it."""
    if handler.type is None:
        handler.body.insert(0, _mark_before(handler.body[0], placeholder))
        return
    place = _place_of(handler.type)
    mark = _ast.BoolOp(_ast.And(), list(_test_and_call(placeholder, place)), **place)
    handler.type = _ast.BoolOp(_ast.Or(), [mark, handler.type], **place)


def _place_of(node: Any) -> dict[str, Any]:
    line, column = node.lineno, node.col_offset
    return {"lineno": line, "end_lineno": line, "col_offset": column, "end_col_offset": column}


def _test_and_call(placeholder: str, place: dict[str, Any]) -> tuple[Any, Any]:
    real, hit = (
        _ast.Attribute(_ast.Constant(placeholder, **place), name, _ast.Load(), **place) for name in ("real", "hit")
    )
    return real, _ast.Call(hit, [], [], **place)


def _with_constants(code: CodeType, statements: dict[str, Any]) -> CodeType:
    """Put the statements in the place of their placeholders. A syntax tree can hold only plain constants."""
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            constants.append(_with_constants(constant, statements))
        else:
            constants.append(statements.get(constant, constant) if isinstance(constant, str) else constant)
    return code.replace(co_consts=tuple(constants))


def _watch_imports(recorder: Any) -> None:
    usual, plain = SourceFileLoader.get_code, (SourceFileLoader.get_data, SourceFileLoader.source_to_code)

    def get_code(loader: Any, fullname: str) -> Any:
        # A subclass may rewrite the source, as a run-time type checker does.
        is_plain = (type(loader).get_data, type(loader).source_to_code) == plain
        return (is_plain and _marked_code(recorder, getattr(loader, "path", None))) or usual(loader, fullname)

    # Python hides the frames of this file from tracebacks and warnings.
    get_code.__code__ = get_code.__code__.replace(co_filename=usual.__code__.co_filename)
    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def _watch_run_path(recorder: Any) -> None:
    """Tests run scripts through `runpy.run_path`, and so do the children of `multiprocessing`."""

    def compile_script(source: Any, path: Any, mode: str) -> Any:
        return _marked_code(recorder, path) or compile(source, path, mode, dont_inherit=True)

    vars(runpy)["compile"] = compile_script


def _watch_script(recorder: Any) -> None:
    """Python compiles a script with no hook, so the marked code takes over when the script's frame is entered."""
    script = sys.argv[0] if getattr(sys, "argv", None) else ""
    if not recorder.file_at(script) or sys.flags.inspect:
        return

    def on_call(frame: FrameType, _event: str, _argument: Any) -> None:
        if frame.f_back or frame.f_globals.get("__name__") != "__main__":
            return
        sys.setprofile(None)
        code = _marked_code(recorder, frame.f_code.co_filename)
        if code is None:
            return
        try:
            # Inside a profiler's function, tracers such as that of coverage.py are otherwise paused.
            sys.call_tracing(exec, (code, frame.f_globals))
        except BaseException:
            _hide_frames_above(code)
            raise
        raise SystemExit

    sys.setprofile(on_call)


def _hide_frames_above(code: CodeType) -> None:
    usual = sys.excepthook

    def excepthook(kind: Any, error: Any, trace: Any) -> None:
        while trace and trace.tb_frame.f_code is not code:
            trace = trace.tb_next
        usual(kind, error.with_traceback(trace), trace)

    sys.excepthook = excepthook


def watch(recorder: Any) -> bool:
    """Start watching, and return whether that was possible."""
    if not hasattr(watch.__code__, "replace"):
        return False
    _watch_imports(recorder)
    _watch_run_path(recorder)
    _watch_script(recorder)
    return True
