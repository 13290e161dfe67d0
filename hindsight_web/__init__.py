import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hindsight_web.settings")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# Our matrices are small, and idle BLAS threads would spin on cores that the models and PostgreSQL need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
