#!/usr/bin/env bash
# Serves SmolLM2-135M-Instruct behind llama.cpp's server, until Ctrl-C. The first run fetches and converts it.
# Its answers are nonsense: it tests the plumbing against a real server, and must never be used to judge a review.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

FOLDER=$CACHE/model
if [ ! -e "$FOLDER/venv/ready" ]; then
  "${PYTHON:-python3}" -m venv "$FOLDER/venv"
  "$FOLDER/venv/bin/pip" install --quiet --only-binary :all: xllamacpp==2026.10.11549 gguf==0.19.0 huggingface_hub==2.8.0
  touch "$FOLDER/venv/ready"
fi
exec "$FOLDER/venv/bin/python" scripts/local_model.py "$FOLDER" "$@"
