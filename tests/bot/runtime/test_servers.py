"""The quick slice of benchmarks/drills.py."""

import json
import subprocess

from tests.support.drill import PAID_ORDERS, Trap, drill_in
from tests.support.office import buttons
from tests.support.processes import EARMARK, ENVIRONMENT, eventually


def test_one_server_on_sqlite_refuses_a_second_and_outlives_a_full_disk(tmp_path):
    with drill_in(tmp_path, operations={"log_format": "json"}) as drill:
        server = drill.serve()
        command = [EARMARK, "serve", "--home", drill.home.folder]
        second = subprocess.run(
            command, env=ENVIRONMENT, capture_output=True, text=True, timeout=90
        )
        assert second.returncode == 1
        assert "another Earmark server is already running" in second.stderr
        assert server.get("/readyz").status_code == 200

        thread = drill.ask()
        drill.spring(thread, Trap(PAID_ORDERS[0], server.fill_disk, after=True))
        logged = [json.loads(line) for line in server.log().splitlines()]
        eventually(lambda: not server.get("/readyz").json()["checks"]["database"])
        assert (server.get("/readyz").status_code, server.get("/healthz").status_code) == (503, 200)
        server.fill_disk(False)
        drill.finish(thread)
        drill.audit()

        assert {"event": "purchase.moved", "purchase": drill.purchase(thread).id} in [
            {"event": line["event"], "purchase": line.get("purchase")} for line in logged
        ]
        assert server.metric('earmark_purchases{state="settled"}') == 1
        assert server.metric('earmark_jobs_total{kind="advance",outcome="done"}') > 0
        server.stop()
        assert "INSERT" not in server.log() and "Traceback" not in server.log()


def test_a_replica_frozen_with_the_journal_locked_is_taken_over(postgres_url, tmp_path):
    with drill_in(tmp_path, postgres_url, operations={"takeover_seconds": 5}) as drill:
        drill.serve(2)
        thread = drill.ask()
        eventually(lambda: any("approve" in buttons(card) for card in drill.cards(thread)))
        with drill.frozen_with_the_journal_locked(lambda: drill.help_along(thread)) as frozen:
            (survivor,) = (one for one in drill.servers if one is not frozen)
            drill.finish(thread)
            assert survivor.metric("earmark_jobs_taken_over_total") >= 1
            assert survivor.metric("earmark_replicas") == 1
        eventually(lambda: frozen.get("/readyz").is_success)
        assert survivor.metric("earmark_replicas") == 2
        drill.finish(thread)
        drill.audit()
