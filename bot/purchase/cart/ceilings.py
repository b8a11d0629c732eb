"""The most that may be charged."""

from ledger.values.money import whole_unit

TAX_ALLOWANCE_PERCENT = 10


def tax_allowance(goods: int) -> int:
    return -(-goods * TAX_ALLOWANCE_PERCENT // 100)


def proposed_ceiling(goods: int, shipping: int, fee: int, currency: str) -> int:
    """The known costs and an allowance for tax, rounded up to a whole unit."""
    return rounded_up(goods + shipping + fee + tax_allowance(goods), currency)


def rounded_up(amount: int, currency: str) -> int:
    unit = whole_unit(currency)
    return -(-amount // unit) * unit


def shares(budget: int, needs: list[tuple[int, int]]) -> list[int]:
    """Share a budget among orders, each with its (known cost, proposed ceiling).

    Each gets its known cost. What is left is shared in proportion to the allowances wanted.
    """
    spare = budget - sum(known for known, _ in needs)
    wanted = sum(ceiling - known for known, ceiling in needs)
    if spare >= wanted:
        return [ceiling for _, ceiling in needs]
    return [known + (ceiling - known) * spare // wanted for known, ceiling in needs]
