FROM python:3.11-slim AS build
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_PROJECT_ENVIRONMENT=/opt/lineal UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# Dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra dask --no-install-project
COPY README.md LICENSE ./
COPY app app
COPY core core
COPY client/lineal client/lineal
RUN uv sync --frozen --no-dev --extra dask --no-editable

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home lineal && install -d -o lineal -m 700 /data
COPY --from=build /opt/lineal /opt/lineal
ENV PATH=/opt/lineal/bin:$PATH LINEAL_DATA_DIR=/data NUMBA_CACHE_DIR=/data/compiled
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
ENTRYPOINT ["lineal"]
CMD ["serve", "--host", "0.0.0.0"]
