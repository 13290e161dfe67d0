"""Settings for `makemigrations --check`, which would otherwise wait for a database that it does not need."""

from hindsight_web.settings import *  # noqa: F403
from hindsight_web.settings import DATABASES

DATABASES["default"]["ENGINE"] = "django.db.backends.dummy"
