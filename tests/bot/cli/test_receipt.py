import json

from typer.testing import CliRunner

from bot.cli import app
from tests.support.documents import pdf


def read(folder, monkeypatch, *names):
    monkeypatch.chdir(folder)
    result = CliRunner().invoke(app, ["receipt", "read", *names])
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def test_it_needs_no_home_and_takes_hundredths_without_a_currency(tmp_path, monkeypatch):
    (tmp_path / "taxi.pdf").write_bytes(pdf("City Cabs\n2026-03-04\nTotal\t46.20"))
    result, lines = read(tmp_path, monkeypatch, "taxi.pdf")
    assert lines == [
        {"total": 4620, "currency": None, "merchant": "City Cabs", "date": "2026-03-04"}
    ]
    assert result.exit_code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["taxi.pdf"]


def test_a_refused_file_keeps_its_line_and_the_rest_are_read(tmp_path, monkeypatch):
    (tmp_path / "notes.pdf").write_text("notes")
    (tmp_path / "invoice.pdf").write_bytes(pdf())
    result, lines = read(tmp_path, monkeypatch, "notes.pdf", "gone.pdf", "invoice.pdf")
    assert [line["total"] for line in lines] == [None, None, 385000]
    assert result.exit_code == 1
    assert "notes.pdf: this is the wrong kind of file" in result.stderr
    assert "gone.pdf: No such file" in result.stderr
