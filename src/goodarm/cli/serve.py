"""`goodarm serve`."""

import warnings
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from goodarm.cli.options import option
from goodarm.cli.output import say, show_warning
from goodarm.cli.signals import interruptible
from goodarm.errors import GoodarmWarning, InputError, missing_extra

_SERVED = "A folder of studies, one study's file, or a postgresql:// URL. By default, the current folder."


def serve(
    storage: Annotated[str, typer.Argument(metavar="[FOLDER|STUDY]", help=_SERVED, show_default=False)] = ".",
    *,
    host: Annotated[str, option("--host", "HOST", "The address to listen on; 0.0.0.0 lets others in.")] = "127.0.0.1",
    port: Annotated[int, option("--port", "PORT", "The port to listen on; 0 picks a free one.")] = 8000,
    new_token: Annotated[bool, option("--new-token", "", "Make a new link, and end the old ones.")] = False,
) -> int:
    """Share a folder's studies, or one study, as a page and a JSON interface, and print the link.

    The link holds a random token, which is kept for the next start, or the one in GOODARM_TOKEN. Example:

    goodarm serve screen.db
    """
    if not (find_spec("fastapi") and find_spec("uvicorn") and find_spec("platformdirs")):
        raise missing_extra("web", "goodarm serve")
    from pydantic.warnings import UnsupportedFieldAttributeWarning

    from goodarm import checks
    from goodarm.storage import holds_many
    from goodarm.study import Study
    from goodarm.study.catalog import Catalog
    from goodarm.web.server import Server, listen
    from goodarm.web.tokens import KeptToken, given_token

    given, port = given_token(), checks.whole(port, "--port", least=0, most=65_535)
    if given and new_token:
        raise InputError("--new-token would end no link while GOODARM_TOKEN is set. Change that, or unset it.")
    with (
        interruptible() as interruption,
        suppress(KeyboardInterrupt),
        Catalog(storage) if holds_many(storage) else Study.open(storage) as served,
        listen(host, port) as listener,
    ):
        what = "the study"
        if isinstance(served, Catalog):
            what = f"every study in the {served.site.kind}"
            served.names()  # a place that cannot be read is refused now, and not at the first request
        server = Server(served, listener, given or KeptToken(storage, renew=new_token, warn=show_warning))
        interruption.stop = server.stop  # Uvicorn would catch a KeyboardInterrupt within a request, and serve on
        if not server.loopback:
            show_warning("This is plain HTTP: others on the network can read the token and the study on their way.")
        # These are meant for whoever made the request, and would come again with each one.
        warnings.simplefilter("ignore", GoodarmWarning)
        # FastAPI hides this one by a means that fails when two threads set up studies' routes at once.
        warnings.simplefilter("ignore", UnsupportedFieldAttributeWarning)
        print(server.link, flush=True)
        lasting = "" if given else " To end it, start with --new-token."
        say(f"Whoever has this link can read and change {what}.{lasting} Ctrl-C stops the server.")
        server.run()
    return interruption.exit_status()
