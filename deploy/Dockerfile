FROM python:3.11-slim-bookworm

# Korean, Chinese and Japanese in the titles of figures.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && useradd --create-home --uid 10001 intona \
    && install -d -o intona -g intona -m 700 /var/lib/intona

USER intona
WORKDIR /home/intona
ENV INTONA_DATA=/var/lib/intona

# Compiles the kernels into the user's cache. On another kind of processor they compile again at start.
RUN python -m intona.warmup

VOLUME /var/lib/intona
EXPOSE 8000
CMD ["intona", "serve", "--host", "0.0.0.0"]
