"""The most that may be charged."""

from commerce.plan import Quote
from ledger.values.cart import goods
from ledger.values.money import whole_unit

TAX_ALLOWANCE_PERCENT = 10


def tax_allowance(listed: int) -> int:
    return -(-listed * TAX_ALLOWANCE_PERCENT // 100)


def proposed(quote: Quote) -> int:
    """The known costs, with an allowance where tax is not known, rounded up to a whole unit."""
    allowance = tax_allowance(goods(quote.lines)) if quote.tax is None else 0
    unit = whole_unit(quote.currency)
    return -(-(quote.known + allowance) // unit) * unit


def shares(budget: int, needs: list[tuple[int, int]]) -> list[int]:
    """Share a budget among orders, each with its (known cost, proposed ceiling).

    Each gets its known cost. What is left is shared in proportion to the allowances wanted.
    """
    spare = budget - sum(known for known, _ in needs)
    wanted = sum(ceiling - known for known, ceiling in needs)
    if spare >= wanted:
        return [ceiling for _, ceiling in needs]
    return [known + (ceiling - known) * spare // wanted for known, ceiling in needs]
