"""Settings for health routes, metrics, replicas and rate limits."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from bot.typed import Section

Port = Annotated[int, Field(ge=0, le=65535)]


class OperationsSettings(Section):
    port: Annotated[Port | None, BeforeValidator(lambda port: None if port == "" else port)] = (
        Field(
            None,
            description="For /healthz, /readyz and /metrics. Without one, no metrics are served.",
        )
    )
    host: str = Field("127.0.0.1", description="Where that port listens. Keep it private.")
    log_format: Literal["logfmt", "json"] = Field("logfmt", description="logfmt or json.")
    takeover_seconds: int = Field(
        20, ge=2, le=600, description="How long a replica may be silent before it loses its jobs."
    )
    shutdown_seconds: int = Field(
        60, ge=1, le=600, description="How long a stopping server lets its jobs finish."
    )
    slack_rate_percent: int = Field(
        100, ge=0, le=10_000, description="Of Slack's published rate limits. 0 turns pacing off."
    )
    zinc_calls_a_second: int = Field(
        9, ge=0, le=1000, description="Zinc allows 10; one is left for orders. 0 turns pacing off."
    )
