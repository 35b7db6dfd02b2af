# A Postgres with pgvector for `controlplane init --database-url`. See docs/team.md.
name: controlplane

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_DB: controlplane
      POSTGRES_USER: controlplane
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password and set POSTGRES_PASSWORD}
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    volumes:
      # From version 18 the image keeps its data in a folder below this one.
      - data:/var/lib/postgresql
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on its socket.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "controlplane", "-d", "controlplane"]
      interval: 5s
      timeout: 3s
      retries: 12

volumes:
  data:
