"""The help of a command that runs an agent, which has too many flags for one list."""

import click

_HEADINGS = {
    "The agent": "--agent --agent-command --model --allow-tools --max-steps --timeout --retries --jobs --cluster",
    "How much is run": "--dry-run --runs --max-cost --max-tokens --max-runs --yes --resume --fresh --reuse-baseline",
    "The judge": "--judge --votes --judge-characters",
    "When to fail": "--fail-on --min-lift --min-pass-rate --min-precision --min-recall --fail-on-regression --since"
    " --margin",
    "Output": "--workspace --markdown --junit --report --lang --json",
}


class GroupedFlags(click.Command):
    """Lists the command's own flags first, and then the shared ones under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        records = {each.opts[0]: record for each in options if (record := each.get_help_record(ctx))}
        shared = {
            heading: [records.pop(flag) for flag in flags.split() if flag in records]
            for heading, flags in _HEADINGS.items()
        }
        for heading, rows in {"Options": list(records.values()), **shared}.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
