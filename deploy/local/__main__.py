"""The command line: python -m deploy.local."""

import argparse
import logging
import sys
from pathlib import Path

from .errors import ServiceError
from .layout import SIZES
from .services import DEFAULT_FOLDER, Services


def main() -> int:
    arguments = _parser().parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        services = Services(getattr(arguments, "dir", DEFAULT_FOLDER))
        match arguments.command:
            case "up":
                services.up(
                    nodes=arguments.nodes,
                    brokers=arguments.brokers,
                    port_offset=arguments.port_offset,
                    secure=arguments.secure,
                )
                print(f"settings are in {services.env_file}", file=sys.stderr)
            case "down":
                services.down(wipe=arguments.wipe)
            case "start":
                services.start(*arguments.names)
            case "stop":
                services.stop(*arguments.names, kill=arguments.kill)
            case "status":
                return _show_status(services)
    except (ServiceError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _show_status(services: Services) -> int:
    statuses = services.status()
    if not statuses:
        print(f"there are no servers in {services.folder}", file=sys.stderr)
        return 1
    for status in statuses:
        state = "stopped" if status.pid is None else f"{'up' if status.answers else 'not answering'}, pid {status.pid}"
        print(f"{status.name:<12} {status.address:<16} {state}")
    return 0 if all(status.answers for status in statuses) else 1


def _parser() -> argparse.ArgumentParser:
    # Without a default, --dir can come before or after the command.
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--dir", type=Path, default=argparse.SUPPRESS, help="state folder (default: .services)")
    parser = argparse.ArgumentParser(
        prog="python -m deploy.local",
        description="Run Kafka, Cassandra and Elasticsearch on loopback, without Docker.",
        parents=[common],
    )
    commands = parser.add_subparsers(dest="command", required=True)

    up = commands.add_parser("up", parents=[common], help="start every server and wait until it answers")
    up.add_argument("--nodes", type=int, choices=SIZES, help="Cassandra nodes (default: as before, or 1)")
    up.add_argument("--brokers", type=int, choices=SIZES, help="Kafka brokers (default: as before, or 1)")
    up.add_argument("--port-offset", type=int, metavar="N", help="add N to every port (default: as before, or 0)")
    up.add_argument(
        "--secure", action="store_true", default=None, help="use TLS and passwords (default: as before, or not)"
    )

    down = commands.add_parser("down", parents=[common], help="stop every server")
    down.add_argument("--wipe", action="store_true", help="delete their data and logs too")

    commands.add_parser("status", parents=[common], help="list the servers; exit 1 unless all answer")

    stop = commands.add_parser("stop", parents=[common], help="stop some servers")
    stop.add_argument("--kill", action="store_true", help="use SIGKILL, as in a crash")
    start = commands.add_parser("start", parents=[common], help="start stopped servers again")
    for command in (stop, start):
        command.add_argument("names", nargs="+", metavar="NAME", help="such as kafka-1, cassandra-2 or search")
    return parser


if __name__ == "__main__":
    sys.exit(main())
