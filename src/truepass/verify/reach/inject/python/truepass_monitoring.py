"""Watching lines through `sys.monitoring`, from Python 3.12 on. Each event is switched off once it has come."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

# coverage.py leaves a module with such a name out of the user's report.
__file__ = "<truepass reach>"

_monitoring: Any = vars(sys)["monitoring"]
_TOOL = 4
"""Python sets no kind of tool aside for this number."""


class _Watcher:
    def __init__(self, recorder: Any) -> None:
        self._recorder = recorder
        self._statements: dict[str, dict[int, Any]] = {}
        """By a code's file name, and by each line that a statement covers."""
        self._switched_off: dict[int, CodeType] = {}

    def started(self, code: CodeType, _offset: int) -> Any:
        path = code.co_filename
        if path not in self._statements:
            file = self._recorder.file_at(path)
            statements = self._recorder.load(file) if file else ()
            # The first line of a statement may hold no instruction.
            self._statements[path] = {
                line: each for each in statements for line in range(each.line, each.last_line + 1)
            }
        by_line = self._statements[path]
        if by_line and any(line in by_line for _start, _end, line in code.co_lines()):
            _monitoring.set_local_events(_TOOL, code, _monitoring.events.LINE)
        return _monitoring.DISABLE

    def reached(self, code: CodeType, line: int) -> Any:
        statement = self._statements.get(code.co_filename, {}).get(line)
        if statement:
            if statement.real:
                statement.hit()
            if statement.real:
                # The stack was full, so the line is reported when it runs again.
                return None
            self._switched_off[id(code)] = code
        return _monitoring.DISABLE

    def rearm(self) -> None:
        # `restart_events` would switch the events of the user's coverage on again too.
        codes, self._switched_off = self._switched_off, {}
        for code in list(codes.values()):
            _monitoring.set_local_events(_TOOL, code, 0)
            _monitoring.set_local_events(_TOOL, code, _monitoring.events.LINE)


def watch(recorder: Any) -> bool:
    """Start watching, and return whether that was possible."""
    if _monitoring.get_tool(_TOOL):
        return False
    watcher = _Watcher(recorder)
    recorder.on_rearm = watcher.rearm
    _monitoring.use_tool_id(_TOOL, "truepass")
    _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, watcher.started)
    _monitoring.register_callback(_TOOL, _monitoring.events.LINE, watcher.reached)
    _monitoring.set_events(_TOOL, _monitoring.events.PY_START)
    return True
