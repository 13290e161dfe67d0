"""The Celery app. By default its queue is a table in our own database."""

import os

from celery import Celery
from psycopg.conninfo import make_conninfo

from hindsight_web.database import connection_settings

# Celery's Django hooks are for forked workers; ours run threads that share one connection pool.
# The broker's host is a placeholder that `conn_string` overrides. With none, kombu warns at every start.
app = Celery("hindsight_web", broker="pgmq://database.invalid", fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_max_retries=None,
)
if not os.environ.get("CELERY_BROKER_URL"):  # Celery reads this variable itself
    app.conf.broker_transport_options = {
        "conn_string": make_conninfo(**connection_settings()),  # given a URL, pgmq ignores a socket's folder
        "init_extension": False,
        "wait_time_seconds": 1,
        "polling_interval": 0.05,
        "pool_size": 4,
        "pool_timeout": 3,
        "max_retries": 0,
    }
app.set_default()
