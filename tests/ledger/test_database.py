from contextlib import closing

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from ledger.journal.database import Database


@pytest.fixture
def database(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'earmark.db'}")) as opened:
        write(opened, "CREATE TABLE notes (id INTEGER PRIMARY KEY)")
        yield opened


def write(database, sql):
    with database.write() as transaction:
        transaction.connection.execute(text(sql))


def notes(database):
    with database.read() as connection:
        return connection.scalars(text("SELECT id FROM notes")).all()


def test_the_next_writer_commits_nothing_of_a_write_that_failed(database):
    with pytest.raises(IntegrityError), database.write() as transaction:
        for _ in range(2):
            transaction.connection.execute(text("INSERT INTO notes VALUES (1)"))
    write(database, "INSERT INTO notes VALUES (2)")
    assert notes(database) == [2]


def test_the_next_writer_commits_nothing_of_a_commit_that_failed(database):
    write(database, "CREATE TABLE links (note REFERENCES notes DEFERRABLE INITIALLY DEFERRED)")
    with database.write() as transaction:
        driver = transaction.connection.connection.driver_connection
    driver.execute("PRAGMA foreign_keys=ON")
    with pytest.raises(IntegrityError), database.write() as transaction:
        transaction.connection.execute(text("INSERT INTO notes VALUES (1)"))
        transaction.connection.execute(text("INSERT INTO links VALUES (7)"))
    write(database, "INSERT INTO notes VALUES (2)")
    assert notes(database) == [2]


def test_closing_leaves_the_whole_database_in_its_one_file(database, tmp_path):
    write(database, "INSERT INTO notes VALUES (1)")
    database.close()
    assert [path.name for path in tmp_path.iterdir()] == ["earmark.db"]
