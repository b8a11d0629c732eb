"""`earmark keys`."""

import typer

app = typer.Typer(help="List and rotate the signing keys.", no_args_is_help=True)
