# A runner passes no build argument, so this default is what ships. scripts/check_image.sh passes a stand-in.
ARG BASE=python:3.13-slim-trixie
FROM ${BASE}

# git reads the change, and its Perl commands go unused. libseccomp2, Node and npm serve `exec: true`.
# npm is its makers' release, pinned by hash: Debian's is two versions older, and brings hundreds of packages.
# The base has no bytecode for its standard library, which every run would otherwise compile again.
ARG NPM=11.19.1+sha512.cedb312b1b7f92421a02cfb68b4194e88f8346651dacd6acc5364a25ef5309d4a32b19616a1ff8aff865e7280c0fa5c0835a99f5cd93368991e2a80ec9da75d2
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends git libseccomp2 nodejs \
 && COREPACK_HOME=/tmp/corepack corepack install --global "npm@${NPM}" \
 && mv "$(find /tmp/corepack -type d -name "${NPM%+*}")" /usr/local/lib/npm \
 && chmod -R a+rX /usr/local/lib/npm \
 && for name in npm npx; do ln -s "../lib/npm/bin/$name-cli.js" "/usr/local/bin/$name"; done \
 && npm --version \
 && rm -rf /tmp/* /var/lib/apt/lists/* /var/cache/apt/* /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl* \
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
