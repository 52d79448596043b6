FROM python:3.14-slim-trixie AS build

# Faust has no wheel for ARM, and is compiled there.
RUN apt-get update \
    && apt-get install -y --no-install-recommends build-essential \
    && rm -rf /var/lib/apt/lists/*
RUN python -m venv /opt/masterfile
WORKDIR /source
COPY . .
RUN /opt/masterfile/bin/pip install --no-cache-dir --constraint requirements.lock .


FROM python:3.14-slim-trixie

RUN groupadd --gid 10001 masterfile \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/masterfile --shell /usr/sbin/nologin masterfile \
    && install -d -o masterfile -g masterfile -m 0750 /var/lib/masterfile /var/lib/masterfile-activity
COPY --from=build /opt/masterfile /opt/masterfile
ENV PATH=/opt/masterfile/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    MASTERFILE_DATA=/var/lib/masterfile/data
USER 10001:10001
WORKDIR /var/lib/masterfile
EXPOSE 8000
ENTRYPOINT ["masterfile"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
