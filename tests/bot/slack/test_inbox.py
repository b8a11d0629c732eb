"""What is stored in the inbox counts only if this Earmark stored it, and outlasts an outage."""

from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from bot.slack.inbox import GIVE_UP_AFTER, Inbox
from bot.slack.tables import inbox
from tests.support.office import PENS, buttons


def test_a_click_that_was_rewritten_in_the_database_approves_nothing(office):
    office.say(PENS)
    office.click("approve", "UBYSTANDER", run=False)
    with office.store.database.write() as transaction:
        forged = func.replace(inbox.c.body, "UBYSTANDER", "UREQUESTER")
        transaction.connection.execute(inbox.update().values(body=forged))
    office.jobs.run()
    assert office.entry_types() == ["intent.proposed"]
    assert office.told()
    office.click("approve")
    assert "intent.approved" in office.entry_types()


def test_a_message_is_not_given_up_because_the_database_was_down(office, monkeypatch):
    def down(*_):
        raise OperationalError("SELECT", None, OSError())

    office.tampered = True
    with monkeypatch.context() as outage:
        outage.setattr(Inbox, "_about", down)
        office.say(PENS)
        office.wait(300, times=GIVE_UP_AFTER + 1)
    with office.store.database.read() as connection:
        assert connection.scalars(select(inbox.c.handled_at)).all() == [None]
    office.wait(301)
    assert "approve" in buttons(office.card())
