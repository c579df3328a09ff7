# LINEAL_API_KEYS=$(openssl rand -hex 24) docker compose up --build
services:
  lineal:
    build: .
    environment:
      LINEAL_API_KEYS: ${LINEAL_API_KEYS:?set LINEAL_API_KEYS to a secret of your choice}
      LINEAL_PREDICT_KEYS: ${LINEAL_PREDICT_KEYS:-}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    init: true
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  data:
