from importlib import import_module

from django.apps import AppConfig


class HindsightWeb(AppConfig):
    name = "hindsight_web"

    def ready(self) -> None:
        import_module("hindsight_web.celery")  # lower packages send to Celery's default app
