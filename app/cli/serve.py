"""`fangji serve`: the workbench."""

import gc
import socket
from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, open_workspace
from fangji.plumbing.errors import UserError

commands = typer.Typer()


@commands.command()
def serve(
    workspace: WorkspaceOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str, typer.Option(envvar="FANGJI_TOKEN", help="The secret that visitors must give.")] = "",
    allow_host: Annotated[list[str] | None, typer.Option(help="A name that visitors use. It needs a token.")] = None,
) -> None:
    """Serve the workbench: suggestions, rules, the corpus, ratings, the companion tools and runs."""
    from fangji.web.access import Access

    access, place = Access(host, token, tuple(allow_host or ())), open_workspace(workspace)
    with listen(host, port) as listener:
        import uvicorn

        from fangji.web.site import create_site

        site = create_site(place, access)
        site.state.tools.warm_up()
        gc.freeze()  # or now and then a request would wait while the collector walks the libraries
        shown = f"[{host}]" if ":" in host else host
        print(f"http://{shown}:{listener.getsockname()[1]}", flush=True)
        err.print(f"Serving {place.root}. Ctrl-C stops it.")
        uvicorn.Server(uvicorn.Config(site, log_level="warning", access_log=False, ws="none")).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"{host}, port {port}, cannot be used ({error.strerror}): choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener
