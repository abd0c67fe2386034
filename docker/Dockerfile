# From the repository's root: docker build -f docker/Dockerfile -t headrace .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE requirements-dev.txt ./
COPY models models
COPY streams streams
RUN python -m venv /opt/headrace \
    && /opt/headrace/bin/pip install --no-cache-dir --constraint requirements-dev.txt .

FROM python:3.12-slim
# osmium, which reads street files, links against expat.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 headrace
COPY --from=build /opt/headrace /opt/headrace
USER headrace
WORKDIR /home/headrace
ENV PATH=/opt/headrace/bin:$PATH NUMBA_CACHE_DIR=/home/headrace/compiled HEADRACE_HOST=0.0.0.0
RUN headrace compile
EXPOSE 6066
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:6066/healthz')"]
ENTRYPOINT ["headrace"]
CMD ["up"]
