# Label Studio on PostgreSQL, with altlas. The secrets come from .env: see docs/installing.md.
name: altlas

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_DB: label_studio
      POSTGRES_USER: label_studio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/installing.md}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, label_studio]
      interval: 5s
      start_period: 2m

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    command: [label-studio, start, --no-browser]
    init: true
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: label_studio
      POSTGRE_USER: label_studio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?see docs/installing.md}
      LABEL_STUDIO_HOST: ${STUDIO_PUBLIC_URL:-http://localhost:8080}
      CSRF_TRUSTED_ORIGINS: ${STUDIO_PUBLIC_URL:-http://localhost:8080}
      # The first start makes this account, with this token.
      LABEL_STUDIO_USERNAME: ${STUDIO_EMAIL:?see docs/installing.md}
      LABEL_STUDIO_PASSWORD: ${STUDIO_PASSWORD:?see docs/installing.md}
      LABEL_STUDIO_USER_TOKEN: ${STUDIO_TOKEN:?see docs/installing.md}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      # The backend has a private address, which both guards refuse. So only the invited may sign up.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      # Without it, every import of predictions recounts the whole project.
      fflag_fix_back_4620_memory_efficient_predictions_import_08012025_short: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - label-studio:/label-studio/data
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/health')"]
      interval: 10s
      start_period: 10m

  altlas:
    build: .
    init: true
    restart: unless-stopped
    depends_on:
      label-studio:
        condition: service_healthy
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABEL_STUDIO_API_KEY: ${STUDIO_TOKEN:?see docs/installing.md}
      ALTLAS_AUTH: ${ALTLAS_AUTH:?see docs/installing.md}
      ALTLAS_PUBLIC_URL: ${ALTLAS_PUBLIC_URL:-http://localhost:9090}
      ALTLAS_STUDIO_PUBLIC_URL: ${STUDIO_PUBLIC_URL:-http://localhost:8080}
    networks:
      default:
        # Label Studio refuses a webhook to a host name without a dot.
        aliases: [altlas.internal]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - altlas:/data

volumes:
  postgres:
  label-studio:
  altlas:
