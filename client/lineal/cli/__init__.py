"""The `lineal` command. Both distributions install this one, so neither hides the other's."""

import click

from lineal.cli import judging, models, tables, training

_OF_THE_SERVICE = ("backup", "restore", "serve", "worker")


class _Commands(click.Group):
    """The service's own commands are looked for only when they are wanted, which takes 30 ms."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_installed()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = self.commands.get(cmd_name) or _installed().get(cmd_name)
        if command is None and cmd_name in _OF_THE_SERVICE:
            ctx.fail(f"'{cmd_name}' comes with the service, and only the client is installed.")
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)


def _installed() -> dict[str, click.Command]:
    from importlib.metadata import entry_points

    return {each.name: each.load() for each in entry_points(group="lineal.commands")}


main = _Commands(
    "lineal",
    [*tables.COMMANDS, *training.COMMANDS, *models.COMMANDS, *judging.COMMANDS],
    help="Post a table, get a model that explains and audits itself, served over REST.",
)
