from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from hindsight_web.server import serve


class Command(BaseCommand):
    help = "Run the database, the web server and a worker."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8888)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        serve(host, port)
