# A runner passes no build argument, so this default is what ships. scripts/check_image.sh passes a stand-in.
ARG BASE=python:3.13-slim-trixie
FROM ${BASE}

# git reads the change. libseccomp2, Node and npm serve `exec: true`, which compiles nothing and so needs no headers.
# The base comes without bytecode for its standard library, which every run would otherwise compile again.
RUN apt-get update \
 && apt-get install -y --no-install-recommends git libseccomp2 nodejs npm \
 && rm -rf /var/lib/apt/lists/* /var/cache/debconf/*-old /usr/include/node* /usr/include/openssl /usr/share/man/* \
 && find /usr/share/doc -type f ! -name copyright -delete \
 && python -m compileall -q -j 0 -x '/(site-packages|tests?|idlelib)/' \
      "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# What is removed serves litellm's proxy pages, model downloads, and the AWS services that Bedrock doesn't need.
COPY requirements/runtime.txt /app/requirements.txt
RUN python -m venv --without-pip /opt/venv \
 && python -m pip --python /opt/venv/bin/python install --quiet --no-cache-dir --no-compile \
      --require-hashes --only-binary :all: -r /app/requirements.txt \
 && cd /opt/venv/lib/python3*/site-packages \
 && rm -r litellm/proxy/scalar litellm/proxy/swagger hf_xet* \
 && find botocore/data -mindepth 1 -maxdepth 1 -type d \
      ! -name 'bedrock*' ! -name 'sagemaker-runtime*' ! -name sts ! -name 'sso*' ! -name signin -exec rm -r {} + \
 && python -m compileall -q -j 0 --invalidation-mode unchecked-hash .

COPY LICENSE entrypoint.py /app/
COPY reviewer /app/reviewer
RUN python -m compileall -q /app

# Exec form, because a shell would drop the inputs whose names hold a hyphen. -I keeps the workspace off the import path.
ENTRYPOINT ["/opt/venv/bin/python", "-I", "/app/entrypoint.py"]
