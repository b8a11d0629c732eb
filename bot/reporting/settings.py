"""The map from the ledger's accounts to the company's."""

from bot.typed import Section


class AccountingSettings(Section):
    pass
