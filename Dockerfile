FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# PyPI's torch brings gigabytes of CUDA libraries. The next step takes its dependencies from PyPI.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" torch==2.13.0

COPY . /tmp/source
RUN pip install /tmp/source && rm -r /tmp/source

RUN useradd --uid 10001 --create-home altlas && install -d -o altlas -g altlas /data
USER 10001
WORKDIR /data

# The downloaded encoder is kept with the state, so a new container needs no network.
ENV ALTLAS_HOME=/data HF_HOME=/data/huggingface HF_HUB_DISABLE_TELEMETRY=1
VOLUME /data

EXPOSE 9090
# Every route needs the password. The first start downloads the encoder before it listens.
HEALTHCHECK --start-period=30m --timeout=20s CMD ["python", "-c", "import httpx; \
from altlas_backend.settings import load_settings; \
httpx.get('http://127.0.0.1:9090/health', auth=load_settings().credentials, trust_env=False).raise_for_status()"]
CMD ["altlas", "serve", "--host", "0.0.0.0"]
