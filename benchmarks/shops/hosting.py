"""Runs django-oscar or Cartridge on loopback, and reads the orders that it has recorded.

Each gets a virtual environment of its own, kept in ~/.cache/earmark, and a new database each time.
"""

import hashlib
import json
import sqlite3
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

SITES = Path(__file__).parent / "sites"
CACHE = Path.home() / ".cache" / "earmark"
ORDER_LINES = {
    "oscar": """
        SELECT o.number, o.total_incl_tax, a.line1, l.title, l.quantity, l.unit_price_incl_tax
        FROM order_order o JOIN order_line l ON l.order_id = o.id
        JOIN order_shippingaddress a ON a.id = o.shipping_address_id ORDER BY o.id, l.id
    """,
    "cartridge": """
        SELECT o.id, o.total, o.shipping_detail_street, l.description, l.quantity, l.unit_price
        FROM shop_order o JOIN shop_orderitem l ON l.order_id = o.id ORDER BY o.id, l.id
    """,
}


@dataclass(frozen=True)
class HostedShop:
    name: str
    host: str
    session: str
    database: Path

    @property
    def url(self) -> str:
        return f"http://{self.host}/"

    def storage_state(self) -> dict:
        """The login of buyer@example.com, as Playwright saves one."""
        cookie = {"name": "sessionid", "value": self.session, "domain": "127.0.0.1", "path": "/"}
        return {"cookies": [cookie], "origins": []}

    def orders(self) -> list[dict]:
        """Oldest first, with amounts in cents."""
        with closing(sqlite3.connect(self.database)) as database:
            rows = database.execute(ORDER_LINES[self.name]).fetchall()
        orders = {}
        for number, total, street, title, quantity, price in rows:
            order = {"number": str(number), "total": round(total * 100), "street": street}
            line = {"title": title, "quantity": quantity, "unit_price": round(price * 100)}
            orders.setdefault(number, order | {"lines": []})["lines"].append(line)
        return list(orders.values())


def install(name: str) -> Path:
    """Returns the environment's Python."""
    pins = SITES / f"{name}.txt"
    version = hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:12]
    home = CACHE / f"{name}-{version}"
    python = home / "bin" / "python"
    with FileLock(f"{home}.lock"):
        if not (home / "installed").exists():
            venv.create(home, clear=True, symlinks=True)
            pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
            subprocess.run([*pip, "--no-deps", "--no-compile", "-r", pins], check=True)
            (home / "installed").touch()
    return python


@contextmanager
def hosted(name: str) -> Iterator[HostedShop]:
    # -E keeps PYTHONPATH and the like, which are meant for Earmark, from the shop.
    command = [install(name), "-E", "-Wignore", SITES / f"{name}_shop.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    # Leaving the block closes the shop's standard input, which is what stops it.
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, **pipes) as shop,
    ):
        ready = shop.stdout.readline()
        if not ready:
            raise RuntimeError(f"The {name} shop did not start. Its error is above.")
        yield HostedShop(name, **json.loads(ready), database=Path(folder, "shop.sqlite3"))


if __name__ == "__main__":
    with hosted(sys.argv[1]) as running:
        input(f"{running.url} (buyer@example.com, sandbox-password). Enter stops it. ")
