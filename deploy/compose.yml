# Two replicas on one PostgreSQL, in Socket Mode. No port is published. See docs/operating.md.
name: earmark

services:
  earmark:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      EARMARK_DATABASE_URL: postgresql://earmark:${POSTGRES_PASSWORD:?put it in deploy/.env}@database/earmark
      # For a Prometheus on this compose network.
      EARMARK_OPERATIONS_HOST: 0.0.0.0
    volumes:
      - home:/var/lib/earmark
    deploy:
      replicas: 2
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 90s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  database:
    image: postgres:17
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: earmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: on its first start it listens on its socket alone, and then restarts.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=earmark]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  home:
  database:
