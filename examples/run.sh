#!/bin/sh
# What `make run` does: serve, and meanwhile send the example class through the service.
set -eu
intona=$1
url=http://127.0.0.1:$2
server=$$

is_ready() {
    "$(dirname "$intona")/python" -c 'import sys, urllib.request as web; web.urlopen(sys.argv[1], timeout=5)' \
        "$url/readyz" 2>/dev/null
}

(
    # Give the server time to fail first, in case the port is another program's.
    while sleep 1; do
        kill -0 "$server" 2>/dev/null || exit
        is_ready && break
    done
    "$intona" batch examples/class/DTW_audio_list.xlsx --url "$url" --name "Example class" --out .
    echo "Open DTW_Output/report.xlsx. The figures are in DTW_Output/Contours and DTW_Output/Feedback."
    echo "Still serving at $url, with the API key in .intona-key. Ctrl-C stops it."
) &

INTONA_LOG_LEVEL=${INTONA_LOG_LEVEL:-warning} exec "$intona" serve --port "$2"
