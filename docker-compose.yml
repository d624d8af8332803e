# Put POSTGRES_PASSWORD and REDIS_PASSWORD in .env, then: docker compose up -d --scale worker=3
# Other INTONA_* settings in .env reach the API and the workers. See docs/operations.md.
name: intona

x-intona: &intona
  build:
    context: .
    dockerfile: deploy/Dockerfile
  env_file:
    - path: .env
      required: false
  environment:
    INTONA_DATABASE_URL: postgresql://intona:${POSTGRES_PASSWORD:?set it in .env, in letters and digits}@postgres:5432/intona
    INTONA_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, in letters and digits}@redis:6379/0
    INTONA_DATA: /var/lib/intona
    # The workers share one host, so each takes a part of its cores. Raise max_connections with this.
    INTONA_CONCURRENCY: ${INTONA_CONCURRENCY:-4}
  volumes:
    - audio:/var/lib/intona
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  api:
    <<: *intona
    command: [intona, api, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *intona
    command: [intona, worker, --ready-file, /tmp/warm]
    healthcheck:
      test: [CMD, test, -e, /tmp/warm]
      interval: 10s
      start_period: 2m

  postgres:
    image: postgres:17
    # The API may use 16, and each worker 8 and 4 times its INTONA_CONCURRENCY. This fits ten workers.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: intona
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, intona]
      interval: 5s
    restart: unless-stopped

  # Nothing is saved: a lost message is sent again from the database.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

volumes:
  audio:
  database:
