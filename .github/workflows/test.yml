name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The runner has a Docker engine, so the fixtures take Kafka and Redis from testcontainers.
  suite:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint
      - run: .venv/bin/python -c 'from headrace.testing.containers import docker_answers; assert docker_answers()'
      - run: make test

  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      COMPOSE_FILE: docker/compose.yaml
    steps:
      - uses: actions/checkout@v5
      - run: printf 'HEADRACE_TOKEN=%s\nREDIS_PASSWORD=%s\n' "$(openssl rand -hex 16)" "$(openssl rand -hex 16)" >> "$GITHUB_ENV"
      - run: docker compose up --build --scale worker=2 --wait
      - name: A reading becomes a forecast
        run: |
          echo '{"sensor": "soil", "time": "2024-05-01T12:00:00Z", "value": 21.5}' |
            docker compose exec -T kafka /opt/kafka/bin/kafka-console-producer.sh --bootstrap-server 127.0.0.1:9092 --topic headrace.readings
          timeout 180 sh -c 'until docker compose exec -T worker headrace ask sensors sensor=soil; do sleep 2; done'
      - if: failure()
        run: docker compose logs
