"""The `masterfile` command."""

import logging
from typing import Any

import click

from app.cli import (
    activity,
    changes,
    dead_letters,
    eligibility,
    events,
    explaining,
    exports,
    findings,
    follow,
    keys,
    load,
    maintenance,
    mappings,
    models,
    practitioners,
    relations,
    screening,
    serve,
    sources,
    stewards,
    taxonomy,
    users,
)
from app.cli.common import printable
from app.errors import MasterfileError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except MasterfileError as error:
            raise click.ClickException(printable(str(error))) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="practitioner-masterfile")
def main() -> None:
    """A real-time master record of healthcare practitioners.

    Settings come from MASTERFILE_* variables or masterfile.toml. Data is kept in MASTERFILE_DATA, by default
    ./masterfile-data.
    """
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    if click.get_current_context().invoked_subcommand in ("serve", "worker", "follow"):
        from app.services.audit.logs import log_in_envelopes
        from app.settings import load_settings

        log_in_envelopes(load_settings().log_level)
    # In an outage these log many times a second, for failures that the mappers report anyway.
    for client in ("cassandra", "kafka", "aiokafka", "elastic_transport"):
        logging.getLogger(client).setLevel(logging.CRITICAL)
    # It warns whenever an agent's catching up takes longer than the interval between its checks.
    logging.getLogger("mode.timers").setLevel(logging.ERROR)


for module in (
    serve,
    load,
    follow,
    practitioners,
    changes,
    eligibility,
    exports,
    relations,
    screening,
    activity,
    models,
    explaining,
    stewards,
    sources,
    mappings,
    findings,
    taxonomy,
    dead_letters,
    events,
    keys,
    users,
    maintenance,
):
    for command in module.COMMANDS:
        main.add_command(command)
