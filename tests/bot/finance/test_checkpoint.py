from ledger.journal import checkpoints


def test_finance_gets_one_checkpoint_a_day_that_can_be_pasted_back(office):
    office.open()
    office.wait(86400, times=2)
    posted = checkpoints.parse(office.said_in("CFINANCE"))
    assert len({one.day for one in posted}) == len(posted) == 2
    assert posted == checkpoints.kept(office.home.folder)
    assert all(one.signed_by(office.store.journal.keys.trusted) for one in posted)
    with office.store.database.read() as connection:
        assert checkpoints.lost(connection, posted) == []
