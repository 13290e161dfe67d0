FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/hindsight-web UV_NO_CACHE=1
WORKDIR /source
# The dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.12-slim
RUN useradd --create-home --uid 1000 hindsight && install -d -o hindsight /data
COPY --from=build /opt/hindsight-web /opt/hindsight-web
ENV PATH=/opt/hindsight-web/bin:$PATH HINDSIGHT_DATA_DIR=/data HINDSIGHT_LOG_FORMAT=json HINDSIGHT_LOG_LEVEL=info
USER hindsight
WORKDIR /data
VOLUME /data
EXPOSE 8888
ENTRYPOINT ["hindsight-web"]
CMD ["serve", "--host", "0.0.0.0"]
