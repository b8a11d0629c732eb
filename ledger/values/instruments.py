"""What a rail hands to a merchant once the gate has said yes. None of it is ever stored."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Token:
    """Pays one payee, once."""

    secret: str = field(repr=False)


@dataclass(frozen=True)
class Card:
    number: str = field(repr=False)
    exp_month: int = field(repr=False)
    exp_year: int = field(repr=False)
    cvc: str = field(repr=False)
    # The cardholder's name and billing address, where the issuer gives them.
    holder: str = field(default="", repr=False)


@dataclass(frozen=True)
class OnAccount:
    """The company's account at the merchant pays."""


@dataclass(frozen=True)
class SomeonePays:
    """A person pays the merchant, and Earmark holds no credential."""


Instrument = Token | Card | OnAccount | SomeonePays
InstrumentKind = type[Instrument]
