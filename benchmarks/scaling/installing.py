"""Agents' settings."""

import json


def _settings(project, size):
    theirs = [{"matcher": f"Tool{number}", "hooks": [{"type": "command", "command": "true"}]} for number in range(size)]
    values = {"permissions": {"allow": [f"Bash(job {number})" for number in range(size)]}, "hooks": {"Stop": theirs}}
    project.write({".claude/settings.local.json": json.dumps(values, indent=2)})


def install(project, size):
    _settings(project, size)
    return ["install", "--agent", "claude"]


def dry_run(project, size):
    return [*install(project, size), "--dry-run"]


def after_install(command):
    def case(project, size):
        project.truepass(*install(project, size))
        return [command, "--agent", "claude"]

    return case


CASES = {
    "install, beside {} rules and hooks": (install, 2000),
    "install --dry-run, beside {} rules and hooks": (dry_run, 2000),
    "uninstall, beside {} rules and hooks": (after_install("uninstall"), 2000),
    "doctor, beside {} rules and hooks": (after_install("doctor"), 2000),
}
