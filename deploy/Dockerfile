# From the repository's root: docker build -f deploy/Dockerfile -t earmark .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/earmark \
    && /opt/earmark/bin/pip install --no-cache-dir -c /source/constraints.txt /source

FROM python:3.11-slim-bookworm
# Chromium orders from web shops, the fonts keep its screenshots legible, and tini reaps it.
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium fonts-noto-cjk tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home earmark \
    && install -d -o earmark -g earmark -m 0700 /var/lib/earmark
COPY --from=build /opt/earmark /opt/earmark
ENV PATH=/opt/earmark/bin:$PATH \
    EARMARK_HOME=/var/lib/earmark \
    EARMARK_OPERATIONS_PORT=9464
USER 10001
VOLUME /var/lib/earmark
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "import os, urllib.request as u; u.urlopen(f\"http://127.0.0.1:{os.environ['EARMARK_OPERATIONS_PORT']}/readyz\")"]
ENTRYPOINT ["tini", "--", "earmark"]
CMD ["serve"]
