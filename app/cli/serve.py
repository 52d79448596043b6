"""Commands that keep running."""

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

import click

from app.cli.common import backend, say

_STOP_SECONDS = 10
_port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@_port_option
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1), help="API processes.")
def serve(host: str, port: int, workers: int) -> None:
    """Serve the console and the REST API. On the embedded back end, also run the pipeline."""
    from app.console.site import build_site
    from app.mappers.backend import open_backend
    from app.rest import server
    from app.settings import load_settings

    settings = load_settings()
    # Says now, and once, what would stop every API process from starting.
    with open_backend(settings):
        listener = server.listen(host, port)
    say(f"Serving on http://{host}:{listener.getsockname()[1]}")
    server.serve(settings, listener, build_site, workers)


@click.command()
@click.option("--until-input-ends", is_flag=True, hidden=True)
def worker(until_input_ends: bool) -> None:
    """Run the pipeline, until interrupted."""
    from app.activity.hooks import work_until
    from app.errors import Unavailable
    from app.mappers.log import Queue
    from app.pipeline.runner import Runner, collect_garbage_rarely

    opened = backend()
    collect_garbage_rarely()
    stop = threading.Event()
    activity = threading.Thread(target=work_until, args=[opened, stop], daemon=True)
    activity.start()
    if not isinstance(opened.log, Queue):
        from app.agents.worker import run

        run(opened)
        return
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    if until_input_ends:
        threading.Thread(target=_stop_when_input_ends, args=[stop], daemon=True).start()
    with suppress(Unavailable):  # raised only once stopping
        Runner(opened, opened.log).work_until(stop)
    activity.join(_STOP_SECONDS)


def _stop_when_input_ends(stop: threading.Event) -> None:
    """The pipe closes when the server that started this worker ends, however it ends."""
    os.read(0, 1)
    stop.set()


@click.command()
@_port_option
def demo(port: int) -> None:
    """Load invented feeds that disagree, serve them, and print what to try.

    Data goes to ./masterfile-demo, unless MASTERFILE_DATA names a folder.
    """
    from app.console.site import build_site
    from app.demo import tour
    from app.mappers.backend import open_backend
    from app.rest import server
    from app.settings import load_settings

    settings = load_settings()
    if "data" not in settings.model_fields_set:
        settings.data = Path("masterfile-demo")
    listener = server.listen("127.0.0.1", port)
    with open_backend(settings) as opened:
        tour.load_feeds(opened, say)
        click.echo(tour.guide(opened, settings.data, listener.getsockname()[1]))
    server.serve(settings, listener, build_site)


COMMANDS = [serve, worker, demo]
