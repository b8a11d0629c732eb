"""Zinc's 402 challenge under the Machine Payments Protocol, and the answer to it."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.request import parse_http_list

import httpx
import mpp

from commerce.merchant import MerchantRefused, MerchantUnavailable
from ledger.values.canonical import now
from ledger.values.cart import Payee
from ledger.values.money import currency_code


@dataclass(frozen=True)
class Challenge:
    amount: int
    currency: str
    payee: Payee
    expires_at: datetime | None
    raw: mpp.Challenge

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and now() >= self.expires_at

    def answer(self, token: str) -> dict[str, str]:
        """The header that pays."""
        payload = {"spt": token}
        if reference := self.raw.request.get("externalId"):
            payload["externalId"] = reference
        credential = mpp.Credential(challenge=self.raw.to_echo(), payload=payload)
        return {self.raw.credential_header: credential.to_authorization()}


def stripe_challenge(reply: httpx.Response) -> Challenge:
    """The Stripe charge among the challenges. Others count in other units, and are passed over."""
    for header in _challenges(reply):
        try:
            raw = mpp.parse_www_authenticate(header)
        except mpp.ParseError:
            continue
        if (raw.method, raw.intent) == ("stripe", "charge"):
            return _read(raw)
    raise MerchantRefused("no_card_payment_offered")


def _read(raw: mpp.Challenge) -> Challenge:
    try:
        request = raw.request
        expires_at = datetime.fromisoformat(raw.expires) if raw.expires else None
        if not re.fullmatch(r"[0-9]{1,15}", str(request["amount"])):
            raise ValueError("not an amount")
        if expires_at and expires_at.tzinfo is None:
            raise ValueError("not a moment")
        return Challenge(
            amount=int(request["amount"]),
            currency=currency_code(request["currency"]),
            payee=Payee(id=request["methodDetails"]["networkId"], account=request.get("recipient")),
            expires_at=expires_at,
            raw=raw,
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise MerchantUnavailable("Zinc sent an unreadable payment challenge") from None


def _challenges(reply: httpx.Response) -> list[str]:
    """One string a challenge, even where a proxy has merged the headers."""
    challenges: list[str] = []
    for part in parse_http_list(reply.headers.get("www-authenticate", "")):
        if not challenges or " " in part.partition("=")[0].strip():
            challenges.append(part)
        else:
            challenges[-1] += ", " + part
    return challenges
