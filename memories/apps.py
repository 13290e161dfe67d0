from importlib import import_module

from django.apps import AppConfig

FEATURES_WITH_MODELS = (
    "archive",
    "constellation",
    "directives",
    "end_users",
    "mental_models",
    "moving_in",
    "observations",
    "support",
)


class MemoriesConfig(AppConfig):
    name = "memories"

    def ready(self) -> None:
        for feature in FEATURES_WITH_MODELS:  # a feature keeps its tables beside its logic
            import_module(f"memories.{feature}.models")
