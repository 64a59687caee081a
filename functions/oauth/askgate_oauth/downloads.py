"""/download: a short link redirects to its file in S3, so no file passes through Lambda."""

from starlette.responses import Response

from askgate.errors import StateUnavailable
from askgate.server.html import html_page
from askgate.server.lambda_http import HttpRequest, http_error
from askgate.state.bucket import LINK_SECONDS, Bucket
from askgate.state.crypto import digest
from askgate.telemetry.logs import logger

_GONE = f"""<h1>This link does not work</h1>
<p>A download link lasts {LINK_SECONDS // 60} minutes. This one has expired, or was copied wrongly.
Ask your AI client for the file again.</p>"""
_UNAVAILABLE = "<h1>The file cannot be fetched just now</h1><p>Try the link again shortly.</p>"


def download(bucket: Bucket, request: HttpRequest) -> Response:
    if request.http.method not in ("GET", "HEAD"):
        return http_error(405, "method_not_allowed", "Use GET.", allow="GET, HEAD")
    # A link at the end of a sentence often takes the punctuation along.
    link_id = request.http.query_params.get("id", "").strip(" .,;:!)]>*`'\"").lower()
    try:
        target = bucket.link_target(link_id)
    except StateUnavailable:
        return html_page("Try again", _UNAVAILABLE, 503)
    outcome = "ok" if target else "not_found"
    logger.info("download", link=digest(link_id)[:16], outcome=outcome, trace_id=request.trace_id)
    if target is None:
        return html_page("No such file", _GONE, 404)
    return Response(status_code=302, headers={"Location": target, "Cache-Control": "no-store"})
