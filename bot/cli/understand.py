"""`earmark understand`: how a message would be read, without buying anything."""

import sys
from typing import Annotated

import typer

from bot.cli.options import DEFAULT_HOME, HomeOption, home_at
from bot.purchase.cart.request import LONGEST_MESSAGE, Context, Question, Request
from bot.redaction import redact
from ledger.values.canonical import now


def understand(
    text: Annotated[str, typer.Argument(help="A request, or - for one a line on standard input.")],
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Print how the configured reader understands a request, as one JSON object a line."""
    from bot.assistant.readers import reader_for

    place = home_at(home)
    settings = place.settings()
    reader = reader_for(settings, place.secrets())
    offices = tuple(office.label for office in settings.offices)
    context = Context(now=now(), time_zone=settings.time_zone, offices=offices)
    lines = typer.get_text_stream("stdin", "utf-8-sig", "replace") if text == "-" else [text]
    refused = False
    for number, line in enumerate(lines, 1):
        if len(line.strip()) > LONGEST_MESSAGE:
            print(f"earmark: line {number} is over {LONGEST_MESSAGE} characters", file=sys.stderr)
            request, refused = Request(act="other", questions=(Question(topic="item"),)), True
        else:
            request = reader.read(redact(line.strip(), settings.private_words()), context).request
        typer.echo(request.model_dump_json())
    raise typer.Exit(refused)
