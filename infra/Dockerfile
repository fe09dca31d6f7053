# One image for the MLflow server, the Prefect server and the worker. Build it from the repository's root.
FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        curl libgomp1 libharfbuzz-subset0 libpango-1.0-0 libpangoft2-1.0-0 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/governance
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY governance governance
COPY flows flows
COPY templates templates
COPY infra/mlflow-auth.ini infra/
RUN pip install --no-cache-dir --constraint constraints.txt ".[postgres,dask,servers]"

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 1000 governance && install -d -o governance /srv/workspace /srv/mlflow /srv/prefect
USER governance
WORKDIR /home/governance
CMD ["governance", "--help"]
