# A web server and two workers on PostgreSQL and Redis. Settings go in .env: see docs/operations.md.
name: hindsight-web

x-hindsight-web: &hindsight-web
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://hindsight:${POSTGRES_PASSWORD:?set it in .env}@postgres/hindsight
    CELERY_BROKER_URL: redis://redis:6379/0
    HINDSIGHT_SECRET_KEY: ${HINDSIGHT_SECRET_KEY:?set it in .env}
  volumes:
    - data:/data # the models, fetched once
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *hindsight-web
    command: web --host 0.0.0.0
    ports:
      - 127.0.0.1:8888:8888
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8888/health')"]
      start_period: 10m

  worker:
    <<: *hindsight-web
    command: worker
    deploy:
      replicas: 2

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb
    # Statements and error details would put users' text in a log that erasure cannot reach.
    command: >-
      postgres -c max_connections=200 -c shared_buffers=256MB -c work_mem=16MB -c random_page_cost=1.1 -c jit=off
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: hindsight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hindsight]
      interval: 2s
      retries: 60

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""] # it carries only ids, which workers send again

volumes:
  data:
  postgres:
