"""What both Django shops share. They keep their files in the working directory."""

import json
import secrets
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command

SETTINGS = {
    "SECRET_KEY": secrets.token_urlsafe(),
    "DEBUG": True,
    "ALLOWED_HOSTS": ["127.0.0.1"],
    "SITE_ID": 1,
    "USE_TZ": True,
    "TIME_ZONE": "UTC",
    "STATIC_URL": "/static/",
    "MEDIA_URL": "/media/",
    "MEDIA_ROOT": str(Path("media").resolve()),
    "DEFAULT_AUTO_FIELD": "django.db.models.AutoField",
    "DATABASES": {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(Path("shop.sqlite3").resolve()),
        }
    },
    "EMAIL_BACKEND": "django.core.mail.backends.dummy.EmailBackend",
    "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
    "LOGGING_CONFIG": None,
}


def serve(shop_settings: dict, stock_shelves: Callable[[], None]) -> None:
    """Prints one line of JSON when the shop is open, and runs until standard input closes."""
    announcements, sys.stdout = sys.stdout, sys.stderr
    settings.configure(**shop_settings)
    django.setup()

    from django.contrib.auth.models import User
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application
    from django.test import Client

    class Handler(WSGIRequestHandler):
        disable_nagle_algorithm = True

        def log_message(self, *_: object) -> None:
            pass

    call_command("migrate", run_syncdb=True, interactive=False, verbosity=0, skip_checks=True)
    stock_shelves()
    buyer = Client()
    buyer.force_login(User.objects.create_user("buyer", "buyer@example.com", "sandbox-password"))
    server = ThreadedWSGIServer(("127.0.0.1", 0), Handler)
    server.set_app(StaticFilesHandler(get_wsgi_application()))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    ready = {"host": f"127.0.0.1:{server.server_port}", "session": buyer.cookies["sessionid"].value}
    print(json.dumps(ready), file=announcements, flush=True)
    sys.stdin.read()
