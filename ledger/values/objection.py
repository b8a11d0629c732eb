"""Why one of finance's entries was not written."""


class Objection(Exception):
    """Nothing was written. `code` names the cause, and `facts` are for the message about it."""

    def __init__(self, code: str, **facts: str | int) -> None:
        super().__init__(code)
        self.code, self.facts = code, facts
