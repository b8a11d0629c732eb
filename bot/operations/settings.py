"""Settings for health routes, metrics and replicas."""

from bot.typed import Section


class OperationsSettings(Section):
    pass
