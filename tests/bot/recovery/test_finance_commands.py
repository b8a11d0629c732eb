"""The small commands that finance types."""

import json

import pytest

from bot.cli.people import member_id
from tests.bot.recovery.commands import earmark, refusal, run, small_home


@pytest.mark.parametrize(
    "typed",
    [
        "U024BE7LH",
        " u024be7lh",
        "<@U024BE7LH|pat>",
        "＠Ｕ024BE7LH\u200b",
        "https://a.slack.com/team/U024BE7LH",
    ],
)
def test_a_person_is_read_however_their_id_was_pasted(typed):
    assert member_id(typed) == "U024BE7LH"


def test_the_balance_is_opened_once_and_each_deduction_counts_once(tmp_path):
    small_home(tmp_path, {})
    deduct = ("balance", "deduct", "12.50", "--by", "@ufinance", "--reference", "a test order")
    assert "opening balance first" in refusal(tmp_path, *deduct)
    assert "not in finance" in refusal(tmp_path, "balance", "open", "5", "--by", "UOTHER")
    assert run(tmp_path, "balance", "open", "1.000", "--by", "UFINANCE").exit_code == 2
    earmark(tmp_path, "balance", "open", "$1,250.00", "--by", "<@UFINANCE|fin>")
    assert "already" in refusal(tmp_path, "balance", "open", "5", "--by", "UFINANCE")
    earmark(tmp_path, *deduct)
    assert "already" in refusal(tmp_path, *deduct)
    exported = run(tmp_path, "ledger", "export").stdout.splitlines()
    postings = [one for line in exported for one in json.loads(line)["entry"]["postings"]]
    amounts = [one["amount"] for one in postings if one["account"] == "funding:zinc_balance"]
    assert amounts == [125000, -1250]
