# From the repository's root: docker build -f ops/Dockerfile -t cognition-ledger .
# This file has never been built. See runbook.md.
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY src src
RUN python -m venv /opt/ledger \
 && /opt/ledger/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /var/lib/ledger --no-create-home ledger \
 && install -d -o ledger -g ledger -m 0700 /var/lib/ledger
COPY --from=build /opt/ledger /opt/ledger
ENV PATH=/opt/ledger/bin:$PATH LEDGER_HOME=/var/lib/ledger LEDGER_HOST=0.0.0.0
# A container's output is its log, which must hold no key. Run `keys create` for the first.
ENV LEDGER_FIRST_KEY=false
USER 10001
VOLUME /var/lib/ledger
EXPOSE 8420
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
  "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8420); c.request('GET', '/ready'); assert c.getresponse().status == 200"]
ENTRYPOINT ["ledger"]
CMD ["serve"]
